import cv2
from hypothesis import given
from hypothesis import strategies as st
import numpy as np
import pytest

from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.media.synthetic import photograph
from sparse_tracker_ros.tracking.camera import Camera

PHOTO = photograph('china.jpg')
STILL = np.eye(2, 3)


def measured(first, second, targets=(), **settings):
    camera = Camera(**settings)
    np.testing.assert_array_equal(camera.frame(first, 0.0).camera_motion, STILL)
    return camera.frame(second, 1 / 30, targets).camera_motion


def moved(image, motion):
    return cv2.warpAffine(image, motion, image.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


def worst_error(found, motion, image):
    """Return how far apart two maps put a point of the image's middle half, in pixels."""
    corners = np.array(Box(0.25, 0.25, 0.5, 0.5).scaled(*image.shape[1::-1]).corners)
    return np.linalg.norm(np.c_[corners, np.ones(4)] @ (found - motion).T, axis=1).max()


@given(st.floats(-20, 20), st.floats(-15, 15), st.floats(0.97, 1.03), st.floats(-2, 2))
def test_it_recovers_a_pan_a_zoom_and_a_turn(x, y, zoom, degrees):
    motion = cv2.getRotationMatrix2D((320, 213), degrees, zoom) + [[0, 0, x], [0, 0, y]]
    assert worst_error(measured(PHOTO, moved(PHOTO, motion)), motion, PHOTO) < 1.5


@pytest.mark.parametrize('size', [(160, 120), (1920, 1080)])
def test_the_motion_is_in_the_images_own_pixels(size):
    image, motion = cv2.resize(PHOTO, size), np.c_[np.eye(2), np.multiply(size, (0.02, -0.01))]
    assert worst_error(measured(image, moved(image, motion)), motion, image) < size[0] / 400


@pytest.mark.parametrize('pan', [0, -6])
def test_a_target_that_fills_most_of_the_image_is_not_taken_for_the_background(pan):
    texture = cv2.resize(np.random.default_rng(0).integers(0, 256, (30, 35, 3), np.uint8),
                         (420, 360))
    motion = np.c_[np.eye(2), (pan, 0)]
    first, second = PHOTO.copy(), moved(PHOTO, motion)
    first[10:370, 110:530] = second[10:370, 120:540] = texture
    assert worst_error(measured(first, second, [Box(110, 10, 420, 360)]), motion, PHOTO) < 1
    assert worst_error(measured(first, second), motion, PHOTO) > 5


def test_a_target_that_covers_the_whole_image_leaves_no_motion():
    second = moved(PHOTO, np.c_[np.eye(2), (9, 0)])
    np.testing.assert_array_equal(measured(PHOTO, second, [Box(0, 0, 640, 427)]), STILL)


@pytest.mark.parametrize('shape', [(480, 640, 3), (240, 320, 1), (60, 80, 1)])
@pytest.mark.parametrize('low, high', [(0, 1), (128, 129), (120, 136), (0, 256)])
def test_blank_images_and_noise_show_no_motion(shape, low, high):
    rng, camera = np.random.default_rng(0), Camera()
    for _ in range(30):
        image = rng.integers(low, high, shape, np.uint8)
        assert worst_error(camera.frame(image, 1 / 30).camera_motion, STILL, image) < 0.5


@pytest.mark.parametrize('rows, columns', [(1, 1), (1, 600), (400, 1), (2, 2), (7, 9), (30, 30)])
def test_tiny_images_show_no_motion(rows, columns):
    first, second = (PHOTO[:rows, left:left + columns].copy() for left in (0, 1))
    np.testing.assert_array_equal(measured(first, second), STILL)


def test_a_new_resolution_is_a_scaling_and_motion_is_measured_again_after_it():
    camera, small = Camera(), cv2.resize(PHOTO, (320, 240))
    motion = np.c_[np.eye(2), (5, 0)]
    frames = [camera.frame(image, 1 / 30) for image in (PHOTO, small, moved(small, motion))]
    assert [frame.is_resized for frame in frames] == [False, True, False]
    np.testing.assert_allclose(frames[1].camera_motion, [[0.5, 0, 0], [0, 240 / 427, 0]])
    assert worst_error(frames[2].camera_motion, motion, small) < 1


def test_it_can_be_turned_off():
    second = moved(PHOTO, np.c_[np.eye(2), (9, 0)])
    np.testing.assert_array_equal(measured(PHOTO, second, measures_motion=False), STILL)
