"""The default tracker: a dense search, then alignment."""

from dataclasses import dataclass

import numpy as np

from sparse_tracker_ros.models.aligner import Aligner
from sparse_tracker_ros.models.detector import Detector
from sparse_tracker_ros.trackers.method import Method
from sparse_tracker_ros.trackers.options import TrackerOptions


@dataclass(frozen=True)
class FusedOptions(TrackerOptions):
    """The options of `fused`."""


class Fused(Method):
    Options = FusedOptions

    def __init__(self, options: FusedOptions, image: np.ndarray, pose: np.ndarray,
                 rng: np.random.Generator, threads: int) -> None:
        self._detector, self._aligner = Detector(image, pose), Aligner(image, pose)
        self._frames = 0

    def locate(self, image: np.ndarray, pose: np.ndarray, steps: float) -> np.ndarray:
        self._view = self._detector.view(image, pose)
        return self._aligner.align(image, self._detector.peaks(self._view, steps)[0].pose)

    def learn(self, image: np.ndarray, pose: np.ndarray) -> None:
        self._frames += 1
        if self._frames % 2:
            self._detector.learn(self._view, pose, 0.03)
        else:
            self._aligner.learn(image, pose, 0.05)
