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


class Recorder:
    """Gives each frame to every tracker in turn, so that a busy moment slows them all alike."""

    def __init__(self, trackers: list[AnyTracker], first_box: Iterable[float],
                 dt: float | None = None) -> None:
        self._trackers, self._box, self._dt = trackers, Box(*map(float, first_box)), dt
        self._rows: list[list[tuple[float, ...]]] = [[] for _ in trackers]

    def show(self, image: np.ndarray) -> None:
        """Start the trackers on the first image, and update them with each later one."""
        index = len(self._rows[0])
        # Take turns to go first, which is when the frame is still in the cache.
        for turn in range(index, index + len(self._trackers)):
            which = turn % len(self._trackers)
            start = time.perf_counter()
            if index == 0:
                self._trackers[which].init(image, self._box)
                answer = (*self._box, 1.0, False)
            else:
                result = self._trackers[which].update(image, self._dt)
                answer = (*result.box, result.confidence, result.state == State.LOST)
            self._rows[which].append((*answer, time.perf_counter() - start))

    def runs(self) -> list[Run]:
        """Return what each tracker has said."""
        return [Run(table[:, :4], table[:, 4], table[:, 5] > 0, table[:, 6])
                for table in map(np.array, self._rows)]


def run_together(trackers: list[AnyTracker], frames: Iterable[np.ndarray],
                 first_box: Iterable[float], dt: float | None = None) -> list[Run]:
    """Run several trackers over the same frames, which are `dt` seconds apart."""
    recorder = Recorder(trackers, first_box, dt)
    for image in frames:
        recorder.show(image)
    return recorder.runs()


def run_tracker(tracker: AnyTracker, frames: Iterable[np.ndarray],
                first_box: Iterable[float], dt: float | None = None) -> Run:
    """Start `tracker` on the first frame and update it with the rest."""
    return run_together([tracker], frames, first_box, dt)[0]
