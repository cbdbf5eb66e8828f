"""What a tracker says about one frame."""

from dataclasses import dataclass
from enum import Enum

from sparse_tracker_ros.geometry import Box, Corners


class State(str, Enum):
    """Whether the box can be trusted. Equals, and prints as, its value."""

    TRACKING = 'tracking'
    LOST = 'lost'

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Result:
    """The target in one frame. While lost, `box` and `corners` are only the best guess."""

    box: Box
    corners: Corners
    confidence: float
    state: State
