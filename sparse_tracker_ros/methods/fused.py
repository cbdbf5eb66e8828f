"""The default tracker: a dense search proposes, and the sparse model judges."""

import numpy as np

from sparse_tracker_ros.appearance.model import AppearanceModel
from sparse_tracker_ros.appearance.observation import Observation, Prediction
from sparse_tracker_ros.frame import Frame
from sparse_tracker_ros.methods.method import Method
from sparse_tracker_ros.options import RunOptions, TrackerOptions
from sparse_tracker_ros.tuning import Tuning


class Fused(Method):
    """Tracks with the shared appearance model, and has none of its own."""

    def __init__(self, frame: Frame, warp: np.ndarray, options: TrackerOptions, tuning: Tuning,
                 run: RunOptions) -> None:
        self._peaks = tuning.peaks

    def observe(self, frame: Frame, prediction: Prediction,
                appearance: AppearanceModel) -> list[Observation]:
        return appearance.find(frame, prediction, self._peaks)

    def learn(self, frame: Frame, observation: Observation) -> None:
        """The track teaches the shared model itself."""
