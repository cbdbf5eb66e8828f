"""Pixels to points, against OpenCV's own projection."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sparse_tracker_ros.spatial.lens import calibrated_lens, facing_away

K = np.array([[600.0, 0, 650], [0, 610, 350], [0, 0, 1]])
P = np.array([[500.0, 0, 630, -60], [0, 500, 370, 0], [0, 0, 1, 0]])
D = [-0.28, 0.07, 0.001, -0.002, 0.0]
POINTS = np.array([[0.0, 0, 2], [1.8, -0.9, 2], [-1.2, 0.7, 2]])


def camera_info(roi=(0, 0, 0, 0), **fields):
    region = SimpleNamespace(**dict(zip(('x_offset', 'y_offset', 'width', 'height'), roi)))
    return SimpleNamespace(**{
        'width': 1280, 'height': 720, 'k': K.ravel(), 'p': P.ravel(), 'd': D, 'roi': region,
        'distortion_model': 'plumb_bob', 'binning_x': 0, 'binning_y': 0, **fields})


def projected(distortion, project=cv2.projectPoints):
    """Return the points' pixels, counted from the image's corner as a box's are."""
    return project(POINTS[:, None], np.zeros(3), np.zeros(3), K, np.array(distortion))[0] + 0.5


@pytest.mark.parametrize('model, distortion, project', [
    ('', [0.0] * 5, cv2.projectPoints),
    ('plumb_bob', D, cv2.projectPoints),
    ('rational_polynomial', [0.5, -2.6, 0.0, 0.0, 1.5, 0.4, -2.4, 1.4], cv2.projectPoints),
    ('equidistant', [0.0] * 4, cv2.fisheye.projectPoints),
    ('equidistant', [-0.01, 0.04, -0.04, 0.007], cv2.fisheye.projectPoints),
])
def test_a_raw_image_is_undistorted(model, distortion, project):
    lens = calibrated_lens(camera_info(distortion_model=model, d=distortion), (1280, 720), False)
    np.testing.assert_allclose(lens.points(projected(distortion, project), 2), POINTS, atol=1e-3)


def test_a_rectified_image_uses_the_projection_and_no_distortion():
    seen = np.column_stack([POINTS, np.ones(3)]) @ P.T
    lens = calibrated_lens(camera_info(), (1280, 720), True)
    np.testing.assert_allclose(lens.points(seen[:, :2] / seen[:, 2:] + 0.5, 2), POINTS, atol=1e-9)


@pytest.mark.parametrize('fields, size, offset, shrink', [
    ({}, (640, 360), (0, 0), 2),
    ({'binning_x': 2, 'binning_y': 1}, (640, 720), (0, 0), (2, 1)),
    ({'roi': (100, 60, 800, 600), 'binning_x': 2, 'binning_y': 2}, (400, 300), (100, 60), 2),
], ids=['resized', 'binned', 'cropped and binned'])
def test_the_image_may_be_a_smaller_part_of_the_sensor(fields, size, offset, shrink):
    lens = calibrated_lens(camera_info(**fields), size, False)
    np.testing.assert_allclose(lens.points((projected(D) - offset) / shrink, 2), POINTS, atol=1e-3)


@pytest.mark.parametrize('fields, reason', [
    ({'k': np.zeros(9)}, 'no focal length'),
    ({'k': np.full(9, np.nan)}, 'no focal length'),
    ({'width': 640, 'height': 480}, 'describes 640x480 images, and these are 1280x720'),
    ({'width': 0, 'height': 0}, 'describes 0x0 images'),
    ({'distortion_model': 'double_sphere'}, "'double_sphere' with 5 coefficients"),
    ({'d': [0.1]}, 'with 1 coefficients'),
    ({'d': [np.inf] * 5}, 'not finite'),
    *(({'k': (K * [[scale], [scale], [1]]).ravel()}, 'for another resolution')
      for scale in (0.5, 2 / 3, 0.8, 1.5)),
    ({'k': np.eye(3).ravel()}, 'for another resolution'),
    ({'d': [], 'p': [277, 0, 640, 0, 0, 277, 360, 0, 0, 0, 1, 0]}, 'focal lengths 600 and 277'),
])
def test_a_calibration_that_cannot_be_right_is_refused(fields, reason):
    with pytest.raises(ValueError, match=reason):
        calibrated_lens(camera_info(**fields), (1280, 720), False)


@pytest.mark.parametrize('x, y', [(720, 400), (840, 360), (500, 440)])
def test_a_real_lens_may_be_off_centre(x, y):
    info = camera_info(k=[600, 0, x, 0, 600, y, 0, 0, 1])
    ray, = calibrated_lens(info, (1280, 720), False).rays([(x + 0.5, y + 0.5)])
    np.testing.assert_allclose(ray, (0, 0, 1), atol=1e-9)


@pytest.mark.parametrize('ray', POINTS)
def test_a_pose_looks_along_its_ray_with_z_up(ray):
    forward, left, up = Rotation.from_quat(facing_away(ray)).as_matrix().T
    np.testing.assert_allclose(forward, ray / np.linalg.norm(ray), atol=1e-12)
    assert left[1] == pytest.approx(0) and up[1] < -0.9
