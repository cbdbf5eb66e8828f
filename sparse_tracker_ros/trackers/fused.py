"""The default tracker: a dense search, then alignment."""

from dataclasses import dataclass

import numpy as np

from sparse_tracker_ros.trackers.method import Method
from sparse_tracker_ros.trackers.options import TrackerOptions


@dataclass(frozen=True)
class FusedOptions(TrackerOptions):
    """The options of `fused`."""


class Fused(Method):
    Options = FusedOptions

    def __init__(self, options: FusedOptions, image: np.ndarray, pose: np.ndarray,
                 rng: np.random.Generator, threads: int) -> None:
        pass

    def sight(self, recogniser, image, pose, steps, absence):
        return recogniser.find(image, pose, steps, absence)

    def learn(self, image: np.ndarray, pose: np.ndarray) -> None:
        pass
