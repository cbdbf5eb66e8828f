"""Runs a tracker on a live stream: which frame to work on next, and which state that leaves."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
import math
import time
from typing import Any, NamedTuple

import numpy as np

from sparse_tracker_ros.geometry import Box, checked_box, overlap
from sparse_tracker_ros.result import Result, State
from sparse_tracker_ros.stream.history import Frame, History
from sparse_tracker_ros.stream.settings import Settings
from sparse_tracker_ros.tracking.tracker import Tracker

IDLE = 'idle'
HISTORY_SECONDS = 2.0
HISTORY_BYTES = 400_000_000  # Holds 2 s of bgr8 at 1080p and 30 Hz, or at 720p and 60 Hz.
CATCH_UP_SECONDS = 0.35  # Leaves room, within half a second, for the last step.
STAMP_TOLERANCE = 0.1  # The frame that a box names may have been skipped; a neighbour will do.
SAME_TARGET_OVERLAP = 0.5
EDGE_PIXELS = 2.0


class Selection(NamedTuple):
    """A box, with the stamp and the size of the image it was drawn on; zeros mean the newest."""

    box: Box
    stamp: float = 0.0
    drawn_size: tuple[int, int] = (0, 0)


class NamedTracker(NamedTuple):
    name: str
    tracker: Tracker


@dataclass(frozen=True)
class Sighting:
    """The tracker's result on the newest frame."""

    frame: Frame
    result: Result
    shows_full_height: bool  # Neither this box nor the first was cut by the top or bottom edge.


class Follower:
    """Holds the target. Add frames to `history`, and call `step` while `is_behind`."""

    def __init__(self, tracker: NamedTracker, decode: Callable[[Any], np.ndarray],
                 settings: Settings) -> None:
        self.settings = settings
        self.history = History(HISTORY_SECONDS, HISTORY_BYTES)
        self.current = tracker
        self.wanted = tracker  # Any thread may set this; it takes over once it can see the target.
        self.result: Result | None = None
        self._decode = decode
        self._decoded: tuple[Frame, np.ndarray] | None = None
        self._reported_at = -math.inf

    @property
    def state(self) -> str:
        if self.result is None:
            return IDLE
        return str(State.LOST if self.is_stalled else self.result.state)

    @property
    def is_stalled(self) -> bool:
        """Say whether `image_timeout` has passed with no frame, not counting our own work."""
        arrival = self.history.frames[-1].arrival if self.history.frames else -math.inf
        return time.monotonic() - max(arrival, self._reported_at) > self.settings.image_timeout

    @property
    def is_behind(self) -> bool:
        return self.result is not None and bool(self.history.after(self._visited))

    def start(self, selection: Selection) -> Box:
        """Take a new target. A ValueError says why not, and leaves the current one alone."""
        began = time.monotonic()
        frame = self._frame_named(selection.stamp)
        box = checked_box(_box_in(frame, selection), *frame.size)
        self._init_wanted(frame, box)
        for held in self.history.frames:
            held.result = None
        self.result = frame.result = Result(box, box.corners, 1.0, State.TRACKING)
        self._visited = self._tracked = frame
        self._stepped_at = time.monotonic()
        self._catch_up_by = began + CATCH_UP_SECONDS
        self._searched = 0.0
        return box

    def stop(self) -> None:
        self.result = None

    def agrees_with(self, selection: Selection) -> bool:
        """Say whether the box is where the track had the target at that time."""
        seen = [frame for frame in self.history.frames if frame.result]
        if self.result is None or not seen:
            return False
        stamp = selection.stamp or seen[-1].stamp
        frame = min(seen, key=lambda frame: abs(frame.stamp - stamp))
        box = _box_in(frame, selection).clipped(*frame.size)
        if frame.result is None or frame.result.state == State.LOST:
            return False
        return float(overlap(box, frame.result.box.clipped(*frame.size))) >= SAME_TARGET_OVERLAP

    def step(self) -> Sighting | None:
        """Track one frame, and return the result unless it is too old to act on."""
        frame = self._next_frame()
        is_fresh = frame is self.history.frames[-1] and not self.is_stalled
        pixels = self.pixels(frame)
        self._visited = frame
        previous, self._tracked = self._tracked, frame
        result = frame.result = self.current.tracker.update(pixels, frame.seconds_since(previous))
        if not is_fresh:
            return None
        self.result = result
        if result.state == State.LOST:
            self._count_search(frame.arrival - previous.arrival)
        else:
            self._searched = 0.0
            if self.wanted is not self.current:
                with suppress(ValueError):  # Too little of the box is in view: try the next frame.
                    self._init_wanted(frame, result.box)
        self._reported_at = time.monotonic()
        return Sighting(frame, result, not (self._began_cut or _is_cut(result.box, frame)))

    def pixels(self, frame: Frame) -> np.ndarray:
        """Decode a frame, once. One that fails is dropped, as if it had never come."""
        if self._decoded is None or self._decoded[0] is not frame:
            try:
                self._decoded = frame, self._decode(frame.message)
            except ValueError:
                self.history.remove(frame)
                raise
        return self._decoded[1]

    def _init_wanted(self, frame: Frame, box: Box) -> None:
        wanted = self.wanted
        wanted.tracker.init(self.pixels(frame), box)
        self.current = wanted
        self._began_cut = _is_cut(box, frame)

    def _frame_named(self, stamp: float) -> Frame:
        frames = self.history.frames
        if not stamp:
            return frames[-1]
        frame = self.history.nearest(stamp)
        if stamp < frames[0].stamp:
            fault = f'is older than the {HISTORY_SECONDS:g} s history'
        elif abs(frame.stamp - stamp) > STAMP_TOLERANCE:
            fault = 'is newer than every image' if frame is frames[-1] else 'matches no image'
        else:
            return frame
        raise ValueError(
            f'the stamp {stamp:.3f} {fault}: the images held run from {frames[0].stamp:.3f} to '
            f"{frames[-1].stamp:.3f}. Copy a recent image's stamp, or send 0 for the newest")

    def _next_frame(self) -> Frame:
        """Return the newest frame or, when catching up, as small a stride as time allows."""
        waiting = self.history.after(self._visited)
        now = time.monotonic()
        step_cost, self._stepped_at = now - self._stepped_at, now
        if now + step_cost >= self._catch_up_by:
            return waiting[-1]
        stride = math.ceil(len(waiting) * step_cost / (self._catch_up_by - now))
        return waiting[max(stride, 1) - 1]

    def _count_search(self, elapsed: float) -> None:
        # A stalled camera is not a search, so tracking resumes however long a link was down.
        self._searched += min(elapsed, self.settings.image_timeout)
        if 0 < self.settings.lost_timeout <= self._searched:
            self.stop()


def _box_in(frame: Frame, selection: Selection) -> Box:
    if not any(selection.drawn_size):
        return selection.box
    if not all(selection.drawn_size):
        raise ValueError('the image size that the box was drawn at is {}x{}: give both its width '
                         'and its height, or neither'.format(*selection.drawn_size))
    return selection.box.scaled(*np.divide(frame.size, selection.drawn_size).tolist())


def _is_cut(box: Box, frame: Frame) -> bool:
    return box.y < EDGE_PIXELS or box.y + box.height > frame.size[1] - EDGE_PIXELS
