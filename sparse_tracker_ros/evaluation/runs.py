"""Run a tracker over frames and record what it says."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
import time
from typing import Any, Protocol

import numpy as np

from sparse_tracker_ros import Box, Result, State


class AnyTracker(Protocol):
    """What our trackers and the wrapped OpenCV ones have in common."""

    def init(self, image: np.ndarray, box: Box) -> Any:
        """Start on `box`."""

    def update(self, image: np.ndarray, dt: float | None = None) -> Result:
        """Follow the target into the next frame, which comes `dt` seconds later."""


@dataclass(frozen=True, eq=False)
class Run:
    """A tracker's answer for each frame. The first is the box that it was given.

    Attributes:
        boxes: Shape (frames, 4).
        confidences: From 0 to 1.
        lost: Whether the state was lost.
        seconds: The time inside `init` for the first frame and inside `update` for the rest.
    """

    boxes: np.ndarray
    confidences: np.ndarray
    lost: np.ndarray
    seconds: np.ndarray


def run_together(trackers: list[AnyTracker], frames: Iterable[np.ndarray],
                 first_box: Iterable[float], dt: float | None = None) -> list[Run]:
    """Give each frame to every tracker in turn, so that a busy moment slows them all alike."""
    box = Box(*map(float, first_box))
    rows: list[list[tuple[float, ...]]] = [[] for _ in trackers]
    for index, image in enumerate(frames):
        # Take turns to go first, which is when the frame is still in the cache.
        for turn in range(index, index + len(trackers)):
            which = turn % len(trackers)
            start = time.perf_counter()
            if index == 0:
                trackers[which].init(image, box)
                answer = (*box, 1.0, False)
            else:
                result = trackers[which].update(image, dt)
                answer = (*result.box, result.confidence, result.state == State.LOST)
            rows[which].append((*answer, time.perf_counter() - start))
    return [Run(table[:, :4], table[:, 4], table[:, 5] > 0, table[:, 6])
            for table in map(np.array, rows)]


def run_tracker(tracker: AnyTracker, frames: Iterable[np.ndarray],
                first_box: Iterable[float], dt: float | None = None) -> Run:
    """Start `tracker` on the first frame and update it with the rest."""
    return run_together([tracker], frames, first_box, dt)[0]
