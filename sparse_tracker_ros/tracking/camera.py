"""Makes frames of images, with the motion of the background between them."""

from collections.abc import Iterable
import itertools
import math

import cv2
import numpy as np

from sparse_tracker_ros.frame import Frame
from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.kernels.jit import kernel
from sparse_tracker_ros.kernels.warp import thumbnail

THUMBNAIL_PIXELS = 112 * 84
POINT_SPACING = 17  # This and the lengths below are in the thumbnail's pixels.
WINDOW = 8
INLIER_DISTANCE = 0.35
MIN_INLIERS = 5
MAX_ZOOM = 1.25
CHANGE, STILL_SHARE = 3, 0.06  # Grey levels, and the share of pixels that may change by more.
MAX_ERROR = 0.6  # A point's mean misfit, over the thumbnail's contrast.
_FLOW = {'winSize': (WINDOW, WINDOW), 'maxLevel': 2, 'minEigThreshold': 1e-3,
         'criteria': (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 5, 0.05)}
_STILL = np.eye(2, 3)


class Camera:
    """One stream of images.

    The motion is the similarity that most points of a grid agree on, by Lucas-Kanade flow between
    thumbnails. Where there is too little texture, the camera is taken to be still.
    """

    def __init__(self, measures_motion: bool = True) -> None:
        self._measures_motion = measures_motion
        self._numbers = itertools.count()
        self._size = (0, 0)
        self._thumbnail: np.ndarray = np.empty((0, 0), np.uint8)

    def frame(self, image: np.ndarray, dt: float, targets: Iterable[Box] = ()) -> Frame:
        """Return the next frame. `targets` are what was not background in the last one."""
        before, size, number = self._size, (image.shape[1], image.shape[0]), next(self._numbers)
        if size != before:
            self._start(image, size)
            scale = np.divide(size, before if number else size)
            return Frame(image, number, dt, _STILL * scale[:, None], is_resized=number > 0)
        if not self._measures_motion:
            return Frame(image, number, dt, _STILL)
        later = thumbnail(image, self._step)
        # The earlier thumbnail stays, so that a slow pan adds up until it shows.
        changed = np.count_nonzero(cv2.absdiff(self._thumbnail, later) > CHANGE)
        if changed < STILL_SHARE * later.size:
            return Frame(image, number, dt, _STILL)
        motion, self._thumbnail = self._motion(self._thumbnail, later, targets), later
        return Frame(image, number, dt, _STILL if motion is None else motion, motion is None)

    def _start(self, image: np.ndarray, size: tuple[int, int]) -> None:
        self._size, self._step = size, max(math.sqrt(size[0] * size[1] / THUMBNAIL_PIXELS), 1.0)
        self._thumbnail = thumbnail(image, self._step)
        counts = [max(round(side / POINT_SPACING), 1) for side in self._thumbnail.shape[::-1]]
        axes = [(np.arange(count) + 0.5) * side / count
                for count, side in zip(counts, self._thumbnail.shape[::-1])]
        self._points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2).astype(np.float32)

    def _motion(self, earlier: np.ndarray, later: np.ndarray,
                targets: Iterable[Box]) -> np.ndarray | None:
        points = self._points
        for box in targets:
            points = _outside(points, *box.scaled(1 / self._step, 1 / self._step))
        if len(points) < MIN_INLIERS:
            return _STILL
        moved, is_found, errors = cv2.calcOpticalFlowPyrLK(earlier, later, points, None, **_FLOW)
        found = np.flatnonzero(is_found)
        if len(found) < MIN_INLIERS:
            return _STILL
        # In noise, a few points always agree by chance.
        matched = found[errors[found, 0] < MAX_ERROR * cv2.meanStdDev(later)[1][0, 0]]
        if len(matched) < MIN_INLIERS:
            return None
        points, moved = points[matched], moved[matched]
        motion, is_inlier = cv2.estimateAffinePartial2D(
            points, moved, ransacReprojThreshold=INLIER_DISTANCE, maxIters=40, refineIters=0)
        if (motion is None or np.count_nonzero(is_inlier) < max(MIN_INLIERS, len(found) / 4)
                or not 1 / MAX_ZOOM < math.hypot(motion[0, 0], motion[0, 1]) < MAX_ZOOM):
            return None
        return _fit_similarity(points, moved, is_inlier, self._step)


@kernel
def _outside(points: np.ndarray, x: float, y: float, width: float, height: float) -> np.ndarray:
    """Return the points whose windows lie mostly outside a box."""
    kept, count = np.empty_like(points), 0
    for at in range(len(points)):
        if (abs(points[at, 0] - x - width / 2) > width / 2 + WINDOW / 4
                or abs(points[at, 1] - y - height / 2) > height / 2 + WINDOW / 4):
            kept[count, 0], kept[count, 1] = points[at, 0], points[at, 1]
            count += 1
    return kept[:count]


@kernel
def _fit_similarity(points: np.ndarray, moved: np.ndarray, is_inlier: np.ndarray,
                    step: float) -> np.ndarray:
    """Fit the inliers by least squares, in the image's pixels. OpenCV's iterates, and is slow."""
    count, before, after, product, square = 0, 0j, 0j, 0j, 0.0
    for at in range(len(points)):
        if is_inlier[at, 0]:
            point = step * complex(points[at, 0] + 0.5, points[at, 1] + 0.5)
            image = step * complex(moved[at, 0] + 0.5, moved[at, 1] + 0.5)
            count, before, after = count + 1, before + point, after + image
            product, square = product + image * point.conjugate(), square + abs(point)**2
    turn = (product - after * before.conjugate() / count) / (square - abs(before)**2 / count)
    shift = (after - turn * before) / count
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
