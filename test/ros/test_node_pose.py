"""Pose, TF and detections. The choice of the target's depth has its tests in test_ranging."""

from copy import deepcopy

from encoded_images import raw_fields
from geometry_msgs.msg import PoseStamped
from node_harness import (
    CLIP,
    COVERED,
    FOCAL,
    FRAME_ID,
    LATCHED,
    PATIENT,
    SIZE,
    box_of,
    picture,
    pinhole,
    to_message,
)
import numpy as np
import pytest
from rclpy.time import Time
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray


def depth_of(index, metres):
    """Return the depth of the clip's round target in front of a wall, with holes."""
    box = CLIP.box(index)
    rows, columns = np.mgrid[:SIZE[1], :SIZE[0]]
    is_target = np.hypot(columns - box.centre[0], rows - box.centre[1]) < box.width / 2
    depth = np.where(is_target, metres, 6.0)
    depth[np.random.default_rng(index).random(depth.shape) < 0.2] = 0
    return depth


def millimetres(depth, **packing):
    return raw_fields('16UC1', np.round(depth * 1000).astype(np.uint16), **packing)


def xyz(point):
    return np.array([point.x, point.y, point.z])


class DepthCamera:
    """Adds a calibration and a depth stream to a rig that is tracking."""

    def __init__(self, rig):
        self.rig = rig
        self.poses = rig.listen(PoseStamped, '~/pose')
        self.info = rig.publisher(CameraInfo, 'camera/camera_info')
        self.depth = rig.publisher(Image, 'depth')
        rig.start()

    def calibrate(self):
        self.rig.deliver(self.info, pinhole())

    def send(self, fields, header):
        self.rig.deliver(self.depth, to_message(fields, header))

    def see(self, index, fields=None, image=None, frame_id=FRAME_ID):
        """Publish a frame's depth and then its image, and return the box."""
        header = self.rig.next_header(frame_id)
        self.send(fields or millimetres(depth_of(index, 2.0)), header)
        return self.rig.track(picture(index) if image is None else image, header)

    def assert_no_pose(self, reason, count=0):
        self.rig.wait_for_log(reason)
        self.rig.get('seed')
        assert len(self.poses) == count


@pytest.fixture
def camera(rig):
    camera = DepthCamera(rig)
    camera.calibrate()
    return camera


@pytest.mark.parametrize('encode', [
    millimetres,
    lambda depth: millimetres(depth[::2, ::2], padding=3, big_endian=True),
    lambda depth: raw_fields('32FC1', np.where(depth, depth, np.nan).astype(np.float32)),
], ids=['millimetres', 'half size', 'metres'])
def test_the_pose_is_the_centre_of_the_box_facing_away_from_the_camera(rig, camera, encode):
    markers = rig.listen(MarkerArray, '~/box_marker')
    for index in range(2, 22, 2):
        polygon = camera.see(index, encode(depth_of(index, 2.0)))
        message = rig.answer(camera.poses, polygon.header)
    assert message.header == polygon.header
    ray = np.append((np.array(box_of(polygon).centre) - np.divide(SIZE, 2)) / FOCAL, 1)
    np.testing.assert_allclose(xyz(message.pose.position), 2 * ray, atol=0.005)
    turn = message.pose.orientation
    forward, left, up = Rotation.from_quat([*xyz(turn), turn.w]).as_matrix().T
    np.testing.assert_allclose(forward, ray / np.linalg.norm(ray), atol=0.005)
    assert abs(left[1]) < 1e-6 and up[1] < -0.9
    rig.wait_for(lambda: len(markers) == 10)
    assert [point.z for point in markers[-1].markers[0].points] == pytest.approx([2] * 5)


def test_late_depth_delays_only_the_pose_and_is_matched_by_stamp(rig, camera):
    rig.answer(camera.poses, camera.see(0).header)
    headers = [rig.track(picture(0)).header for _ in range(3)]
    assert len(camera.poses) == 1
    for header, metres in zip(headers, (2.05, 2.1, 2.15)):
        camera.depth.publish(to_message(millimetres(depth_of(0, metres)), header))
    ranges = [rig.answer(camera.poses, header).pose.position.z for header in headers]
    assert ranges == pytest.approx([2.05, 2.1, 2.15])


def test_depth_at_half_the_rate_gives_every_pose_and_a_steady_marker(rig, camera):
    markers = rig.listen(MarkerArray, '~/box_marker')
    for _ in range(4):
        camera.see(0)
        rig.track(picture(0))
    rig.answer(camera.poses, camera.see(0).header)
    rig.wait_for(lambda: len(markers) == 9)
    assert len(camera.poses) == 9
    assert {array.markers[0].points[0].z for array in markers} == {2.0}


def test_a_passer_by_never_gives_the_range(rig, camera):
    for left in [0, 60, 100, 110, 120, 120, 120, 140, 160, 200, 240]:
        depth = depth_of(0, 2.0)
        depth[:, left:left + 80] = 1.2
        last = camera.see(0, millimetres(depth))
    rig.answer(camera.poses, last.header)
    assert 4 <= len(camera.poses) <= 8
    assert {message.pose.position.z for message in camera.poses} == {2.0}
    rig.wait_for_log('something is in front of it')


def test_no_pose_without_calibration_or_a_frame_until_they_are_given(rig):
    camera = DepthCamera(rig)
    camera.see(0)
    camera.assert_no_pose('no calibration on /shared/camera/camera_info')
    rig.deliver(camera.info, CameraInfo(width=SIZE[0], height=SIZE[1]))
    camera.see(0)
    camera.assert_no_pose('no focal length')
    camera.calibrate()
    camera.see(0, frame_id='')
    camera.assert_no_pose('no frame_id: set camera_frame')
    rig.set(camera_frame='/head_optical')
    header = camera.see(0, frame_id='').header
    assert rig.answer(camera.poses, header).header.frame_id == header.frame_id == 'head_optical'


@pytest.mark.parametrize('fields, reason', [
    (raw_fields('32FC1', depth_of(0, 2.0).astype(np.float32) * 1000), 'must be millimetres'),
    (millimetres(depth_of(0, 2.0)[:180]), 'not registered to the image: it is 320x180'),
    (raw_fields('mono8', COVERED[..., 0]), 'Skipping depth on /shared/depth'),
], ids=['wrong unit', 'another shape', 'not depth'])
def test_no_pose_from_depth_that_cannot_be_right(camera, fields, reason):
    camera.see(0, fields)
    camera.assert_no_pose(reason)


def test_no_pose_from_the_depth_of_another_camera(rig, camera):
    header = rig.next_header()
    other = deepcopy(header)
    other.frame_id = 'depth_optical'
    camera.send(millimetres(depth_of(0, 2.0)), other)
    rig.track(picture(0), header)
    camera.assert_no_pose("its frame is 'depth_optical'")


def test_depth_that_stops_is_stale_and_target_height_does_not_stand_in(rig, camera):
    rig.set(target_height=0.5)
    rig.answer(camera.poses, camera.see(0).header)
    rig.track(picture(0))
    rig.status(lambda status: 'the depth on /shared/depth is stale' in status.pose)
    assert len(camera.poses) == 1


def test_no_pose_while_lost_even_for_depth_that_comes_late(rig, camera):
    rig.answer(camera.poses, camera.see(0).header)
    headers = [rig.track(image).header for image in [picture(0)] + [COVERED] * 3]
    rig.wait_for_state('lost')
    for header in headers:
        camera.send(millimetres(depth_of(0, 2.0)), header)
    camera.see(0, image=COVERED)
    assert len(camera.poses) == 1


def test_target_height_gives_a_range_from_a_latched_calibration(rig):
    assert rig.transition('deactivate')
    rig.publisher(CameraInfo, 'camera/camera_info', LATCHED, wait=False).publish(pinhole())
    assert rig.transition('activate')
    rig.set(target_height=0.5)
    poses = rig.listen(PoseStamped, '~/pose')
    rig.start()
    rig.wait_for(lambda: rig.track(picture(0)) and poses)
    assert poses[0].pose.position.z == pytest.approx(0.5 * FOCAL / 64, rel=0.02)

    assert rig.init((128, 180, 64, 100)).success
    header = rig.track(picture(0)).header
    rig.wait_for_log("cut by the image's top or bottom edge")
    assert all(pose.header != header for pose in poses)


def test_wrong_stamps_are_named_and_restamp_puts_them_right(rig, camera):
    status = rig.status(lambda status: 'set restamp' in status.message, lambda: camera.see(0))
    age = rig.node.get_clock().now().nanoseconds / 1e9 - rig.ticks / 30
    assert float(status.stamp_offset_ms) / 1000 == pytest.approx(age, abs=PATIENT)
    assert any('s in the past' in line for line in rig.process.lines)
    rig.set(restamp=True)
    header, sent = rig.next_header(), rig.node.get_clock().now()
    camera.send(millimetres(depth_of(0, 2.0)), header)
    rig.send(picture(0), header)
    rig.wait_for(lambda: all(messages[-1].header.stamp.sec > header.stamp.sec
                             for messages in (camera.poses, rig.boxes)))
    assert camera.poses[-1].header == rig.boxes[-1].header
    assert sent <= Time.from_msg(rig.boxes[-1].header.stamp) <= rig.node.get_clock().now()
    assert rig.init(CLIP.box(0), rig.boxes[-1].header.stamp).success


def test_publish_tf_broadcasts_a_frame_of_the_nodes_own(rig, camera):
    messages = rig.listen(pytest.importorskip('tf2_msgs.msg').TFMessage, '/tf')
    rig.answer(camera.poses, camera.see(0).header)
    rig.set(publish_tf=True)
    pose = rig.answer(camera.poses, camera.see(1).header)
    (transform,), = [message.transforms for message in rig.wait_for(lambda: messages)]
    assert transform.header == pose.header
    assert transform.child_frame_id == 'shared_sparse_tracker_target'
    assert (xyz(transform.transform.translation) == xyz(pose.pose.position)).all()
    assert transform.transform.rotation == pose.pose.orientation
    rig.set(target_frame='person')
    camera.see(2)
    rig.wait_for(lambda: messages[-1].transforms[0].child_frame_id == 'person')


def test_detections_carry_box_score_and_pose_and_are_empty_when_lost(rig, camera):
    arrays = rig.listen(pytest.importorskip('vision_msgs.msg').Detection2DArray, '~/detections')
    ids = rig.listen(String, '~/target_id', LATCHED)
    polygon = camera.see(1)
    detection, = rig.answer(arrays, polygon.header).detections
    box, shape, (guess,) = box_of(polygon), detection.bbox, detection.results
    assert (shape.center.position.x, shape.center.position.y) == pytest.approx(box.centre)
    assert (shape.size_x, shape.size_y) == pytest.approx(box[2:], rel=0.1)
    assert 0.3 < guess.hypothesis.score <= 1
    assert guess.pose.pose == rig.answer(camera.poses, polygon.header).pose
    variances = guess.pose.covariance[::7]
    assert variances[2] == pytest.approx(0.06**2) and (variances > 0).all()
    assert detection.id == rig.wait_for(lambda: ids)[-1].data

    polygon = camera.see(1, millimetres(depth_of(1, 0.0)))
    unranged = rig.answer(arrays, polygon.header).detections[0].results[0].pose
    assert np.isnan(xyz(unranged.pose.position)).all() and (unranged.covariance[::7] >= 1e6).all()
    header = [rig.track(COVERED) for _ in range(3)][-1].header
    assert not rig.answer(arrays, header).detections
