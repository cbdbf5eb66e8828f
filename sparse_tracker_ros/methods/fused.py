"""The default tracker: a dense search proposes, and the sparse model judges."""

import math

import numpy as np

from sparse_tracker_ros.appearance.model import Recogniser, Sighting
from sparse_tracker_ros.appearance.poses import size_of
from sparse_tracker_ros.kernels.warp import padded
from sparse_tracker_ros.methods.method import Method
from sparse_tracker_ros.options import TrackerOptions

PEAKS = 3
# Alignment trusts each frame only in part, so without a prediction the box lags a target that
# walks toward the camera.
ZOOM_RATE = 0.15
ZOOM_MOMENTUM = 0.7


class Fused(Method):
    """Tracks with the recogniser's own models, which learn alongside every method."""

    Options = TrackerOptions

    def __init__(self, options: TrackerOptions, image: np.ndarray, pose: np.ndarray,
                 rng: np.random.Generator, threads: int) -> None:
        self._zoom = 0.0
        self._start, self._steps = pose, 1.0

    def sight(self, recogniser: Recogniser, image: np.ndarray, pose: np.ndarray,
              steps: float) -> Sighting:
        self._start, self._steps = pose, steps
        predicted = padded(pose, math.exp(ZOOM_MOMENTUM * self._zoom * steps))
        # Fading here, and not in `learn`, brings the zoom to rest while the target is in doubt.
        self._zoom *= 1 - ZOOM_RATE
        return recogniser.find(image, predicted, steps, PEAKS)

    def learn(self, image: np.ndarray, pose: np.ndarray) -> None:
        self._zoom += ZOOM_RATE * math.log(size_of(pose) / size_of(self._start)) / self._steps
