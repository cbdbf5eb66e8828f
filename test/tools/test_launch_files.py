"""The package as colcon installs it, driven by the real `ros2` command."""

import os
from pathlib import Path
import shutil
import signal
import subprocess
import sys

from ament_index_python.packages import get_packages_with_prefixes
from geometry_msgs.msg import PolygonStamped
import pytest
from sensor_msgs.msg import CompressedImage

ROOT = Path(__file__).resolve().parents[2]
INIT = '{camera_info: {roi: {x_offset: 272, y_offset: 192, width: 96, height: 96}}}'

pytestmark = pytest.mark.skipif(
    not (shutil.which('ros2') and shutil.which('colcon')), reason='needs ros2 and colcon')


@pytest.fixture(scope='module')
def ros2(tmp_path_factory):
    workspace = tmp_path_factory.mktemp('workspace')
    subprocess.run([sys.executable, '-m', 'colcon', 'build', '--paths', ROOT], cwd=workspace,
                   check=True, capture_output=True)
    # The checkout stays first on the path, to use the kernels that the other tests compiled.
    script = f'. {workspace}/install/setup.sh && PYTHONPATH="$0:$PYTHONPATH" exec ros2 "$@"'
    return ['sh', '-c', script, os.fspath(ROOT)]


def test_launch_then_a_service_call_gives_boxes(peer, ros2):
    pictures = peer.listen(CompressedImage, 'sparse_tracker/debug_image/compressed')
    boxes = peer.listen(PolygonStamped, 'sparse_tracker/box_pixels')
    launch = peer.run([*ros2, 'launch', '--noninteractive', 'sparse_tracker_ros',
                       'tracker.launch.py', 'source:=synthetic', f'namespace:={peer.namespace}',
                       'image:=front/image_raw', 'image_transport:=compressed',
                       'target_height:=1.7', 'mil.particles:=50', 'camera_frame:=01'])
    try:
        peer.wait_for(lambda: pictures, timeout=300)
        call = peer.run([*ros2, 'service', 'call', f'{peer.namespace}/sparse_tracker/init',
                         'sensor_msgs/srv/SetCameraInfo', INIT])
        assert 'success=True' in peer.outcome(call)[1]
        peer.wait_for(lambda: any(
            box.polygon.points and box.polygon.points[0].x > 350 for box in boxes))
    finally:
        launch.send_signal(signal.SIGINT)
        code, output = peer.outcome(launch)
    assert code == 0 and output.count('process has finished cleanly') == 2
    for changed in ('target_height=1.7', 'mil.particles=50', 'camera_frame=01'):
        assert changed in output


@pytest.mark.parametrize('argument, cause', [
    ('params_file:=x.yaml', 'x.yaml does not exist'),
    ('target_hieght:=1.7', 'did you mean target_height'),
    ('detection_timeout:=soon', 'detection_timeout must be a number'),
    ('method:=follow_object', 'Kilted lack'),
])
def test_a_bad_argument_stops_the_launch_before_any_node_starts(peer, ros2, argument, cause):
    if 'follow_object' in argument and 'opennav_following' in get_packages_with_prefixes():
        pytest.skip('needs a ROS without opennav_following')
    code, output = peer.outcome(peer.run(
        [*ros2, 'launch', 'sparse_tracker_ros', 'follow_person.launch.py', argument]))
    assert code == 1 and cause in output and 'process started' not in output


def test_without_rviz2_the_launch_goes_on_and_ends_with_the_tracker(peer, ros2):
    if 'rviz2' in get_packages_with_prefixes():
        pytest.skip('needs a ROS without rviz2')
    _, output = peer.outcome(peer.run(
        [*ros2, 'launch', 'sparse_tracker_ros', 'tracker.launch.py', 'rviz:=true',
         'source:=synthetic', 'target_height:=tall']))
    assert 'without rviz' in output and 'target_height must be a number' in output
    ended = output.count('process has finished') + output.count('process has died')
    assert output.count('process started') == ended == 2


def test_the_command_line_is_reached_through_ros2_run(peer, ros2):
    code, output = peer.outcome(peer.run(
        [*ros2, 'run', 'sparse_tracker_ros', 'sparse_tracker', '--help']))
    assert code == 0 and 'evaluate' in output
