"""Counts what comes in and goes out, and remembers what has gone wrong lately."""

from collections import deque
from collections.abc import Callable
import math
import re
from statistics import fmean, median
from typing import NamedTuple

from sparse_tracker_ros.stream.history import Clock

REPEAT_WARNING_SECONDS = 10.0
CURRENT_WARNING_SECONDS = 2.0


class Warnings:
    """Logs each kind of trouble at most once in ten seconds."""

    def __init__(self, log: Callable[[str], None], clock: Clock) -> None:
        self._log = log
        self._clock = clock
        self._logged_at: dict[str, float] = {}
        self._latest: dict[str, tuple[float, str]] = {}

    def warn(self, text: str, details: str = '') -> None:
        """Count the trouble as current. Only the log gets the details."""
        kind, now = _kind(text), self._clock()
        self._latest[kind] = now, text
        if now - self._logged_at.get(kind, -math.inf) >= REPEAT_WARNING_SECONDS:
            self._logged_at[kind] = now
            self._log(text + details)

    def mention(self, text: str) -> None:
        """Log, only once, a kind of trouble that does no harm at present."""
        if _kind(text) not in self._logged_at:
            self._logged_at[_kind(text)] = self._clock()
            self._log(text)

    def current(self) -> list[str]:
        since = self._clock() - CURRENT_WARNING_SECONDS
        return [text for at, text in self._latest.values() if at >= since]


def _kind(text: str) -> str:
    """Drop the numbers and quoted values, which vary within one kind of trouble."""
    return re.sub(r"-?\d[\d.e+-]*|(?<= )['\"].*['\"]", '', text)


class Reading(NamedTuple):
    """Rates in hertz and delays in seconds over one interval, and the images skipped so far."""

    input_rate: float
    output_rate: float
    skipped: int
    latency: float
    processing: float
    stamp_offset: float  # How long before their arrival the images were stamped


class Meter:
    """Measures the time between two calls of `read`."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._since = clock()
        self._sent = self._skipped = 0
        self._offsets: deque[float] = deque(maxlen=1000)
        self._delays: deque[tuple[float, float]] = deque(maxlen=10_000)
        self.restart()

    def restart(self) -> None:
        """Do not count what was sent while nobody listened."""
        self._last: tuple[float, int | None] | None = None
        self._stamp_gaps: deque[float] = deque(maxlen=30)

    def count_input(self, stamp: float, number: int | None, stamp_offset: float) -> None:
        """Count an image, and those that the middleware dropped since the one before."""
        missed = 0
        if self._last is not None:
            last_stamp, last_number = self._last
            if number is not None and last_number is not None:
                missed = max(number - last_number - 1, 0)
            elif stamp > last_stamp:
                self._stamp_gaps.append(stamp - last_stamp)
                missed = max(round((stamp - last_stamp) / median(self._stamp_gaps)) - 1, 0)
        self._last = stamp, number
        self._sent += 1 + missed
        self._skipped += missed
        self._offsets.append(stamp_offset)

    def count_refusal(self) -> None:
        self._skipped += 1

    def count_output(self, latency: float, processing: float) -> None:
        self._delays.append((latency, processing))

    def read(self) -> Reading:
        """Return the figures, and begin the next interval."""
        now = self._clock()
        span = now - self._since or math.inf
        latency, processing = map(fmean, zip(*self._delays or [(0.0, 0.0)]))
        reading = Reading(self._sent / span, len(self._delays) / span, self._skipped,
                          latency, processing, median(self._offsets or [0.0]))
        self._since, self._sent = now, 0
        self._delays.clear()
        self._offsets.clear()
        return reading
