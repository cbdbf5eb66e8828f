import math
from pathlib import Path

import cv2
import numpy as np
import pytest

from sparse_tracker_ros import create_tracker
from sparse_tracker_ros.evaluation.datasets.sequences import find_sequences
from sparse_tracker_ros.evaluation.runs import run_tracker
from sparse_tracker_ros.frame import DEFAULT_DT
from sparse_tracker_ros.geometry import overlap
from sparse_tracker_ros.media.synthetic import SyntheticClip
from sparse_tracker_ros.methods.mil.method import MilOptions
from sparse_tracker_ros.methods.particles import MatchHistory, draw_moves, moved
from sparse_tracker_ros.methods.threads import Training, Workers

SEQUENCES = Path(__file__).resolve().parents[3] / 'shared' / 'sequences'
NAMES = ['multiscale', 'mil']


@pytest.fixture(scope='module')
def clip():
    images, boxes = zip(*SyntheticClip(length=25))
    return images, np.array(boxes)


def track(name, images, box, **options):
    return run_tracker(create_tracker(name, recover=False, **options), images, box).boxes


@pytest.mark.parametrize('name, options', [
    ('multiscale', {}), ('multiscale', {'multiple_scales': False}),
    ('mil', {}), ('mil', {'two_step': False})])
def test_it_follows_the_target(clip, name, options):
    images, truth = clip
    assert overlap(track(name, images, truth[0], **options), truth).min() > 0.7


@pytest.mark.parametrize('name', NAMES)
def test_boxes_depend_on_the_seed_and_not_on_the_threads(clip, name):
    images, truth = clip[0][:14], clip[1]
    boxes = track(name, images, truth[0])
    np.testing.assert_array_equal(track(name, images, truth[0], threads=2), boxes)
    assert not np.array_equal(track(name, images, truth[0], seed=1), boxes)


def test_the_default_stays_close_to_the_exact_reference(clip):
    images, truth = clip[0][:4], clip[1]
    default, exact = (track('multiscale', images, truth[0], particles=120, exact=exact)
                      for exact in (False, True))
    assert overlap(default, exact).min() > 0.85


@pytest.mark.parametrize('name', NAMES)
@pytest.mark.parametrize('level', [0, 130])
def test_a_blank_image_leaves_the_box_where_it_is(name, level):
    boxes = track(name, [np.full((60, 80), level, np.uint8)] * 14, (20, 20, 30, 20))
    np.testing.assert_allclose(boxes, np.tile((20, 20, 30, 20), (14, 1)), atol=1e-6)


def test_mil_turns_with_the_target(clip):
    image, box = clip[0][0], clip[1][0]
    tracker = create_tracker('mil', recover=False, rotation_noise=0.03)
    tracker.init(image, box)
    for degrees in range(1, 21):
        turn = cv2.getRotationMatrix2D((319.5, 239.5), -degrees, 1)
        corners = tracker.update(cv2.warpAffine(image, turn, (640, 480))).corners
    across_x, across_y = np.subtract(corners[1], corners[0])
    assert math.degrees(math.atan2(across_y, across_x)) == pytest.approx(20, abs=6)


@pytest.mark.skipif(not SEQUENCES.is_dir(), reason='needs the OTB sequences')
def test_the_multiscale_box_does_not_swell_around_a_shrinking_car():
    car, = find_sequences(SEQUENCES, ['Car4'])
    images = [image for image, _ in zip(car.frames(), range(100))]
    assert overlap(track('multiscale', images, car.truth[0]), car.truth[:100]).min() > 0.75


def test_the_search_grows_with_size_and_time_unless_set_in_pixels():
    small, large = np.array([0, 0, 20, 20, 0, 0.0]), np.array([0, 0, 400, 400, 0, 0.0])
    default, pixels = MilOptions(), MilOptions(position_noise=4, position_share=0)
    assert default.spread(large, DEFAULT_DT)[0] > default.spread(small, DEFAULT_DT)[0]
    assert (default.spread(small, 4 * DEFAULT_DT) > default.spread(small, DEFAULT_DT)).all()
    assert pixels.spread(small, DEFAULT_DT)[0] == pixels.spread(large, DEFAULT_DT)[0] == 4


def test_particles_have_the_asked_spread():
    warp, spread = np.array([50, 60, 20, 40, 0.1, 0]), np.array([4, 2, 0.03, 0.04, 0.02, 0.001])
    warps = moved(warp, draw_moves(np.random.default_rng(0), spread, 4000))
    np.testing.assert_array_equal(warps[0], warp)
    np.testing.assert_allclose(warps.std(0), [4, 2, 20 * 0.03, 40 * 0.05, 0.02, 0.001], rtol=0.05)


def test_a_sudden_poor_match_is_not_learnt_but_a_lasting_one_is():
    history = MatchHistory(0.6)
    assert all(history.admits(1.0, DEFAULT_DT) for _ in range(50))
    verdicts = [history.admits(0.3, DEFAULT_DT) for _ in range(50)]
    assert not any(verdicts[:10]) and all(verdicts[-10:])


@pytest.mark.parametrize('threads', [1, 2])
def test_a_new_model_takes_over_on_the_same_frame_whatever_the_threads(threads):
    def job(model):
        yield
        return model

    training, seen = Training(Workers(threads), job(0)), []
    for frame in range(1, 7):
        training.advance(DEFAULT_DT, lambda frame=frame: job(frame))
        seen.append(training.model)
    assert seen == [0, 0, 1, 1, 3, 3]
