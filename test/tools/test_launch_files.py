"""The package as colcon installs it, driven by the real `ros2` command."""

import os
from pathlib import Path
import shutil
import signal
import subprocess
import sys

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
                       'image:=front/image_raw', 'image_transport:=compressed'])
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


def test_a_missing_parameter_file_stops_the_launch(peer, ros2):
    code, output = peer.outcome(peer.run(
        [*ros2, 'launch', 'sparse_tracker_ros', 'follow_person.launch.py', 'params_file:=x.yaml']))
    assert code == 1 and 'x.yaml does not exist' in output
