"""Counts what comes in and goes out, and remembers what has gone wrong lately."""

from collections import deque
from collections.abc import Callable
import re
from statistics import fmean, median
import time

REPEAT_WARNING_SECONDS = 10.0
CURRENT_WARNING_SECONDS = 2.0


class Warnings:
    """Logs each kind of trouble at most once in ten seconds."""

    def __init__(self, log: Callable[[str], None]) -> None:
        self._log = log
        self._logged_at: dict[str, float] = {}
        self._latest: dict[str, tuple[float, str]] = {}

    def warn(self, text: str) -> None:
        # Numbers and quoted values vary within one kind of trouble.
        kind, now = re.sub(r"-?\d[\d.e+-]*|(?<= )['\"].*['\"]", '', text), time.monotonic()
        self._latest[kind] = now, text
        if kind not in self._logged_at or now - self._logged_at[kind] >= REPEAT_WARNING_SECONDS:
            self._logged_at[kind] = now
            self._log(text)

    def current(self) -> list[str]:
        since = time.monotonic() - CURRENT_WARNING_SECONDS
        return [text for at, text in self._latest.values() if at >= since]


class Meter:
    """Rates and delays over the time between two calls of `read`."""

    def __init__(self) -> None:
        self.input_rate = self.output_rate = self.latency = self.processing = 0.0
        self.skipped = 0
        self._since = time.monotonic()
        self._sent = 0
        self._delays: list[tuple[float, float]] = []
        self.restart()

    def restart(self) -> None:
        """Do not count what was sent while nobody listened."""
        self._last: tuple[float, int | None] | None = None
        self._stamp_gaps: deque[float] = deque(maxlen=30)

    def count_input(self, stamp: float, number: int | None) -> None:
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
        self.skipped += missed

    def count_output(self, latency: float, processing: float) -> None:
        self._delays.append((latency, processing))

    def read(self) -> None:
        """Update the public figures, and begin the next interval."""
        now = time.monotonic()
        self.input_rate = self._sent / (now - self._since)
        self.output_rate = len(self._delays) / (now - self._since)
        self.latency, self.processing = map(fmean, zip(*self._delays or [(0.0, 0.0)]))
        self._since, self._sent, self._delays = now, 0, []
