"""One scene goes at the same pace in seconds, whatever the frame rate."""

import numpy as np
import pytest
from scripted_scene import BALL, GOOD, TUNING, figure, first_tracking, settled, standing

from sparse_tracker_ros import create_tracker
from sparse_tracker_ros.geometry import overlap
from sparse_tracker_ros.media.synthetic import SyntheticClip

RATES = (10, 30, 60)
SLOWEST_FRAME = 1 / min(RATES) + 1e-9
CLIP, CLIP_RATE = SyntheticClip(target_size=(64, 64)), 60


def ball(x=200, y=240, odds=GOOD):
    return standing(figure(x, y, odds, BALL))


def test_a_fall_in_the_odds_is_doubted_for_as_long():
    odds = TUNING.learn_above + 0.1
    doubts = [sum(not step.is_learnt for step in settled(ball(), rate=rate).play(
        2, ball(odds=odds))) / rate for rate in RATES]
    expected = TUNING.usual_odds_memory * np.log((GOOD - odds) / TUNING.learn_within)
    assert min(doubts) > 0
    assert doubts == pytest.approx([expected] * 3, abs=SLOWEST_FRAME)


@pytest.mark.parametrize('rate', RATES)
def test_a_search_scans_as_many_tiles_a_second(rate):
    scene = settled(ball(), rate=rate)
    scene.play(0.1, standing())
    scans = sum(step.scans for step in scene.play(2, standing()))
    assert scans == pytest.approx(2 / TUNING.tile_period, abs=1)


@pytest.mark.parametrize('rate', RATES)
def test_distractors_are_looked_for_as_often(rate):
    period = TUNING.distractor_periods[1]
    steps = settled(ball(), TUNING.early_seconds + 0.1, rate=rate).play(10 * period, ball())
    assert sum(step.scans for step in steps) == pytest.approx(10, abs=1)


@pytest.mark.parametrize('returns', [
    ball(), ball(odds=TUNING.far_odds + TUNING.proof), ball(600, 40),
    ball(600, 40, TUNING.far_odds + 2 * TUNING.proof)], ids=['near', 'weak', 'far', 'far, weak'])
def test_a_target_is_taken_back_as_soon(returns):
    times = []
    for rate in RATES:
        scene = settled(ball(), rate=rate)
        scene.play(1, standing())
        times.append(first_tracking(scene.play(3, returns)).time)
    assert np.ptp(times) <= 2 * SLOWEST_FRAME


def test_a_hidden_target_is_predicted_as_far():
    places = []
    for rate in RATES:
        scene = settled(lambda time: [figure(100 + 80 * time)], rate=rate)
        places.append(scene.play(1, standing())[-1].result.search.predicted.centre[0])
    assert min(places) > 260 + 40 and np.ptp(places) < 3


@pytest.mark.parametrize('rate', RATES)
def test_real_images_are_tracked_lost_and_found_at_the_same_times(rate):
    covered = np.random.default_rng(0).integers(8, 20, CLIP.frame(0).shape, np.uint8)
    tracker, step = create_tracker(), CLIP_RATE // rate
    tracker.init(CLIP.frame(0), CLIP.box(0))
    for index in range(step, 2 * CLIP_RATE + 1, step):
        time = index / CLIP_RATE
        is_covered = 0.8 < time <= 1.2
        result = tracker.update(covered if is_covered else CLIP.frame(index), 1 / rate)
        if not 1.2 < time < 1.5:
            assert result.state == ('lost' if is_covered else 'tracking'), time
        if result.state == 'tracking':
            assert overlap(result.box, CLIP.box(index)) > 0.7, time
