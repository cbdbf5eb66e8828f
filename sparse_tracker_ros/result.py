"""What a tracker says about one frame."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from sparse_tracker_ros.geometry import Box, Corners, Point


class State(str, Enum):
    """Whether the box can be trusted. Equals, and prints as, its value."""

    TRACKING = 'tracking'
    LOST = 'lost'

    def __str__(self) -> str:
        return self.value


class Search(NamedTuple):
    """Why a frame is lost: where the target should be, the best candidate, and what it lacks."""

    predicted: Box
    candidate: Box | None
    reason: str


@dataclass(frozen=True)
class Result:
    """The target in one frame. While lost, `box`, `corners` and `velocity` are only guesses."""

    box: Box
    corners: Corners
    confidence: float
    state: State
    velocity: Point = (0.0, 0.0)  # Of the box's centre, in pixels a second.
    search: Search | None = None
