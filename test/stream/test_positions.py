"""From images, depth and calibration to a position, or to the reason why there is none."""

from dataclasses import replace

from encoded_images import encoded, raw_fields
import numpy as np
import pytest
from scripted_stream import BOX, EPOCH, HEIGHT, WIDTH, Stream, calibration, depth_at, stamped

from sparse_tracker_ros import create_tracker
from sparse_tracker_ros.media.synthetic import SyntheticClip


def test_a_real_tracker_runs_from_image_and_depth_to_position_with_no_ros():
    clip = SyntheticClip((WIDTH, HEIGHT), (40, 40))
    stream = Stream(create_tracker()).start(encoded(clip.frame(0), 'bgr8'), clip.box(0))
    for index in range(1, 20):
        x, y, width, height = map(round, clip.box(index))
        depth = np.full((HEIGHT, WIDTH), 5, np.float32)
        depth[y:y + height, x:x + width] = 2
        stream.show(encoded(clip.frame(index), 'bgr8'), raw_fields('32FC1', depth))
        truth = (np.array(clip.box(index).centre) - (WIDTH / 2, HEIGHT / 2)) / 50
        np.testing.assert_allclose(stream.fixes[index - 1].position, [*truth, 2], atol=0.08)


@pytest.mark.parametrize('image_rate, depth_rate', [(15, 15), (30, 15), (60, 15), (30, 10)])
@pytest.mark.parametrize('offset', [-0.025, 0.0, 0.025, 0.033])
def test_slower_depth_out_of_step_gives_a_pose_for_every_image(image_rate, depth_rate, offset):
    stream = Stream()
    events = sorted([(index / image_rate, 'image') for index in range(image_rate)]
                    + [(index / depth_rate + offset, 'depth') for index in range(-1, 17)])
    for time, kind in events:
        stream.now = 1 + time
        if kind == 'depth':
            stream.pipeline.add_depth(stamped(depth_at(3 - time), EPOCH + stream.now))
        elif stream.show(after=0) and not time:
            stream.choose()
    truth = [3 - index / image_rate for index in range(1, image_rate)]
    assert stream.ranges == pytest.approx(truth, abs=0.5 / depth_rate + 0.002)
    assert None not in stream.estimates[4:]


def test_depth_by_another_clock_is_refused_with_the_gap():
    stream = Stream().start()
    for _ in range(40):
        stream.pipeline.add_depth(stamped(depth_at(2), EPOCH + stream.now + 1 / 32 - 3))
        stream.show()
    assert not stream.fixes
    assert 'is stale' in stream.warnings and 'the nearest is -2.' in stream.warnings


@pytest.mark.parametrize('source', ['depth', 'calibration'])
@pytest.mark.parametrize('image_frame, other_frame, camera_frame, is_believed', [
    ('colour', 'other', '', False), ('colour', 'other', 'colour', False),
    ('colour', 'other', 'head', False), ('', 'other', 'head', False),
    ('colour', 'colour', 'head', True), ('colour', 'other', 'other', True),
    ('/colour', 'colour', '', True), ('colour', '', '', True),
])
def test_another_cameras_depth_or_calibration_is_refused_whatever_camera_frame_says(
        source, image_frame, other_frame, camera_frame, is_believed):
    stream = Stream(camera_frame=camera_frame).start()
    frames = {'depth': '', 'calibration': '', source: other_frame}
    stream.pipeline.add_calibration(calibration(frames['calibration']))
    stream.pipeline.add_depth(stamped(depth_at(2), EPOCH + stream.now, frames['depth']))
    stream.show(after=0.001, frame_id=image_frame)
    assert stream.ranges == [2] * is_believed
    assert ("its frame is 'other'" in stream.warnings) != is_believed


def seen_in(frame_id, **settings):
    stream = Stream(target_height=1.2, **settings).start()
    stream.pipeline.add_calibration(calibration(frame_id))
    stream.show(frame_id=frame_id)
    return stream


@pytest.mark.parametrize('name', [
    'camera_link', '/r1/Base_Link', 'bot/camera_link/rgb', 'bot::head::camera', 'odom',
    'base_footprint', 'camera_rgb_frame', 'zed_left_camera_frame', 'panda_link8'])
def test_a_frame_that_is_plainly_not_optical_gives_no_pose_unless_the_user_names_it(name):
    stream = seen_in(name)
    assert (stream.fixes, stream.outlines) == ([], [None])
    assert 'is not an optical frame' in stream.warnings
    assert seen_in(name, camera_frame=name).ranges == pytest.approx([2])


@pytest.mark.parametrize('name', [
    'camera', 'default_cam', 'camera_link_optical', 'camera_color_optical_frame', 'blinky_cam'])
def test_other_frames_are_taken_as_optical(name):
    np.testing.assert_allclose(seen_in(name).fixes[0].position, (0, 0, 2), atol=1e-9)


@pytest.mark.parametrize('metres, box, is_believed', [
    (2 / 1.4, BOX, True), (2 / 0.7, BOX, True), (5.0, BOX, False), (0.2, BOX, False),
    (0.5, BOX._replace(y=0, height=90), True), (5.0, BOX._replace(y=0, height=90), False),
])
def test_target_height_checks_the_depth(metres, box, is_believed):
    stream = Stream(target_height=1.2).start(box=box)
    stream.show(depth=depth_at(metres, wall=9.0))
    assert stream.ranges == pytest.approx([metres] * is_believed, abs=0.001)
    assert ('contradicts target_height' in stream.warnings) != is_believed


@pytest.mark.parametrize('topic, metres', [('/cam/image_rect_color', 1.6), ('/cam/image_raw', 2)])
def test_a_rectified_topic_is_known_by_its_name(topic, metres):
    stream = Stream(image_topic=topic, target_height=1.2).start()
    stream.pipeline.add_calibration(calibration(
        d=[0, 0, 0, 0, -0.01], p=[80, 0, 79.5, 0, 0, 80, 59.5, 0, 0, 0, 1, 0]))
    stream.show()
    assert stream.ranges == pytest.approx([metres], abs=0.001)


def test_an_estimate_is_unknown_without_a_range_and_rough_from_target_height():
    stream = Stream().start()
    stream.show()
    stream.settings = replace(stream.settings, target_height=1.2)
    stream.show()
    stream.show(depth=depth_at(2))
    unknown, by_height, by_depth = stream.estimates
    assert unknown is None
    np.testing.assert_allclose(np.sqrt(by_height.covariance), np.diag([0.06, 0.12, 0.4]))
    np.testing.assert_allclose(np.sqrt(by_depth.covariance), np.diag([0.06, 0.12, 0.06]))


@pytest.mark.parametrize('age, named', [
    (0.73, 'stamped 0.73 s in the past'), (-2.0, 'stamped 2.00 s in the future'), (0.1, None)])
def test_an_offset_in_the_stamps_is_measured_and_named(age, named):
    stream = Stream()
    for _ in range(10):
        stream.show(age=age)
    status = stream.pipeline.read_status()
    assert status.reading.stamp_offset == pytest.approx(age)
    assert len(status.warnings) == bool(named)
    assert all(named in text and 'restamp' in text for text in status.warnings)
    assert set(status.warnings) <= set(stream.log)


def test_restamped_images_still_meet_their_depth_and_answer_to_both_stamps():
    stream = Stream(restamp=True).start()
    stamps = [stream.show(depth=depth_at(2), age=0.73) for _ in range(40)]
    new_stamps = [fix.image.new_stamp for fix in stream.fixes]
    assert new_stamps == pytest.approx(np.add(stamps, 0.73), abs=1e-6)
    assert not stream.warnings
    stream.choose(BOX, stamps[5])
    stream.choose(BOX, new_stamps[5])
    stream.choose(BOX, new_stamps[-1])
    assert stream.tracker.inits == [0, 6, 6, 40]
