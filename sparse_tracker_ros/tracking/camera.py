"""Makes frames of images, with the motion of the background between them."""

from collections.abc import Iterable
import itertools
import math

import cv2
import numpy as np

from sparse_tracker_ros.frame import Frame
from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.kernels.warp import thumbnail

THUMBNAIL_PIXELS = 144 * 108
POINT_SPACING = 18  # This and the lengths below are in the thumbnail's pixels.
WINDOW = 8
INLIER_DISTANCE = 0.4
MIN_INLIERS = 5
MAX_ZOOM = 1.25
_FLOW = {'winSize': (WINDOW, WINDOW), 'maxLevel': 3, 'minEigThreshold': 1e-3,
         'criteria': (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.03)}
_STILL = np.eye(2, 3)


class Camera:
    """One stream of images.

    The motion is the similarity that most points of a grid agree on, by Lucas-Kanade flow between
    thumbnails. Where too few agree, the camera is taken to be still.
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
        earlier, self._thumbnail = self._thumbnail, thumbnail(image, self._step)
        return Frame(image, number, dt, self._motion(earlier, self._thumbnail, targets))

    def _start(self, image: np.ndarray, size: tuple[int, int]) -> None:
        self._size, self._step = size, max(math.sqrt(size[0] * size[1] / THUMBNAIL_PIXELS), 1.0)
        self._thumbnail = thumbnail(image, self._step)
        counts = [max(round(side / POINT_SPACING), 1) for side in self._thumbnail.shape[::-1]]
        axes = [(np.arange(count) + 0.5) * side / count
                for count, side in zip(counts, self._thumbnail.shape[::-1])]
        self._points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2).astype(np.float32)
        self._pixels = self._points * self._step

    def _motion(self, earlier: np.ndarray, later: np.ndarray,
                targets: Iterable[Box]) -> np.ndarray:
        is_free = np.ones(len(self._points), bool)
        for box in targets:
            reach = np.multiply(box[2:], 0.5) + WINDOW / 4 * self._step
            is_free &= (np.abs(self._pixels - box.centre) > reach).any(1)
        points = self._points[is_free]
        if len(points) < MIN_INLIERS:
            return _STILL
        moved, is_found, _ = cv2.calcOpticalFlowPyrLK(earlier, later, points, None, **_FLOW)
        is_found = is_found[:, 0] > 0
        if is_found.sum() < MIN_INLIERS:
            return _STILL
        motion, inliers = cv2.estimateAffinePartial2D(
            points[is_found], moved[is_found], ransacReprojThreshold=INLIER_DISTANCE,
            maxIters=40, refineIters=1)
        if (motion is None or inliers.sum() < max(MIN_INLIERS, len(inliers) / 4)
                or not 1 / MAX_ZOOM < math.hypot(*motion[0, :2]) < MAX_ZOOM):
            return _STILL
        motion[:, 2] *= self._step
        return motion
