import cv2
from hypothesis import given
from hypothesis import strategies as st
import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

from sparse_tracker_ros.kernels import change

SLACK, NOISE = 0.6, 0.02


def texture(seed, shape=(24, 32)):
    return gaussian_filter(4 * np.random.default_rng(seed).random(shape, np.float32), 1)


def placed(x=0.0, y=0.0, degrees=0.0, zoom=1.0):
    return np.r_[cv2.getRotationMatrix2D((0, 0), degrees, zoom) + [[0, 0, x], [0, 0, y]],
                 [[0, 0, 1]]]


def reference(now, now_to_image, before, before_to_image):
    """The same maps, written plainly."""
    ys, xs = np.indices(now.shape)
    us, vs, _ = np.tensordot(np.linalg.solve(before_to_image, now_to_image),
                             [xs, ys, np.ones_like(xs)], 1)
    counts = (us >= 0) & (us < before.shape[1] - 1) & (vs >= 0) & (vs < before.shape[0] - 1)
    counts[[0, -1]] = counts[:, [0, -1]] = False
    expected, actual = (
        (counts * squares).reshape(len(now) // 2, 2, -1, 2).sum((1, 3)) for squares in (
            SLACK**2 * np.square(np.gradient(now)).sum(0),
            (now - map_coordinates(before, [vs, us], order=1))**2))
    total = expected + actual + 4 * NOISE**2
    return np.minimum(change._FULLY_STILL * expected / total, 1), actual / total


@given(st.integers(0, 2**32 - 1))
def test_still_and_moving_match_a_plain_version(seed):
    rng = np.random.default_rng(seed)
    now_to_image, before_to_image = (
        placed(*rng.uniform((90, 40, -20, 1.5), (110, 60, 20, 2.5))) for _ in range(2))
    windows = texture(seed), now_to_image, texture(seed + 1, (28, 26)), before_to_image
    np.testing.assert_allclose(
        change.still_and_moving(*windows, SLACK, NOISE), reference(*windows), atol=1e-3)


def test_texture_is_still_if_only_the_window_has_moved_and_a_blank_is_neither():
    scene, flat, inner = texture(0, (24, 40)), np.ones((24, 32), np.float32), np.s_[:, 1:-1, 1:-4]
    before, now = scene[:, :32].copy(), scene[:, 4:36].copy()
    still, moving = change.still_and_moving(now, placed(4), before, placed(), SLACK, NOISE)[inner]
    assert still.mean() > 0.9 and moving.max() < 1e-6
    still, moving = change.still_and_moving(now, placed(), before, placed(), SLACK, NOISE)[inner]
    assert still.mean() < 0.3 and moving.mean() > 0.7
    assert not change.still_and_moving(flat, placed(4), flat, placed(), SLACK, NOISE).any()
