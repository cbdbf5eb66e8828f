"""Lifecycle, parameters, diagnostics, two nodes side by side, and exit."""

from importlib.util import find_spec
import os
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticStatus
from encoded_images import compressed, compressed_depth
from geometry_msgs.msg import PoseStamped
from node_harness import (
    CLIP,
    PATIENT,
    NodeProcess,
    Rig,
    assert_on_target,
    box_of,
    picture,
    pinhole,
    to_message,
)
import numpy as np
import pytest
from rcl_interfaces.srv import DescribeParameters, ListParameters
from sensor_msgs.msg import CameraInfo, CompressedImage
import yaml

from sparse_tracker_ros.geometry import overlap
from sparse_tracker_ros.stream.settings import PARAMETERS

# As Notepad saves it and a person types it.
TYPED_FILE = '\ufeff' + f"""# Rear camera

/**:
    ros__parameters:
        image_transport: Compressed
        depth_transport: compressed_depth
        debug_rate: 2
        reliability: "Best-Effort"
        autostart: no
        image_timeout: {PATIENT:.0f}   # seconds
        seed: 7.0
        target_height: '0.4'
        lost_timout: 3
        fused:
            recover: False
        multiscale.recover: "false"
""".replace('\n', '\r\n')


@pytest.fixture(scope='module')
def rear(ros_context, tmp_path_factory):
    """A second node: compressed, managed from outside, set up by a file, with no home."""
    path = tmp_path_factory.mktemp('parameters') / 'rear camera.yaml'
    path.write_bytes(TYPED_FILE.encode())
    process = NodeProcess('-r', '__ns:=/rear', '-r', 'image:=/camera/color',
                          '-r', 'camera_info:=/rear/camera_info', '--params-file', str(path),
                          '-p', 'debug_rate:=7.5', HOME=os.devnull)
    with process, Rig(ros_context, process, '/rear', '/camera/color/compressed') as rig:
        rig.refusal = rig.init(CLIP.box(0))
        assert rig.transition('configure') and rig.transition('activate')
        yield rig
        rig.assert_exits_cleanly_on('SIGTERM')


def test_parameter_files_are_read_as_people_save_them(rear):
    expected = {'image_transport': 'compressed', 'reliability': 'best_effort', 'autostart': False,
                'image_timeout': PATIENT, 'seed': 7, 'target_height': 0.4, 'fused.recover': False,
                'multiscale.recover': False, 'lost_timeout': 10.0}
    assert {name: rear.get(name) for name in expected} == expected
    unknown, = rear.logged('unknown parameter')
    assert "'lost_timout': did you mean 'lost_timeout'?" in unknown


def test_the_last_value_given_stands_whatever_its_type(rear):
    assert rear.get('debug_rate') == 7.5
    # Reading them one by one must leave the node whole in the graph.
    assert rear.node.get_node_names_and_namespaces().count(('sparse_tracker', '/rear')) == 1
    services = dict(rear.node.get_service_names_and_types_by_node('sparse_tracker', '/rear'))
    assert '/rear/sparse_tracker/get_parameters' in services


def test_the_first_releases_parameter_file_opens_whole(ros_context):
    path = Path(__file__).with_name('released_tracker.yaml')
    values = yaml.safe_load(path.read_text(encoding='utf-8'))['/**']['ros__parameters']
    for tracker in ('fused', 'multiscale', 'mil'):
        values.update({f'{tracker}.{name}': value for name, value in values.pop(tracker).items()})
    process = NodeProcess('-r', '__ns:=/released', '--params-file', str(path))
    with process, Rig(ros_context, process, '/released') as rig:
        assert {name: rig.get(name) for name in values} == values
        assert len(values) == 32 and not rig.logged('unknown parameter')


def test_the_shipped_file_holds_only_the_defaults(rig):
    log = ''.join(rig.process.lines)
    assert f'changed from the defaults: image_timeout={PATIENT}\n' in log
    assert 'unknown parameter' not in log


def test_without_autostart_the_node_waits_to_be_activated(rear):
    assert not rear.refusal.success and 'not active' in rear.refusal.status_message
    rear.wait_for_log('Reading /camera/color/compressed, /rear/camera_info')


def test_two_nodes_track_two_targets_one_of_them_in_jpeg_and_png(rig, rear):
    rig.start()
    rear.connect(CompressedImage)
    still = picture(0)
    rear.wait_for(lambda: rear.init(
        (20, 100, 60, 60), rear.send(compressed(still, 'jpeg')).stamp).success)
    corrupt = compressed(still, 'png')
    corrupt.data = corrupt.data[:100] + bytes(100) + corrupt.data[200:]
    rear.send(corrupt)
    rear.wait_for_log('/camera/color/compressed: the compressed data is corrupt')
    for index in range(1, 9):
        assert_on_target(rig.track(picture(index)), index)
        polygon = rear.track(compressed(np.roll(still, index, 0), ['jpeg', 'png'][index % 2]))
        assert overlap(box_of(polygon), (20, 100 + index, 60, 60)) > 0.8


def test_compressed_depth_gives_a_pose(rear):
    rear.connect(CompressedImage)
    poses = rear.listen(PoseStamped, '~/pose')
    depths = rear.publisher(CompressedImage, 'depth/compressedDepth')
    rear.deliver(rear.publisher(CameraInfo, 'camera_info'), pinhole())
    still, metres = compressed(picture(0), 'jpeg'), np.full((240, 320), 5, np.float32)
    metres[88:152, 128:192] = 2
    rear.start(still)
    for depth in (metres, (1000 * metres).astype(np.uint16)):
        for codec in ('png', 'rvl'):
            header = rear.next_header()
            rear.deliver(depths, to_message(compressed_depth(depth, codec), header))
            rear.send(still, header)
            assert rear.answer(poses, header).pose.position.z == pytest.approx(2, abs=0.002)


def test_a_bad_value_at_start_ends_the_node_with_one_line():
    with NodeProcess('-p', 'image_timeout:=-1') as process:
        assert process.wait() == 1
    assert process.lines[-1] == (
        'error: image_timeout must be a number from 0.05 to 3600.0, not -1\n')
    assert 'Traceback' not in ''.join(process.lines)


def test_an_inactive_node_is_idle_and_subscribes_to_no_camera(rig):
    rig.start()
    rig.track(picture(1))
    assert rig.transition('deactivate')
    rig.wait_for_state('idle')
    rig.wait_for(lambda: not rig.boxes[-1].polygon.points)
    rig.wait_for(lambda: not rig.camera.get_subscription_count())
    assert 'not active' in rig.init(CLIP.box(0)).status_message
    assert all(map(rig.transition, ['cleanup', 'configure', 'activate']))
    rig.wait_for(rig.camera.get_subscription_count)
    rig.start()
    assert_on_target(rig.track(picture(1)), 1)


def test_a_transition_out_of_turn_is_refused_and_harmless(rig):
    rig.start()
    assert not rig.transition('configure')
    assert_on_target(rig.track(picture(1)), 1)


def test_every_parameter_is_declared_with_its_description_and_range(rig):
    assert set(rig.call(ListParameters, 'list_parameters').result.names) >= set(PARAMETERS)
    descriptors = rig.call(
        DescribeParameters, 'describe_parameters', names=list(PARAMETERS)).descriptors
    for declared, descriptor in zip(PARAMETERS.values(), descriptors, strict=True):
        assert descriptor.description == declared.doc
        spans = [(span.from_value, span.to_value)
                 for span in [*descriptor.integer_range, *descriptor.floating_point_range]]
        assert spans == ([] if declared.low is None else [(declared.low, declared.high)])


@pytest.mark.parametrize('name, value, reason', [
    ('tracker', 'csrt', 'must be one of'),
    ('lost_timeout', -1.0, 'out of range'),
    ('lost_timeout', 'nan', 'must be a number from'),
    ('lost_timeout', None, 'must be a number from'),
    ('threads', 1.5, 'whole number'),
    ('fused.recover', 'maybe', 'true or false'),
    ('image_transport', 'compressed', 'read-only'),
])
def test_a_bad_value_is_refused_with_the_reason(rig, name, value, reason):
    before = rig.get(name)
    assert reason in rig.try_to_set(name, value)
    assert rig.get(name) == before


def test_changing_the_tracker_keeps_the_target(rig):
    rig.start()
    rig.set(tracker='multiscale')
    rig.wait_for(lambda: rig.track(picture(0)) and rig.logged('Kernels compiled: multiscale'), 300)
    rig.status(lambda status: status.tracker == 'multiscale', lambda: rig.track(picture(0)))
    for index in range(1, 15):
        assert_on_target(rig.track(picture(index)), index)
    assert rig.states == ['idle', 'tracking']


def test_diagnostics_give_the_state_and_the_rates(rig):
    rig.start()
    status = rig.status(lambda status: status.message == 'tracking',
                        meanwhile=lambda: rig.track(picture(0)))
    assert (status.level, status.state) == (DiagnosticStatus.OK, 'tracking')
    assert float(status.confidence) > 0.3
    assert float(status.input_rate_hz) >= float(status.output_rate_hz) > 0
    assert float(status.latency_ms) > float(status.processing_ms) > 0
    assert 'no calibration' in status.pose


@pytest.mark.skipif(find_spec('tf2_msgs') is not None, reason='tf2_msgs is installed')
def test_publish_tf_without_its_messages_says_so_and_tracks_on(rig):
    rig.set(publish_tf=True)
    rig.start()
    rig.wait_for_log('tf2_msgs is not installed')
    assert_on_target(rig.track(picture(1)), 1)
