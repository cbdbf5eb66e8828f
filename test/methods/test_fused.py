from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy import fft

from sparse_tracker_ros import create_tracker
from sparse_tracker_ros.appearance.correlation_filter import CorrelationFilter
from sparse_tracker_ros.evaluation.datasets.sequences import find_sequences
from sparse_tracker_ros.evaluation.metrics import score
from sparse_tracker_ros.evaluation.runs import run_tracker
from sparse_tracker_ros.geometry import overlap
from sparse_tracker_ros.media.synthetic import SyntheticClip, photograph
from sparse_tracker_ros.tuning import Tuning

SEQUENCES = Path(__file__).resolve().parents[3] / 'shared' / 'sequences'
PHOTO = photograph('china.jpg')


def test_the_filter_converges_on_the_least_squares_solution():
    tuning, mask = Tuning(filter_sparsity=0.0, filter_support=1.3), np.ones((12, 12), np.float32)
    maps = np.random.default_rng(0).standard_normal((2, 2, 12, 12), np.float32)
    model = CorrelationFilter(fft.rfft2(maps[0]), mask, (3.0, 3.0), tuning)
    model.learn(fft.rfft2(maps[1]), mask, 0.5, steps=100)

    shifts = fft.fftfreq(12, 1 / 12)
    label = np.exp(-(shifts[:, None]**2 + shifts**2) / (18 * tuning.label_width**2))
    design = np.array([np.roll(sample, (-y, -x), (1, 2))[:, 4:8, 4:8].ravel()
                       for sample in maps for y in range(12) for x in range(12)])
    radii = ((np.arange(4) - 1.5) / 1.5)**2
    ridge = tuning.filter_ridge * (1 + tuning.filter_edge_penalty * (radii[:, None] + radii))**2
    expected = np.linalg.solve(design.T @ design / 2 + np.diag(np.tile(ridge.ravel(), 2)),
                               design.T @ np.tile(label.ravel(), 2) / 2)
    np.testing.assert_allclose(model.weights.ravel(), expected, atol=1e-5)


@pytest.mark.parametrize('size', [(96, 96), (24, 24), (40, 120)])
def test_it_follows_a_moving_target(size):
    images, truth = zip(*SyntheticClip(target_size=size, length=60))
    run = run_tracker(create_tracker(), images, truth[0])
    assert overlap(run.boxes, truth).min() > 0.75
    assert not run.lost.any()


@pytest.mark.parametrize('zoom, degrees', [(1.025, 0), (0.985, 0), (1, 2), (1, -2)])
def test_the_box_keeps_up_with_zoom_and_roll(zoom, degrees):
    tracker = create_tracker()
    tracker.init(PHOTO, (160, 170, 80, 80))
    for frame in range(1, 41):
        matrix = cv2.getRotationMatrix2D((199.5, 209.5), -degrees * frame, zoom**frame)
        result = tracker.update(cv2.warpAffine(PHOTO, matrix, PHOTO.shape[1::-1]))
    top_edge = complex(*np.subtract(result.corners[1], result.corners[0]))
    assert result.box.centre == pytest.approx((200, 210), abs=3)
    assert abs(top_edge) == pytest.approx(80 * zoom**40, rel=0.04)
    assert np.angle(top_edge, deg=True) == pytest.approx(degrees * 40, abs=6)


def test_a_plain_square_is_a_target_too():
    def frame(index):
        return cv2.rectangle(np.full((240, 320), 30, np.uint8), (50 + 3 * index, 90, 40, 40),
                             220, -1)
    run = run_tracker(create_tracker(), map(frame, range(40)), (50, 90, 40, 40))
    assert overlap(run.boxes[-1], (167, 90, 40, 40)) > 0.9
    assert not run.lost.any()


@pytest.mark.skipif(not SEQUENCES.is_dir(), reason='needs the OTB sequences')
@pytest.mark.parametrize('name', ['Crossing', 'Deer', 'Jogging.1'])
def test_it_follows_real_targets(name):
    sequence, = find_sequences(SEQUENCES, [name])
    run = run_tracker(create_tracker(), sequence.frames(), sequence.truth[0])
    assert score(run, sequence.truth)['success_auc'] > 0.7
