"""From pixels to points in the camera's optical frame: x right, y down, z forward."""

from dataclasses import dataclass, field
import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

NOMINAL_FIELD_OF_VIEW = math.radians(60)
# How far the principal point may lie from the centre, as a share of the image's side. A matrix
# made for another resolution moves it the same way along both axes.
MAX_OFF_CENTRE, MAX_OFF_CENTRE_BOTH_WAYS = 0.2, 0.09
MAX_FOCAL_RATIO = 1.3  # Between K and P, where there is no distortion to rectify
# OpenCV 4's plain call stops after five rounds, which is too few at a wide lens's edge.
_undistort = getattr(cv2, 'undistortPointsIter', cv2.undistortPoints)
_UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 0.001)
_FISHEYE_MODELS = ('equidistant', 'fisheye')
_COEFFICIENT_COUNTS = {'plumb_bob': (4, 5, 8, 12, 14), 'rational_polynomial': (4, 5, 8, 12, 14),
                       'equidistant': (4,), 'fisheye': (4,)}


@dataclass(frozen=True)
class Lens:
    """A camera's model, in the pixels of the images that it sends."""

    matrix: np.ndarray  # Pixel edges are whole numbers here, as they are in a Box.
    distortion: np.ndarray | None = None
    is_fisheye: bool = False
    origin: np.ndarray = field(default_factory=lambda: np.zeros(3))

    def rays(self, pixels: ArrayLike) -> np.ndarray:
        """Return the (n, 3) directions, with z = 1, in which (n, 2) pixels look."""
        points = np.asarray(pixels, dtype=float).reshape(-1, 1, 2)
        if self.distortion is None:
            flat = (points - self.matrix[:2, 2]) / self.matrix.diagonal()[:2]
        elif self.is_fisheye:
            flat = cv2.fisheye.undistortPoints(points, self.matrix, self.distortion)
        else:
            flat = _undistort(points, self.matrix, self.distortion, R=np.eye(3), P=np.eye(3),
                              criteria=_UNDISTORT_UNTIL)
        return np.column_stack([flat[:, 0], np.ones(len(points))])

    def points(self, pixels: ArrayLike, depth: float) -> np.ndarray:
        """Return the (n, 3) points that (n, 2) pixels see at a depth along z."""
        return self.rays(pixels) * depth + self.origin


def nominal_lens(size: tuple[int, int]) -> Lens:
    """Return a typical webcam's pinhole: good for drawing, and never used to measure."""
    focal = size[0] / 2 / math.tan(NOMINAL_FIELD_OF_VIEW / 2)
    return Lens(np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]]))


def calibrated_lens(info: Any, size: tuple[int, int], rectified: bool) -> Lens:
    """Return the lens of a `CameraInfo` for images of `size`, or raise ValueError saying why not.

    The calibration describes the whole sensor; the image may be a part of it, binned or resized.
    """
    projection = np.reshape(info.p, (3, 4))
    matrix = np.array(projection[:, :3] if rectified else np.reshape(info.k, (3, 3)), dtype=float)
    if not (np.isfinite(matrix).all() and min(matrix[0, 0], matrix[1, 1]) > 0):
        raise ValueError(f'its {"P" if rectified else "K"} has no focal length: '
                         'calibrate the camera')
    origin = np.zeros(3)
    if rectified:  # The right camera of a stereo pair stands beside the frame's origin.
        origin[:2] = -np.nan_to_num(projection[:2, 3]) / matrix.diagonal()[:2]

    roi = info.roi
    region = np.array([roi.width or info.width, roi.height or info.height])
    binned = region / np.maximum([info.binning_x, info.binning_y], 1)
    if not (region.all() and same_shape(binned, size)):
        raise ValueError('it describes {:g}x{:g} images, and these are {}x{}: calibrate at this '
                         'resolution'.format(*binned, *size))
    _check_plausible(info, matrix, 'P' if rectified else 'K')
    matrix[:2, 2] += 0.5 - np.array([roi.x_offset, roi.y_offset], dtype=float)
    matrix[:2] *= (size / region)[:, np.newaxis]

    distortion = np.array(info.d, dtype=float)
    if rectified:
        return Lens(matrix, origin=origin)
    model = info.distortion_model or 'plumb_bob'
    is_fisheye = model in _FISHEYE_MODELS
    if not (is_fisheye or distortion.any()):
        return Lens(matrix)
    if len(distortion) not in _COEFFICIENT_COUNTS.get(model, ()):
        raise ValueError(f'its distortion model {model[:40]!r} with {len(distortion)} '
                         'coefficients is not supported: track the rectified image instead')
    if not np.isfinite(distortion).all():
        raise ValueError('its D holds a number that is not finite: calibrate the camera')
    return Lens(matrix, distortion, is_fisheye)


def _check_plausible(info: Any, matrix: np.ndarray, name: str) -> None:
    if not _is_centred(info, matrix):
        raise ValueError(
            f'its {name} puts the centre of a {info.width}x{info.height} image at '
            f'({matrix[0, 2]:.0f}, {matrix[1, 2]:.0f}), so it is for another resolution: '
            'calibrate at this one or, if the image is cropped, give the crop as its roi')
    both = np.reshape(info.k, (3, 3)), np.reshape(info.p, (3, 4))
    short, long = sorted(each[0, 0] for each in both)
    if (0 < short * MAX_FOCAL_RATIO < long and not any(info.d)
            and info.distortion_model not in _FISHEYE_MODELS
            and all(_is_centred(info, each) for each in both)):
        raise ValueError(f'its K and P give the focal lengths {both[0][0, 0]:.0f} and '
                         f'{both[1][0, 0]:.0f} for one undistorted lens: calibrate the camera')


def _is_centred(info: Any, matrix: np.ndarray) -> bool:
    x, y = matrix[0, 2] / max(info.width, 1) - 0.5, matrix[1, 2] / max(info.height, 1) - 0.5
    least, most = sorted((abs(x), abs(y)))
    return most <= MAX_OFF_CENTRE and (x * y < 0 or least <= MAX_OFF_CENTRE_BOTH_WAYS)


def same_shape(first: Any, second: Any) -> bool:
    """Say whether one (width, height) could be the other resized, with nothing cropped."""
    return math.isclose(first[0] * second[1], first[1] * second[0], rel_tol=0.02)


def facing_away(ray: np.ndarray) -> tuple[float, float, float, float]:
    """Return the quaternion (x, y, z, w) with x along the ray, and z up in the image."""
    yaw, pitch = math.atan2(-ray[0], ray[2]), math.atan2(ray[1], math.hypot(ray[0], ray[2]))
    cy, sy, cp, sp = math.cos(yaw / 2), math.sin(yaw / 2), math.cos(pitch / 2), math.sin(pitch / 2)
    x, y, z, w = -sy * sp, cy * sp, sy * cp, cy * cp
    # That turn is about a body's axes, which (1, -1, 1, 1) / 2 takes to the optical frame's.
    return (w + x - y - z) / 2, (x + y - z - w) / 2, (w + x + y + z) / 2, (w - x + y - z) / 2
