"""The whole path from images and depth to state and position, with no ROS in it.

A message is any object with the fields of its ROS type. Everything runs on the caller's thread.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
import logging
import traceback
from typing import Any, NamedTuple

import numpy as np

from sparse_tracker_ros.media.encodings import ImageDecoder
from sparse_tracker_ros.result import Result, State
from sparse_tracker_ros.stream.health import Meter, Reading, Warnings
from sparse_tracker_ros.stream.history import Clock, ReceivedImage, seconds
from sparse_tracker_ros.stream.image_stream import BadImage, ImageStream
from sparse_tracker_ros.stream.listener import Listener
from sparse_tracker_ros.stream.live_tracker import IDLE, LiveTracker, NamedTracker, TrackedImage
from sparse_tracker_ros.stream.locator import Locator, Topics
from sparse_tracker_ros.stream.requests import Answer, Request, Selection, WaitingRequests
from sparse_tracker_ros.stream.settings import CurrentSettings

DISCOVERY_SECONDS = 1.5  # A camera that is already running is found within this time.
MAX_STAMP_OFFSET = 0.25  # Half of the age at which nav2_follower refuses a pose


class Host(NamedTuple):
    """What a pipeline needs from the program that runs it."""

    clock: Clock  # Steady time, for the timeouts
    stamp_clock: Clock  # The time that stamps should show
    logger: Any = logging.getLogger(__name__)
    topics: Topics = Topics()
    id_prefix: str = ''
    explain_silence: Callable[[], str] = lambda: 'start the camera'
    request_step: Callable[[], None] = lambda: None  # Called while the pipeline `is_behind`
    create_decoder: Callable[[], ImageDecoder] = ImageDecoder


class Status(NamedTuple):
    is_active: bool
    state: str
    tracker: str
    confidence: float
    reading: Reading
    pose_problem: str
    warnings: list[str]


class Preview(NamedTuple):
    image: ReceivedImage
    pixels: np.ndarray
    result: Result | None
    rate: float | None


class Pipeline:
    """Activate it and give it messages. Call `step` while `is_behind`, and `poll` regularly."""

    def __init__(self, tracker: NamedTracker, settings: CurrentSettings, listener: Listener,
                 host: Host) -> None:
        self._settings = settings
        self._listener = listener
        self._host = host
        self._warnings = Warnings(host.logger.warning, host.clock)
        self._meter = Meter(host.clock)
        self._images = ImageStream(host.create_decoder(), settings, host.clock)
        self._requests = WaitingRequests(self._images, host.clock)
        self._live = LiveTracker(tracker, self._images, settings, host.clock, self._on_fault)
        self._locator = Locator(host.topics, settings, host.clock)
        self._ids: Iterator[str] = (f'{host.id_prefix}{number}' for number in count(1))
        self._activated_at: float | None = None
        self._needs_choice = False
        self._state = ''
        self._frame_id: str | None = None
        self._announce_state()

    @property
    def is_active(self) -> bool:
        return self._activated_at is not None

    @property
    def is_behind(self) -> bool:
        return self._live.is_behind

    def activate(self) -> None:
        self._activated_at = self._host.clock()
        self._meter.restart()

    def deactivate(self) -> None:
        """Drop the target, and forget the camera."""
        self._activated_at = None
        self._stop('the node was deactivated')
        self._images.forget_camera()
        self._locator.forget_camera()

    def replace_tracker(self, tracker: NamedTracker) -> None:
        self._live.replace_tracker(tracker)

    # The target

    def choose(self, selection: Selection, reply: Callable[[Answer], None]) -> None:
        """Replace the target. The reply comes at once, or after a short wait for the image."""
        self._requests.add(Request(selection, True, reply))
        self._settle_requests()

    def offer(self, selection: Selection, on_refusal: Callable[[str], None]) -> None:
        """Start on a detector's box, but only while there is no target and no reset holds."""
        if self._live.latest is None:
            self._requests.add(Request(
                selection, False, lambda answer: None if answer.is_accepted else on_refusal(
                    answer.text)))
            self._settle_requests()

    def reset(self) -> None:
        """Drop the target and the waiting requests. Only a choice starts another."""
        self._needs_choice = True
        self._stop('a reset came while it waited for its image')
        self._listener.on_choice('')

    def _settle_requests(self) -> None:
        for request in self._requests.take_due():
            if request.is_choice or self._live.latest is None:
                try:
                    answer = Answer(True, self._start(request))
                except ValueError as error:
                    answer = Answer(False, str(error))
                request.reply(answer)

    def _start(self, request: Request) -> str:
        if not self.is_active:
            raise ValueError('the node is not active: activate it, or set autostart')
        if self._needs_choice and not request.is_choice:
            raise ValueError('after a reset, only a call of init starts a target')
        if not self._images:
            raise ValueError(f'no image yet on {self._silence()}')
        box = self._live.start(request.selection)
        self._locator.start()
        self._needs_choice = False
        target_id = next(self._ids)
        self._listener.on_target(target_id)
        if request.is_choice:
            self._listener.on_choice(target_id)
        self._announce_state()
        self._host.request_step()
        done = 'tracking x={:g}, y={:g}, width={:g}, height={:g}'.format(*box)
        if self._live.is_stalled:
            done += f', once images come again on {self._host.topics.image}'
        self._host.logger.info(f'New target {target_id}: {done}')
        return done

    def _stop(self, reason: str) -> None:
        self._requests.refuse_all(reason)
        self._live.stop()
        self._announce_state()

    def _announce_state(self) -> None:
        state = self._live.state
        if state == self._state:
            return
        self._state = state
        self._listener.on_state(state)
        if state == IDLE:
            self._listener.on_target('')
        if state != State.TRACKING:
            self._locator.suspend()
        self._host.logger.info(f'State: {state}')

    # An image's path

    def add_image(self, message: Any, number: int | None = None) -> None:
        """Track an image. `number` is its place in its publisher's sequence, if that is known."""
        stamp, now = seconds(message.header.stamp), self._host.stamp_clock()
        self._meter.count_input(stamp, number, now - stamp)
        try:
            self._images.receive(message, now)
        except BadImage as error:
            self._skip_image(error)
            return
        self.step()
        self._announce_state()
        self._settle_requests()
        self._announce_frame()

    def add_calibration(self, info: Any) -> None:
        self._locator.add_calibration(info)

    def add_depth(self, message: Any) -> None:
        try:
            self._locator.add_depth(message)
        except ValueError as error:
            self.warn(f'Skipping depth on {self._host.topics.depth}: {error}')
        self._locate()

    def step(self) -> None:
        """Track one waiting image: only one, so that new images are still taken in."""
        try:
            if self.is_behind and (tracked := self._live.step()):
                self._deliver(tracked)
        except BadImage as error:
            self._skip_image(error)
        if self.is_behind:
            self._host.request_step()

    def preview(self) -> Preview | None:
        """Return the newest image and its result, unless tracking has yet to reach it."""
        if self.is_behind or not self._images:
            return None
        image, latest = self._images[-1], self._live.latest
        try:
            pixels = self._images.pixels(image)
        except BadImage as error:
            self._skip_image(error)
            return None
        result = latest.result if latest and latest.image is image else None
        if result and self._live.is_stalled:
            result = replace(result, confidence=0.0, state=State.LOST)
        return Preview(image, pixels, result, self._images.rate)

    def _deliver(self, tracked: TrackedImage) -> None:
        image = tracked.image
        self._listener.on_result(tracked)
        self._meter.count_output(
            self._host.stamp_clock() - image.stamp, self._host.clock() - image.arrival)
        self._announce_state()
        if tracked.result.state == State.TRACKING:
            self._locator.add_box(tracked)
            self._locate()
            self._listener.on_seen(tracked, self._locator)

    def _locate(self) -> None:
        for fix in self._locator.locate():
            self._listener.on_fix(fix)
        if self._locator.problem and self._listener.wants_positions:
            self.warn(f'No pose: {self._locator.problem}')

    # Timeouts and health

    def poll(self) -> None:
        """Act on the time that has passed."""
        self._settle_requests()
        self._announce_state()
        self._locate()

    def warn(self, text: str) -> None:
        self._warnings.warn(text)

    def read_status(self) -> Status:
        """Return the health since the last call, and log what is wrong."""
        live, reading = self._live, self._meter.read()
        if (self._activated_at is not None and live.is_stalled
                and self._host.clock() - self._activated_at > DISCOVERY_SECONDS):
            self.warn(f'No images on {self._silence()}')
        if abs(reading.stamp_offset) > MAX_STAMP_OFFSET and not self._settings().restamp:
            tell = self.warn if self._listener.wants_positions else self._warnings.mention
            tell(f'Images are stamped {abs(reading.stamp_offset):.2f} s in the '
                 f'{"past" if reading.stamp_offset > 0 else "future"}, and so is each pose: set '
                 "restamp if the camera's stamps are wrong, or use_sim_time for a bag or a "
                 'simulator')
        confidence = live.latest.result.confidence if live.latest and not live.is_stalled else 0.0
        return Status(self.is_active, live.state, live.tracker_name, confidence, reading,
                      self._locator.problem, self._warnings.current())

    def _silence(self) -> str:
        cause = ('the camera is frozen: it repeats one picture under new stamps. Restart it'
                 if self._images.is_frozen else self._host.explain_silence())
        return f'{self._host.topics.image}: {cause}'

    def _skip_image(self, error: BadImage) -> None:
        self._meter.count_refusal()
        self.warn(f'Skipping an image on {self._host.topics.image}: {error}')

    def _on_fault(self, error: Exception) -> None:
        self._warnings.warn(
            f'The tracker failed on a good image, which is a bug to report: {error!r}',
            '\n' + ''.join(traceback.format_exception(error)))

    def _announce_frame(self) -> None:
        if not self._images or self._images[-1].frame_id == self._frame_id:
            return
        name = self._frame_id = self._images[-1].frame_id
        if not name or self._locator.has_body_frame(self._images[-1]):
            fault = f'are in {name!r}, which is no optical frame' if name else 'have no frame_id'
            self._host.logger.info(f'Images {fault}: set camera_frame for a marker and a pose')
        else:
            self._host.logger.info(f"Images are in the frame {name!r}: make that rviz's Fixed "
                                   'Frame to see the marker')
