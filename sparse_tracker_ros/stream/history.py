"""The recent messages of one image topic, kept undecoded and looked up by stamp."""

from collections import deque
from dataclasses import dataclass, field
import time
from typing import Any

from sparse_tracker_ros.result import Result

MAX_FRAMES = 2000


def seconds(stamp: Any) -> float:
    """Return a ROS stamp in seconds, to better than a microsecond."""
    return stamp.sec + stamp.nanosec / 1e9


@dataclass(eq=False)
class Frame:
    """One image message. `result` is what the current track made of it, if anything."""

    message: Any
    size: tuple[int, int]
    arrival: float = field(default_factory=time.monotonic)
    result: Result | None = None

    def __post_init__(self) -> None:
        self.stamp = seconds(self.message.header.stamp)

    def seconds_since(self, earlier: 'Frame') -> float:
        """Go by the stamps, or by arrival where they stand still or jump back."""
        if self.stamp > earlier.stamp:
            return self.stamp - earlier.stamp
        return max(self.arrival - earlier.arrival, 0.0)


class History:
    """Frames with rising stamps, oldest first, within a span of seconds and a byte cap."""

    def __init__(self, span: float, max_bytes: int) -> None:
        self.frames: deque[Frame] = deque()
        self._span = span
        self._max_bytes = max_bytes
        self._bytes = 0

    @property
    def rate(self) -> float | None:
        """Frames a second, as they came in; None until two have."""
        span = self.frames[-1].arrival - self.frames[0].arrival if self.frames else 0.0
        return (len(self.frames) - 1) / span if span > 0 else None

    def add(self, frame: Frame) -> None:
        # After a bag loops, one stamp would name two frames.
        if self.frames and frame.stamp <= self.frames[-1].stamp:
            self.clear()
        self.frames.append(frame)
        self._bytes += len(frame.message.data)
        while len(self.frames) > 1 and (
                frame.stamp - self.frames[1].stamp >= self._span
                or self._bytes > self._max_bytes or len(self.frames) > MAX_FRAMES):
            self.remove(self.frames[0])

    def remove(self, frame: Frame) -> None:
        self.frames.remove(frame)
        self._bytes -= len(frame.message.data)

    def clear(self) -> None:
        self.frames.clear()
        self._bytes = 0

    def reaches(self, stamp: float) -> bool:
        """Say whether a frame with this stamp, or a later one, has come."""
        return bool(self.frames) and self.frames[-1].stamp >= stamp

    def nearest(self, stamp: float) -> Frame:
        return min(self.frames, key=lambda frame: abs(frame.stamp - stamp))

    def after(self, frame: Frame) -> list[Frame]:
        """Return the frames that came after this one, which need not be held any more."""
        later = []
        for held in reversed(self.frames):
            if held is frame:
                break
            later.append(held)
        return later[::-1]
