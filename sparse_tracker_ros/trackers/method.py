"""What a tracking method must provide. `Tracker` adds validation, confidence and recovery."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from sparse_tracker_ros.trackers.options import TrackerOptions
from sparse_tracker_ros.trackers.recogniser import Recogniser, Sighting


class Method(ABC):
    """Follows one target from frame to frame. Images and poses are as in `kernels.warp`."""

    Options: ClassVar[type[TrackerOptions]]

    @abstractmethod
    def __init__(self, options: Any, image: np.ndarray, pose: np.ndarray,
                 rng: np.random.Generator, threads: int) -> None:
        """Learn the target from its first frame."""

    def sight(self, recogniser: Recogniser, image: np.ndarray, pose: np.ndarray,
              steps: float, absence: float) -> Sighting:
        return recogniser.judge(image, self.locate(image, pose, steps), None, absence)

    def locate(self, image: np.ndarray, pose: np.ndarray, steps: float) -> np.ndarray:
        """Return the best pose near `pose`, which is `steps` (1 or more) frames old.

        This learns nothing, and may be called more than once on a frame.
        """

    @abstractmethod
    def learn(self, image: np.ndarray, pose: np.ndarray) -> None:
        """Adapt to the pose that `locate` just returned. Not called while the target is lost."""
