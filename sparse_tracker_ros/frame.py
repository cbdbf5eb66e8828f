"""A frame, and how what happens on it is paced in seconds."""

from dataclasses import dataclass
import math

import numpy as np

from sparse_tracker_ros.geometry import MAX_IMAGE_SIDE

DEFAULT_DT = 1 / 30
# One image shows only so much, however long the wait for it was.
MAX_EVIDENCE_SECONDS = 0.25


@dataclass(frozen=True, eq=False)
class Frame:
    """An image, with what is worked out once for all of its targets.

    Attributes:
        image: As `checked_image` returns it. It is the caller's again after the frame.
        number: Counted from 0.
        dt: Seconds since the frame before.
        camera_motion: The 2x3 affine map from the background's pixels in that frame to this one's.
        is_jolted: Whether the picture changed too much for that map to be found.
        is_resized: Whether that map is a change of resolution.
    """

    image: np.ndarray
    number: int
    dt: float
    camera_motion: np.ndarray
    is_jolted: bool = False
    is_resized: bool = False

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]

    @property
    def evidence_seconds(self) -> float:
        """The time that this frame counts for, in learning and in deciding."""
        return min(self.dt, MAX_EVIDENCE_SECONDS)


class Ticker:
    """Counts the periods that end on each frame, so that work keeps one pace at any frame rate."""

    def __init__(self, period: float, first: float | None = None) -> None:
        self._period = period
        self._wait = period if first is None else first

    def advance(self, seconds: float, period: float | None = None) -> int:
        """Return how many periods end nearer to this frame than to the next.

        A `period` stands in for the ticker's own from the next tick on.
        """
        period = period or self._period
        self._wait -= seconds
        # Short of half a frame, so that a period of whole frames is not left to rounding.
        ticks = max(math.ceil((0.45 * seconds - self._wait) / period), 0)
        self._wait += ticks * period
        return ticks


def blend_rate(seconds: float, time_constant: float, age: float = math.inf) -> float:
    """Return the weight of `seconds` of new data in a running mean that has had `age` of it."""
    return max(-math.expm1(-seconds / time_constant), seconds / (age + seconds + 1e-12))


def ramp(value: float, ends: tuple[float, float]) -> float:
    """Return 0 up to the first end, 1 from the second on, and a straight line between."""
    return min(max((value - ends[0]) / (ends[1] - ends[0]), 0.0), 1.0)


def checked_image(image: np.ndarray) -> np.ndarray:
    """Return the image as the kernels take it: contiguous, with 1 or 3 channels."""
    if not isinstance(image, np.ndarray):
        raise ValueError(f'the image must be a NumPy array, not {type(image).__name__}')
    if image.dtype != np.uint8:
        raise ValueError(f'the image must be uint8, not {image.dtype}: scale it to 0..255')
    if image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ValueError(f'the image must be grey, BGR or BGRA, not shaped {image.shape}')
    rows, columns = image.shape[:2]
    if not (1 <= rows <= MAX_IMAGE_SIDE and 1 <= columns <= MAX_IMAGE_SIDE):
        raise ValueError(
            f'the image must be 1 to {MAX_IMAGE_SIDE} pixels a side, not {columns}x{rows}')
    return np.ascontiguousarray(image[:, :, None] if image.ndim == 2 else image[:, :, :3])
