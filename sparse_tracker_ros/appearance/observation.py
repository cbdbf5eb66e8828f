"""What a track expects of a frame, and what is then seen there."""

import math
from typing import Any, NamedTuple

import numpy as np

from sparse_tracker_ros.appearance.cues import Cues
from sparse_tracker_ros.appearance.memory import Look
from sparse_tracker_ros.appearance.view import View
from sparse_tracker_ros.appearance.warps import size_of
from sparse_tracker_ros.geometry import Point
from sparse_tracker_ros.tuning import Tuning


class Prediction(NamedTuple):
    """Where the motion model expects the target.

    Attributes:
        warp: The last box that was taken, carried on to this frame.
        centre: The filter's own estimate, which doubtful boxes have hardly moved.
        spread: The deviation of the target from that in x and in y, in target sizes.
        acceleration: How erratic the target has been, as in `Tuning.accelerations`.
        is_outside: Whether `centre` has left the image.
        absence: From 0, when the target has been in sight all along, to 1, when it has been away
            long enough to have changed.
    """

    warp: np.ndarray
    centre: Point
    spread: float
    acceleration: float
    is_outside: bool
    absence: float = 0.0

    def distance(self, warp: np.ndarray) -> float:
        """Return how far a candidate lies from the centre, in target sizes."""
        return math.dist(warp[:2].tolist(), self.centre) / size_of(self.warp)

    def trust(self, warp: np.ndarray, tuning: Tuning) -> float:
        """Return how far its place alone says that a candidate is the target, from 0 to 1."""
        if self.is_outside:
            return 0.0
        variance = (tuning.gate * self.spread)**2 + tuning.gate_floor**2
        return (math.exp(-self.distance(warp)**2 / (2 * variance))
                / (1 + (self.spread / tuning.vague_spread)**2))


class Observation(NamedTuple):
    """A candidate, the log odds that it looks like the target, and what learning it would need."""

    warp: np.ndarray
    odds: float
    first_odds: float  # By the first frame alone.
    is_blank: bool = False  # Nothing there tells one place from the next.
    cues: Cues | None = None
    look: Look | None = None
    view: View | None = None
    method_score: Any = None  # Whatever the method that found it needs in order to learn.
