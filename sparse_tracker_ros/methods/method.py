"""What a tracking method must provide. A `Track` adds motion, confidence and re-detection."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from sparse_tracker_ros.appearance.model import AppearanceModel
from sparse_tracker_ros.appearance.observation import Observation, Prediction
from sparse_tracker_ros.frame import Frame
from sparse_tracker_ros.options import RunOptions, TrackerOptions
from sparse_tracker_ros.tuning import Tuning


class Method(ABC):
    """Finds one target near a prediction. Warps are as in `kernels.warp`."""

    Options: ClassVar[type[TrackerOptions]] = TrackerOptions
    TUNING: ClassVar[Tuning] = Tuning()

    @abstractmethod
    def __init__(self, frame: Frame, warp: np.ndarray, options: Any, tuning: Any,
                 run: RunOptions) -> None:
        """Learn the target from its first frame."""

    @abstractmethod
    def observe(self, frame: Frame, prediction: Prediction,
                appearance: AppearanceModel) -> list[Observation]:
        """Return one candidate or more, judged by `appearance`, and change nothing."""

    @abstractmethod
    def learn(self, frame: Frame, observation: Observation) -> None:
        """Adapt to the candidate that was taken. Not called while the target is in doubt."""
