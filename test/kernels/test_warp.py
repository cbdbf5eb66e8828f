import cv2
from hypothesis import given
from hypothesis import strategies as st
import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from sparse_tracker_ros.appearance.warps import box_of, corners_of
from sparse_tracker_ros.kernels.warp import colour_window, moved_warps, thumbnail, warp_windows
from sparse_tracker_ros.media.synthetic import photograph

PHOTO = photograph('china.jpg')
GREY = cv2.cvtColor(PHOTO, cv2.COLOR_BGR2GRAY)[:, :, None]


@given(st.floats(-20, 660), st.floats(-20, 440), st.floats(8, 20), st.floats(8, 20),
       st.floats(-4, 4), st.floats(-0.2, 0.2))
def test_an_enlarging_warp_is_bilinear_interpolation(x, y, width, height, angle, skew):
    warp = np.array([x, y, width, height, angle, skew])
    top_left, top_right, _, bottom_left = np.array(corners_of(warp))
    v, u = (np.mgrid[:32, :32][..., None] + 0.5) / 32
    points = top_left + u * (top_right - top_left) + v * (bottom_left - top_left) - 0.5
    expected = map_coordinates(GREY[:, :, 0] / 255, points.T[::-1], order=1, mode='nearest').T
    np.testing.assert_allclose(warp_windows(PHOTO, warp[None], (32, 32))[0], expected, atol=4e-3)
    np.testing.assert_allclose(colour_window(GREY, warp, (32, 32))[0], expected, atol=1e-3)


@pytest.mark.parametrize('side', [32, 48, 64, 96, 128])
def test_a_shrinking_window_is_the_area_mean(side):
    warp = np.array([100 + side / 2, 150 + side / 2, side, side, 0, 0])
    crop = PHOTO[150:150 + side, 100:100 + side].astype(np.float32) / 255
    expected = cv2.resize(crop, (32, 32), interpolation=cv2.INTER_AREA).transpose(2, 0, 1)
    np.testing.assert_allclose(colour_window(PHOTO, warp, (32, 32)), expected, atol=1e-4)


@pytest.mark.parametrize('step', [1.0, 1.5, 2.0, 2.5, 3.0, 4.0])
@pytest.mark.parametrize('image', [PHOTO, GREY], ids=['colour', 'grey'])
def test_a_thumbnail_is_the_area_mean_in_grey(image, step):
    expected = cv2.resize(GREY[:420, :600], None, fx=1 / step, fy=1 / step,
                          interpolation=cv2.INTER_AREA)
    small = thumbnail(image[:420, :600].copy(), step)
    assert small.dtype == np.uint8
    np.testing.assert_allclose(small.astype(int), expected, atol=1)


def test_a_much_smaller_thumbnail_is_near_the_area_mean_and_never_empty():
    expected = cv2.resize(GREY[:420], (64, 42), interpolation=cv2.INTER_AREA)
    assert np.abs(thumbnail(PHOTO, 10.0).astype(int) - expected).mean() < 3
    assert thumbnail(PHOTO[:3].copy(), 10.0).shape == (1, 64)


@pytest.mark.parametrize('angle', [0.0, 0.4])
def test_fine_stripes_do_not_alias(angle):
    stripes = np.zeros((400, 400, 1), np.uint8)
    stripes[:, ::2] = 255
    windows = warp_windows(stripes, np.array([[200.3, 200, 128, 128, angle, 0]]), (32, 32))
    np.testing.assert_allclose(windows, 0.5, atol=0.01)


def test_moves_are_in_the_windows_own_frame():
    warp = np.array([50, 60, 20, 10, np.pi / 2, 0])
    moved, = moved_warps(warp, np.array([[0.5, 1, np.log(2), np.log(2), 0.1]]))
    np.testing.assert_allclose(moved, [40, 70, 80, 10, np.pi / 2 + 0.1, 0])


def test_a_turned_box_swaps_its_sides_and_a_square_keeps_its_size():
    assert box_of(np.array([50, 60, 20, 10, np.pi / 2, 0])) == pytest.approx((45, 50, 10, 20))
    assert box_of(np.array([50, 60, 20, 20, 0.7, 0])) == pytest.approx((40, 50, 20, 20))
