"""The main path, choosing a target, and losing it."""

from builtin_interfaces.msg import Time
import cv2
from geometry_msgs.msg import Point32, PolygonStamped
from node_harness import CLIP, COVERED, LATCHED, PATIENT, SIZE, assert_on_target, box_of, picture
import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Float32, String
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

from sparse_tracker_ros.geometry import Box, overlap
from sparse_tracker_ros.media.drawing import TRACKING_COLOUR


def detection(corners, header=None):
    message = PolygonStamped(header=header) if header else PolygonStamped()
    message.polygon.points = [Point32(x=float(x), y=float(y)) for x, y in corners]
    return message


def cover_lens(rig):
    """Return the answer to the third covered frame."""
    return [rig.track(COVERED) for _ in range(3)][-1]


def test_each_frame_gives_a_box_with_its_header_and_a_confidence(rig):
    confidences = rig.listen(Float32, '~/confidence')
    rig.start()
    for index in range(1, 31):
        header = rig.send(picture(index))
        polygon = rig.answer(rig.boxes, header)
        assert polygon.header == header
        assert_on_target(polygon, index)
    top_left, top_right, bottom_right, bottom_left = polygon.polygon.points
    assert top_left.x < top_right.x and top_right.y < bottom_right.y
    assert bottom_right.x > bottom_left.x
    rig.wait_for(lambda: len(confidences) == 30)
    assert all(0.3 < confidence.data <= 1 for confidence in confidences)
    assert rig.states == ['idle', 'tracking']


def test_kernels_are_compiled_before_the_init_service_appears(rig):
    log = ''.join(rig.process.lines)
    assert log.index('Kernels compiled') < log.index('Ready: call /shared/sparse_tracker/init')


def test_the_marker_needs_no_calibration_and_the_log_names_its_frame(rig):
    markers = rig.listen(MarkerArray, '~/box_marker')
    rig.start()
    polygon = rig.track(picture(0), rig.next_header('porch_camera'))
    marker, = rig.wait_for(lambda: markers)[-1].markers
    assert (marker.header, marker.action) == (polygon.header, Marker.ADD)
    assert marker.pose.orientation.w == 1 and marker.color.a == 1 and marker.scale.x > 0
    side = 32 / 160 * np.tan(np.radians(30))
    expected = [(x * side, y * side, 1) for x, y in [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]]
    np.testing.assert_allclose([(p.x, p.y, p.z) for p in marker.points], expected, atol=0.02)
    rig.wait_for_log("'porch_camera': make that rviz's Fixed Frame")


def test_the_debug_image_shows_the_stream_while_idle_and_then_the_box(rig):
    rig.set(debug_rate=0.0)
    raw = rig.listen(Image, '~/debug_image')
    jpeg = rig.listen(CompressedImage, '~/debug_image/compressed')
    rig.connect()
    rig.answer(jpeg, rig.send(picture(0)))
    rig.start()
    rig.wait_for(lambda: rig.track(picture(0)) and len(jpeg) > 3)
    idle, tracking = (np.reshape(image.data, (240, 320, 3)) for image in (raw[0], raw[-1]))
    assert raw[-1].encoding == 'bgr8'
    np.testing.assert_array_equal(idle[40:], picture(0)[40:])
    assert (tracking[80:160, 120:200] == TRACKING_COLOUR).all(axis=2).sum() > 200
    unpacked = cv2.imdecode(np.asarray(jpeg[-1].data), cv2.IMREAD_COLOR)
    assert np.abs(unpacked.astype(int) - tracking).mean() < 10


def test_the_debug_image_keeps_to_its_rate_cap(rig):
    rig.start()
    rig.set(debug_rate=1 / PATIENT)
    images = rig.listen(Image, '~/debug_image')
    for _ in range(20):
        rig.track(picture(0))
    assert len(images) <= 1
    rig.set(debug_rate=100.0)
    rig.wait_for(lambda: rig.track(picture(0)) and len(images) > 1, PATIENT / 4)


def test_init_before_any_image_names_the_topic(rig):
    reply = rig.init(CLIP.box(0))
    assert not reply.success
    assert 'no image yet on /shared/camera/image_raw' in reply.status_message


def test_a_refused_init_says_why_and_leaves_the_target_alone(rig):
    rig.start()
    refusals = {
        'is empty': {'box': (50, 50, 0, 0)},
        'outside the 320x240 image': {'box': (400, 50, 30, 30)},
        'too small': {'box': (50, 50, 2, 30)},
        'older than the 2 s history': {'box': (50, 50, 30, 30), 'stamp': Time(sec=1)},
        'newer than every image': {'box': (50, 50, 30, 30), 'stamp': Time(sec=10**9)},
        'both its width and its height': {'box': (50, 50, 30, 30), 'size': (640, 0)},
    }
    for index, (reason, request) in enumerate(refusals.items(), 1):
        reply = rig.init(**request)
        assert not reply.success and reason in reply.status_message
        assert_on_target(rig.track(picture(index)), index)
    assert rig.states == ['idle', 'tracking']


@pytest.mark.parametrize('box, size, expected', [
    ((280, 180, 100, 100), (0, 0), (280, 180, 40, 60)),
    ((256, 176, 128, 128), (640, 480), (128, 88, 64, 64)),
], ids=['clipped', 'drawn at another resolution'])
def test_a_second_init_takes_the_new_box(rig, box, size, expected):
    rig.start()
    reply = rig.init(box, size=size)
    assert reply.status_message == 'tracking x={}, y={}, width={}, height={}'.format(*expected)
    assert overlap(box_of(rig.track(picture(0))), expected) > 0.8


def test_a_long_thin_box_is_tracked(rig):
    wide = cv2.resize(picture(0), (640, 480))
    rig.connect()
    assert rig.init((70, 235, 500, 10), rig.feed(wide).stamp).success
    assert overlap(box_of(rig.track(wide)), (70, 235, 500, 10)) > 0.5


def test_a_stamped_init_starts_on_that_frame_and_publishes_nothing_stale(rig):
    rig.connect()
    headers = [rig.feed(picture(index)) for index in range(45)]
    assert overlap(CLIP.box(0), CLIP.box(44)) == 0
    assert rig.init(CLIP.box(0), headers[0].stamp).success
    assert_on_target(rig.answer(rig.boxes, headers[-1]), 44)
    assert len(rig.boxes) == 1


def test_a_detector_starts_a_target_but_never_replaces_one_or_undoes_a_reset(rig):
    rig.start()  # A choice ends the hold of any earlier reset.
    assert rig.transition('deactivate') and rig.transition('activate')
    rig.wait_for_state('idle')
    detector = rig.publisher(PolygonStamped, '~/init_box')
    rig.wait_for(rig.camera.get_subscription_count)
    headers = [rig.feed(picture(0))]
    detector.publish(detection(CLIP.box(0).corners[::-2], headers[0]))
    rig.wait_for_state('tracking')
    for index in range(1, 40):
        headers.append(rig.track(picture(index)).header)
        late = max(index - 12, 0)  # By now the target has left the detector's box.
        detector.publish(detection(CLIP.box(late).corners, headers[late]))
    for corners in ([], [(1, 1)], [(0, 0), (np.nan, 50)]):
        detector.publish(detection(corners))
    rig.wait_for_log('Ignoring a box on /shared/sparse_tracker/init_box')
    rig.deliver(detector, detection(Box(20, 100, 60, 60).corners))
    assert_on_target(rig.track(picture(40)), 40)
    assert len(rig.logged('New target')) == 2

    assert rig.call(Trigger, 'reset').success
    detector.publish(detection(CLIP.box(40).corners))
    rig.wait_for_log('after a reset, only a call of init starts a target')
    rig.wait_for_state('idle')


@pytest.mark.parametrize('lead', [0, 1], ids=['both pending', 'waiting for its image'])
def test_a_reset_is_not_undone_by_an_earlier_init(rig, lead):
    rig.start()
    assert rig.call(Trigger, 'reset').success
    coming = rig.next_header()
    with rig.process.paused():
        calls = [rig.send_init(CLIP.box(0), coming.stamp if lead else None),
                 rig.send_call(Trigger, 'reset')]
    rig.wait_for(calls[1].done)
    rig.feed(picture(0), coming)
    rig.wait_for(calls[0].done)
    assert rig.status(lambda status: True).state == 'idle'


def test_each_target_has_a_new_id_and_only_init_and_reset_are_choices(rig):
    rig.start()
    ids, choices = (rig.listen(String, f'~/{name}_id', LATCHED) for name in ('target', 'chosen'))
    rig.wait_for(lambda: ids and choices)
    assert not rig.init((0, 0, 0, 0)).success
    assert rig.transition('deactivate') and rig.transition('activate')
    detector = rig.publisher(PolygonStamped, '~/init_box')
    rig.wait_for(lambda: rig.feed(picture(0)) and rig.deliver(
        detector, detection(CLIP.box(0).corners)) or len(ids) == 3)
    assert rig.init(CLIP.box(0)).success and rig.call(Trigger, 'reset').success
    rig.wait_for(lambda: len(ids) == 5 and len(choices) == 3)
    first, none, detected, second, dropped = (message.data for message in ids)
    assert none == dropped == '' and len({'', first, detected, second}) == 4
    assert [message.data for message in choices] == [first, second, '']


def test_reset_takes_the_box_back(rig):
    markers = rig.listen(MarkerArray, '~/box_marker')
    rig.start()
    rig.track(picture(1))
    assert rig.call(Trigger, 'reset').success
    rig.wait_for_state('idle')
    rig.wait_for(lambda: markers and markers[-1].markers[0].action == Marker.DELETE)
    rig.wait_for(lambda: not rig.boxes[-1].polygon.points)
    rig.feed(picture(2))
    assert len(rig.boxes) == 2


def test_a_covered_lens_gives_no_box_until_the_target_is_back(rig):
    rig.set(lost_timeout=0)
    markers = rig.listen(MarkerArray, '~/box_marker')
    rig.start()
    rig.track(picture(1))
    assert not cover_lens(rig).polygon.points
    rig.wait_for_state('lost')
    assert not any(rig.track(COVERED).polygon.points for _ in range(30))
    rig.wait_for(lambda: len(markers) == 34)
    shown, gone = markers[0].markers[0], markers[-1].markers[0]
    assert (gone.action, gone.ns, gone.id) == (Marker.DELETE, shown.ns, shown.id)

    assert_on_target([rig.track(picture(50)) for _ in range(30)][-1], 50)
    assert rig.states == ['idle', 'tracking', 'lost', 'tracking']


def test_a_target_that_has_gone_is_not_reported(rig):
    rig.start()
    rig.track(picture(1))
    empty = picture(1).copy()
    empty[70:170, 110:210] = empty[70:170, :100]
    answers = [rig.track(empty) for _ in range(30)]
    assert not any(answer.polygon.points for answer in answers[2:])


def test_lost_timeout_ends_the_search_in_idle(rig):
    rig.set(lost_timeout=0.7)
    rig.start()
    rig.wait_for(lambda: rig.feed(COVERED) and rig.states[-1] == 'idle')
    assert rig.states == ['idle', 'tracking', 'lost', 'idle']
    assert rig.init(Box(0, 0, *SIZE), rig.feed(picture(0)).stamp).success
