"""The recent messages of one image topic, kept undecoded and looked up by stamp."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

MAX_IMAGES = 2000
SAME_STAMP_SECONDS = 2e-6

Clock = Callable[[], float]  # Returns the time in seconds


def seconds(stamp: Any) -> float:
    """Return a ROS stamp in seconds, to better than a microsecond."""
    return stamp.sec + stamp.nanosec / 1e9


@dataclass(frozen=True, eq=False)
class ReceivedImage:
    """One colour or depth message, which nothing changes."""

    message: Any
    size: tuple[int, int]
    stamp: float  # The camera's own
    arrival: float  # By the steady clock
    frame_id: str = ''  # The frame that outputs carry
    new_stamp: float | None = None  # The stamp that outputs carry, if not the camera's

    def seconds_since(self, earlier: 'ReceivedImage') -> float:
        """Go by the stamps, or by arrival where they stand still or jump back."""
        if self.stamp > earlier.stamp:
            return self.stamp - earlier.stamp
        return max(self.arrival - earlier.arrival, 0.0)


class History:
    """Images with rising stamps, oldest first, within a span of seconds and a byte cap."""

    def __init__(self, span: float, max_bytes: int) -> None:
        self._images: deque[ReceivedImage] = deque()
        self._span = span
        self._max_bytes = max_bytes
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._images)

    def __getitem__(self, index: int) -> ReceivedImage:
        return self._images[index]

    @property
    def rate(self) -> float | None:
        """Images a second, as they came in; None until two have."""
        span = self[-1].arrival - self[0].arrival if self else 0.0
        return (len(self) - 1) / span if span > 0 else None

    def add(self, image: ReceivedImage) -> None:
        # After a bag loops, one stamp would name two images.
        if self and image.stamp <= self[-1].stamp:
            self.clear()
        self._images.append(image)
        self._bytes += len(image.message.data)
        while len(self) > 1 and (image.stamp - self[1].stamp >= self._span
                                 or self._bytes > self._max_bytes or len(self) > MAX_IMAGES):
            self.remove(self[0])

    def remove(self, image: ReceivedImage) -> None:
        self._images.remove(image)
        self._bytes -= len(image.message.data)

    def clear(self) -> None:
        self._images.clear()
        self._bytes = 0

    def reaches(self, stamp: float) -> bool:
        """Say whether an image with this stamp, or a later one, has come."""
        return bool(self) and self[-1].stamp >= stamp

    def nearest(self, stamp: float) -> ReceivedImage:
        return min(self._images, key=lambda image: abs(image.stamp - stamp))

    def camera_stamp(self, stamp: float) -> float:
        """Return the camera's stamp for one that may have been copied from a restamped output."""
        if any(image.stamp == stamp for image in self._images):
            return stamp
        return next((image.stamp for image in self._images if image.new_stamp
                     and abs(image.new_stamp - stamp) < SAME_STAMP_SECONDS), stamp)

    def after(self, image: ReceivedImage) -> list[ReceivedImage]:
        """Return the images that came after this one, which need not be held any more."""
        later = []
        for held in reversed(self._images):
            if held is image:
                break
            later.append(held)
        return later[::-1]
