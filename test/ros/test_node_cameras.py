"""Any camera under default settings, and cameras that misbehave."""

from types import SimpleNamespace

import cv2
from encoded_images import ENCODINGS, encoded
from node_harness import BEST_EFFORT, PATIENT, assert_on_target, picture
import pytest
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image
from visualization_msgs.msg import Marker, MarkerArray


def wait_until_subscribed(rig, reliability):
    rig.wait_for(lambda: [reliability] == [
        info.qos_profile.reliability
        for info in rig.node.get_subscriptions_info_by_topic(rig.camera_topic)])


def test_every_encoding_is_tracked_with_padded_rows_and_either_byte_order(rig):
    for number, encoding in enumerate(ENCODINGS):
        packing = {'padding': 5 * (number % 3), 'big_endian': number % 4 == 1}
        rig.start(encoded(picture(0), encoding, **packing))
        for index in (2, 4, 6, 8):
            polygon = rig.track(encoded(picture(index), encoding, **packing))
        assert_on_target(polygon, 8)
    assert not rig.logged('Skipping')


def test_a_change_of_encoding_or_resolution_keeps_the_target(rig):
    rig.start()
    for index in range(1, 25):
        scale, encoding = [(1, 'yuyv'), (2, 'rgb8'), (1, 'nv12'), (1, 'bgr8')][(index - 1) // 6]
        image = cv2.resize(picture(index), None, fx=scale, fy=scale)
        assert_on_target(rig.track(encoded(image, encoding)), index, scale)


def test_a_camera_that_turns_grey_has_the_target_again_within_half_a_second(rig):
    rig.start()
    answers = [rig.track(encoded(picture(index), 'mono8')) for index in range(1, 16)]
    assert_on_target(answers[-1], 15)


def test_bad_images_are_skipped_with_one_message_for_each_cause(rig):
    rig.start()
    good = vars(encoded(picture(1), 'bgr8'))
    faults = {'truncated': {'data': bytes(1000)}, 'not supported': {'encoding': 'h264'},
              'past the limit': {'width': 100_000, 'height': 100_000}}
    for cause, fields in faults.items():
        for _ in range(3):
            rig.feed(SimpleNamespace(**{**good, **fields}))
        rig.wait_for_log(cause)
    assert_on_target(rig.track(picture(1)), 1)
    assert len(rig.logged('Skipping an image on /shared/camera/image_raw')) == len(faults)
    assert len(rig.boxes) == 1


def test_stamps_that_jump_back_or_stand_still_are_survived(rig):
    rig.start()
    for index in range(1, 12):
        rig.ticks -= {4: 3000, 8: 1, 9: 1}.get(index, 0)
        rig.boxes.clear()
        assert_on_target(rig.track(picture(index)), index)


def test_a_stalled_camera_means_lost_and_tracking_resumes_by_itself(rig):
    markers = rig.listen(MarkerArray, '~/box_marker')
    rig.start()
    rig.track(picture(1))
    rig.set(image_timeout=0.1, lost_timeout=0.1)
    rig.wait_for_state('lost')
    rig.wait_for(lambda: not rig.boxes[-1].polygon.points)
    rig.wait_for(lambda: markers and markers[-1].markers[0].action == Marker.DELETE)
    rig.status(lambda status: 'No images on /shared/camera/image_raw' in status.message)
    rig.set(image_timeout=PATIENT)
    assert_on_target(rig.track(picture(2)), 2)
    rig.wait_for_state('tracking')


def test_a_camera_that_restarts_with_another_reliability_loses_no_frame(rig):
    rig.start()
    for round_number, qos in enumerate([BEST_EFFORT, 10]):
        rig.node.destroy_publisher(rig.camera)
        expected = ReliabilityPolicy.RELIABLE if qos == 10 else ReliabilityPolicy.BEST_EFFORT
        rig.camera = rig.publisher(Image, rig.camera_topic, qos, wait=False)
        wait_until_subscribed(rig, expected)
        rig.wait_for(rig.camera.get_subscription_count)
        for index in range(5 * round_number, 5 * round_number + 5):
            assert_on_target(rig.track(picture(index)), index)


@pytest.mark.parametrize('starts_first', [False, True])
def test_all_three_inputs_match_best_effort_publishers(rig, starts_first):
    if starts_first:
        assert rig.transition('deactivate')
    topics = {'camera/image_raw': Image, 'camera/camera_info': CameraInfo, 'depth': Image}
    publishers = [rig.publisher(message_type, topic, BEST_EFFORT, wait=False)
                  for topic, message_type in topics.items()]
    if starts_first:
        assert rig.transition('activate')
    rig.wait_for(lambda: all(publisher.get_subscription_count() for publisher in publishers))


def test_a_forced_reliability_that_cannot_match_is_reported(rig):
    rig.set(reliability='reliable')
    rig.publisher(Image, rig.camera_topic, BEST_EFFORT, wait=False)
    rig.wait_for(lambda: 'set reliability to auto' in rig.init((0, 0, 50, 50)).status_message)


def test_a_wrong_topic_is_reported_with_the_right_one(rig):
    rig.publisher(Image, '/usb_cam/image_raw', wait=False)
    rig.wait_for(lambda: '/usb_cam/image_raw' in rig.init((0, 0, 50, 50)).status_message)


def test_a_burst_is_skipped_to_its_newest_frame_and_counted(rig):
    rig.start()
    before = int(rig.status(lambda status: True).skipped_frames)
    rig.track(picture(0))
    still = encoded(picture(0), 'bgr8')
    with rig.process.paused():
        headers = [rig.send(still) for _ in range(30)]
    assert_on_target(rig.answer(rig.boxes, headers[-1]), 0)
    assert len(rig.boxes) < 15
    status = rig.status(lambda status: True)
    assert int(status.skipped_frames) - before == 31 - len(rig.boxes)
