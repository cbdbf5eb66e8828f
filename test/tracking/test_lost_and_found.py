from dataclasses import replace
import subprocess
import sys

import cv2
import numpy as np
import pytest

from sparse_tracker_ros import Box, State, create_tracker
from sparse_tracker_ros.geometry import overlap
from sparse_tracker_ros.media.synthetic import SyntheticClip, photograph
from sparse_tracker_ros.options import RunOptions
from sparse_tracker_ros.tracking import TRACKERS
from sparse_tracker_ros.tracking.sweep import sweep
from sparse_tracker_ros.tracking.tracker import Tracker

CLIP = SyntheticClip(target_size=(64, 64))
SEEN = 12
ABSENT = {
    'covered': np.random.default_rng(0).integers(8, 20, (480, 640, 3), np.uint8),
    'gone': cv2.resize(photograph('china.jpg'), (640, 480)),
}
every_tracker = pytest.mark.parametrize('name', TRACKERS)


def tracking(name='fused', recover=True, **tuning):
    method = TRACKERS[name]
    tracker = Tracker(method, method.Options(recover=recover), RunOptions(),
                      replace(method.TUNING, **tuning))
    tracker.init(CLIP.frame(0), CLIP.box(0))
    for index in range(1, SEEN):
        result = tracker.update(CLIP.frame(index))
        assert result.state == 'tracking' and result.confidence > 0.5
    return tracker, result


def assert_comes_back(tracker, image, box, frames=15):
    results = [tracker.update(image) for _ in range(frames)]
    assert results[-1].state == 'tracking'
    assert overlap(results[-1].box, box) > 0.6
    assert all(result.state == 'lost' or overlap(result.box, box) > 0.4 for result in results)


def test_a_state_prints_as_its_value():
    assert f'{State.LOST} {State.TRACKING!s}' == 'lost tracking'


@every_tracker
@pytest.mark.parametrize('how', ABSENT)
def test_it_is_lost_at_once_and_found_elsewhere_at_another_size(name, how):
    # With momentum, a box that was growing goes on for a moment.
    tracker, last = tracking(name, zoom_momentum=0.0)
    for _ in range(20):
        result = tracker.update(ABSENT[how])
        assert result.state == 'lost' and result.confidence <= 0.5
        assert result.box[2:] == pytest.approx(last.box[2:])
    assert_comes_back(tracker, CLIP.frame(160), CLIP.box(160))


def test_it_takes_back_a_target_in_other_light():
    tracker, _ = tracking()
    for _ in range(10):
        tracker.update(ABSENT['covered'])
    relit = (255 * (CLIP.frame(100) / 255)**1.6 * (1, 0.9, 0.7)).astype(np.uint8)
    assert_comes_back(tracker, relit, CLIP.box(100))


def test_it_finds_a_target_that_returns_twice_as_large():
    tracker, _ = tracking()
    for _ in range(70):
        tracker.update(ABSENT['covered'])
    near = SyntheticClip(target_size=(140, 140))
    assert_comes_back(tracker, near.frame(120), near.box(120), frames=40)


def test_nothing_is_learnt_while_lost():
    answers = []
    for image in (ABSENT['covered'], np.full((480, 640, 3), 200, np.uint8)):
        # The two coverings give the camera different motions.
        tracker, _ = tracking(camera_motion=False)
        for _ in range(30):
            assert tracker.update(image).state == 'lost'
        answers.append([tracker.update(CLIP.frame(SEEN)) for _ in range(3)])
    assert answers[0][-1].state == 'tracking'
    assert answers[0] == answers[1]


def test_a_twin_that_was_there_all_along_is_never_the_target():
    sprite = cv2.resize(photograph('flower.jpg')[100:340, 200:440], (48, 48),
                        interpolation=cv2.INTER_AREA)
    twin_alone = cv2.resize(photograph('china.jpg'), (320, 240))
    twin_alone[100:148, 200:248] = sprite
    both = twin_alone.copy()
    both[100:148, 130:178] = sprite
    tracker = create_tracker()
    tracker.init(both, (130, 100, 48, 48))
    assert all(tracker.update(both).state == 'tracking' for _ in range(20))
    assert all(tracker.update(twin_alone).state == 'lost' for _ in range(60))


def test_without_recovery_it_still_says_lost_but_does_not_search():
    tracker, _ = tracking(recover=False)
    assert tracker.update(ABSENT['covered']).state == 'lost'
    assert all(tracker.update(CLIP.frame(180)).state == 'lost' for _ in range(10))


@every_tracker
def test_a_change_of_resolution_or_to_grey_keeps_the_target(name):
    tracker, _ = tracking(name)
    for index in range(SEEN, SEEN + 12):
        image = cv2.resize(CLIP.frame(index), (960, 720))
        result = tracker.update(image if index < SEEN + 4 else cv2.cvtColor(
            image, cv2.COLOR_BGR2GRAY))
        assert result.state == 'tracking'
        assert overlap(result.box, CLIP.box(index).scaled(1.5, 1.5)) > 0.6


@pytest.mark.parametrize('reach', [(50, 70), (333, 90), (2000, 2000)])
def test_a_sweep_covers_the_whole_image(reach):
    tiles = sweep(np.array([10.0, 20, 8, 8, 0, 0]), np.array(reach), (640, 480), (1.0,))
    covered = np.zeros((480, 640), bool)
    for _ in range(130):
        corner = next(tiles)[:2] - np.divide(reach, 2)
        x, y, width, height = map(round, Box(*corner, *reach).clipped(640, 480))
        covered[y:y + height + 1, x:x + width + 1] = True
    assert covered.all()


def test_nothing_compiles_after_warming_up():
    program = """
import gc, numba, numpy as np
from sparse_tracker_ros.media.synthetic import SyntheticClip
from sparse_tracker_ros.tracking import TRACKERS, create_tracker
kernels = [each for each in gc.get_objects() if isinstance(each, numba.core.dispatcher.Dispatcher)]
clip = SyntheticClip(target_size=(40, 90))
for name in TRACKERS:
    tracker = create_tracker(name)
    tracker.warm_up()
    before = [list(kernel.signatures) for kernel in kernels]
    tracker.init(clip.frame(0), clip.box(0))
    for index in range(1, 40):
        image = clip.frame(index) * np.uint8(not 20 < index < 25)
        image.flags.writeable = index % 2
        tracker.update(image[:, :, 1] if index > 32 else image, dt=0.05)
    assert before == [kernel.signatures for kernel in kernels] and any(before), name
"""
    subprocess.run([sys.executable, '-c', program], check=True)
