"""Runs a tracker on a live stream: which image to work on next, and which state that leaves."""

from collections.abc import Callable
from dataclasses import dataclass, replace
import math
from typing import NamedTuple

from sparse_tracker_ros.geometry import Box, checked_box
from sparse_tracker_ros.result import Result, State
from sparse_tracker_ros.stream.history import Clock, ReceivedImage
from sparse_tracker_ros.stream.image_stream import ImageStream
from sparse_tracker_ros.stream.requests import Selection
from sparse_tracker_ros.stream.settings import CurrentSettings
from sparse_tracker_ros.tracking.tracker import Tracker

IDLE = 'idle'
CATCH_UP_SECONDS = 0.35  # Leaves room, within half a second, for the last step.
EDGE_PIXELS = 2.0


class NamedTracker(NamedTuple):
    name: str
    tracker: Tracker


@dataclass(frozen=True)
class TrackedImage:
    """An image, with what the tracker made of it."""

    image: ReceivedImage
    result: Result
    shows_full_height: bool  # Neither this box nor the first was cut by the top or bottom edge.


class LiveTracker:
    """Holds the target. Call `step` while `is_behind`. `on_fault` hears of a tracker's errors."""

    def __init__(self, tracker: NamedTracker, images: ImageStream, settings: CurrentSettings,
                 clock: Clock, on_fault: Callable[[Exception], None]) -> None:
        self._running = self._wanted = tracker
        self._images = images
        self._settings = settings
        self._clock = clock
        self._on_fault = on_fault
        self._latest: TrackedImage | None = None
        self._reported_at = -math.inf

    @property
    def latest(self) -> TrackedImage | None:
        """The last result that was fit to act on; None while there is no target."""
        return self._latest

    @property
    def tracker_name(self) -> str:
        return (self._running if self._latest else self._wanted).name

    @property
    def state(self) -> str:
        if self._latest is None:
            return IDLE
        return str(State.LOST if self.is_stalled else self._latest.result.state)

    @property
    def is_stalled(self) -> bool:
        """Say whether `image_timeout` has passed with no new picture, not counting our work."""
        silence = self._clock() - max(self._images.last_arrival, self._reported_at)
        return self._images.is_frozen or silence > self._settings().image_timeout

    @property
    def is_behind(self) -> bool:
        return self._latest is not None and bool(self._images.after(self._visited))

    def replace_tracker(self, tracker: NamedTracker) -> None:
        """Let another tracker take over, on the next image that shows the target."""
        self._wanted = tracker

    def start(self, selection: Selection) -> Box:
        """Take a new target. A ValueError says why not, and leaves the current one alone."""
        began = self._clock()
        image = self._images.named(selection.stamp)
        box = checked_box(selection.box_at(image.size), *image.size)
        if not self._init_wanted(image, box):
            raise ValueError(f'the tracker {self._wanted.name} failed on this box: see the log')
        self._latest = self._tracked(image, Result(box, box.corners, 1.0, State.TRACKING))
        self._visited = image
        self._stepped_at = self._clock()
        self._catch_up_by = began + CATCH_UP_SECONDS
        self._searched = 0.0
        return box

    def stop(self) -> None:
        self._latest = None

    def step(self) -> TrackedImage | None:
        """Track one image, and return the result unless it is too old to act on."""
        assert self._latest is not None
        image = self._next_image()
        is_fresh = image is self._images[-1] and not self.is_stalled
        pixels = self._images.pixels(image)
        previous, self._visited = self._visited, image
        try:
            result = self._running.tracker.update(pixels, image.seconds_since(previous))
        except Exception as error:  # The robot must stop, and the target is kept.
            self._on_fault(error)
            result = replace(self._latest.result, confidence=0.0, state=State.LOST, search=None)
        if not is_fresh:
            return None
        tracked = self._latest = self._tracked(image, result)
        if result.state == State.LOST:
            self._count_search(image.arrival - previous.arrival)
        else:
            self._searched = 0.0
            if self._wanted is not self._running:
                self._hand_over(image, result.box)
        self._reported_at = self._clock()
        return tracked

    def _tracked(self, image: ReceivedImage, result: Result) -> TrackedImage:
        return TrackedImage(image, result, not (self._began_cut or _is_cut(result.box, image)))

    def _hand_over(self, image: ReceivedImage, box: Box) -> None:
        try:
            checked_box(box, *image.size)
        except ValueError:  # Too little of the box is in view: try the next image.
            return
        self._init_wanted(image, box)

    def _init_wanted(self, image: ReceivedImage, box: Box) -> bool:
        pixels = self._images.pixels(image)
        try:
            self._wanted.tracker.init(pixels, box)
        except Exception as error:
            self._on_fault(error)
            return False
        self._running = self._wanted
        self._began_cut = _is_cut(box, image)
        return True

    def _next_image(self) -> ReceivedImage:
        """Return the newest image or, when catching up, as small a stride as time allows."""
        waiting = self._images.after(self._visited)
        now = self._clock()
        step_cost, self._stepped_at = now - self._stepped_at, now
        if now + step_cost >= self._catch_up_by:
            return waiting[-1]
        stride = math.ceil(len(waiting) * step_cost / (self._catch_up_by - now))
        return waiting[max(stride, 1) - 1]

    def _count_search(self, elapsed: float) -> None:
        # A stalled camera is not a search, so tracking resumes however long a link was down.
        settings = self._settings()
        self._searched += min(elapsed, settings.image_timeout)
        if 0 < settings.lost_timeout <= self._searched:
            self.stop()


def _is_cut(box: Box, image: ReceivedImage) -> bool:
    return box.y < EDGE_PIXELS or box.y + box.height > image.size[1] - EDGE_PIXELS
