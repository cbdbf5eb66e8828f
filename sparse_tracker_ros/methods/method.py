"""What a tracking method must provide. `Tracker` adds validation, confidence and recovery."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from sparse_tracker_ros.appearance.model import Recogniser, Sighting
from sparse_tracker_ros.options import TrackerOptions


class Method(ABC):
    """Follows one target from frame to frame. Images and poses are as in `kernels.warp`."""

    Options: ClassVar[type[TrackerOptions]]

    @abstractmethod
    def __init__(self, options: Any, image: np.ndarray, pose: np.ndarray,
                 rng: np.random.Generator, threads: int) -> None:
        """Learn the target from its first frame."""

    @abstractmethod
    def sight(self, recogniser: Recogniser, image: np.ndarray, pose: np.ndarray,
              steps: float) -> Sighting:
        """Return the best sighting near `pose`, which is `steps` (1 or more) frames old."""

    @abstractmethod
    def learn(self, image: np.ndarray, pose: np.ndarray) -> None:
        """Adapt to the pose that was just sighted. Not called while the target is in doubt."""


class PoseMethod(Method):
    """A method that finds the pose with models of its own, and leaves judging it to others."""

    @abstractmethod
    def locate(self, image: np.ndarray, pose: np.ndarray, steps: float) -> np.ndarray:
        """Return the best pose near `pose`, and learn nothing."""

    def sight(self, recogniser: Recogniser, image: np.ndarray, pose: np.ndarray,
              steps: float) -> Sighting:
        return recogniser.judge(image, self.locate(image, pose, steps))
