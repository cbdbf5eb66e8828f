"""Turns sightings into positions in metres, or into the reason why there is none."""

from collections import deque
import math
from typing import Any, NamedTuple

import numpy as np

from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.media.encodings import decode_depth
from sparse_tracker_ros.spatial.lens import Lens, calibrated_lens, nominal_lens, same_shape
from sparse_tracker_ros.spatial.ranging import Ranger
from sparse_tracker_ros.stream.history import Frame, History
from sparse_tracker_ros.stream.live_tracker import Sighting
from sparse_tracker_ros.stream.settings import Settings

MAX_DEPTH_DELAY = 0.5
DEPTH_HISTORY_BYTES = 100_000_000
# Just over half a frame at 30 Hz, so that a depth camera with its own shutter is matched too.
MAX_STAMP_GAP = 0.02
# A depth image this close is used at once, without waiting to see whether the next is closer.
CLOSE_STAMP_GAP = 0.012


class Fix(NamedTuple):
    """The centre of the box in one frame, in metres in the optical frame."""

    frame: Frame
    position: np.ndarray


class Locator:
    """Give it sightings, depth and calibration as they come, and call `locate` after each."""

    def __init__(self, settings: Settings, info_topic: str, depth_topic: str) -> None:
        self.settings = settings
        self.problem = ''  # Why the latest sighting has no position
        self._info_topic = info_topic
        self._depth_topic = depth_topic
        self._depths = History(MAX_DEPTH_DELAY, DEPTH_HISTORY_BYTES)
        self._waiting: deque[Sighting] = deque(maxlen=100)
        self.forget_camera()
        self.start()

    def forget_camera(self) -> None:
        self.info: Any = None
        self._depths.clear()
        # Once depth has come, its silence is a fault, and no reason to fall back on height.
        self._has_depth_topic = False

    def start(self) -> None:
        """Forget the old target."""
        self._ranger = Ranger()
        self._ranged: Frame | None = None
        self.suspend()

    def suspend(self) -> None:
        """Drop the sightings that wait for depth: a pose now would say that all is well."""
        self._waiting.clear()
        self._fix: Fix | None = None
        self._first_unmatched: Frame | None = None
        self.problem = ''

    def add_sighting(self, sighting: Sighting) -> None:
        self._waiting.append(sighting)

    def add_depth(self, message: Any) -> None:
        """Keep a depth image, or raise ValueError saying what is wrong with it."""
        self._has_depth_topic = True
        height, width = decode_depth(message).samples.shape
        self._depths.add(Frame(message, (width, height)))

    def locate(self, now: float) -> list[Fix]:
        """Settle, in order, each sighting that need not wait for its depth any longer."""
        fixes = []
        while self._waiting and not self._should_wait(self._waiting[0].frame, now):
            sighting = self._waiting.popleft()
            try:
                if fix := self._measure(sighting, now):
                    self._fix, self.problem = fix, ''
                    fixes.append(fix)
            except ValueError as error:
                self.problem = str(error)
        return fixes

    def recent_depth(self, frame: Frame, max_age: float) -> float | None:
        """Return the last depth, unless it is too old, for outputs that never wait for theirs."""
        if self._fix is None or frame.seconds_since(self._fix.frame) > max_age:
            return None
        return float(self._fix.position[2])

    def drawing_lens(self, size: tuple[int, int]) -> Lens:
        try:
            return self._lens(size)
        except ValueError:
            return nominal_lens(size)

    def _lens(self, size: tuple[int, int]) -> Lens:
        if self.info is None:
            raise ValueError(f'there is no calibration on {self._info_topic}: calibrate the '
                             'camera, or remap camera_info')
        try:
            return calibrated_lens(self.info, size, self.settings.rectified)
        except ValueError as error:
            raise ValueError(f'the calibration on {self._info_topic} is no use: {error}') from None

    def _should_wait(self, frame: Frame, now: float) -> bool:
        return (self._has_depth_topic and now - frame.arrival <= MAX_DEPTH_DELAY
                and not self._depths.reaches(frame.stamp - CLOSE_STAMP_GAP))

    def _measure(self, sighting: Sighting, now: float) -> Fix | None:
        frame, box = sighting.frame, sighting.result.box
        lens = self._lens(frame.size)
        if not frame.message.header.frame_id:
            raise ValueError('the image has no frame_id: set camera_frame')
        top, bottom, left, right = lens.rays(_edge_midpoints(box)).tolist()
        height, width = bottom[1] - top[1], right[0] - left[0]
        if not all(1e-9 < side < 1e3 for side in (height, width)):
            raise ValueError('the box lies where the calibration does not hold')
        if not self._has_depth_topic:
            metres = self._depth_from_height(sighting, height)
        elif depth := self._matching_depth(frame, now):
            metres = self._depth_from_image(frame, box, depth, math.sqrt(height * width))
        else:
            return None
        return Fix(frame, lens.points([box.centre], metres)[0])

    def _depth_from_height(self, sighting: Sighting, angular_height: float) -> float:
        if not self.settings.target_height:
            raise ValueError(f'nothing gives a range: publish depth on {self._depth_topic}, '
                             'remap depth, or set target_height')
        if not sighting.shows_full_height:
            raise ValueError("the box is, or began, cut by the image's top or bottom edge, so "
                             'target_height gives no range')
        return self.settings.target_height / angular_height

    def _depth_from_image(self, frame: Frame, box: Box, depth: Frame,
                          angular_size: float) -> float:
        self._check_registered(depth, frame)
        box = box.scaled(depth.size[0] / frame.size[0], depth.size[1] / frame.size[1])
        elapsed = frame.seconds_since(self._ranged or frame)
        self._ranged = frame
        return self._ranger.measure(decode_depth(depth.message), box, angular_size, elapsed)

    def _matching_depth(self, frame: Frame, now: float) -> Frame | None:
        """Return a frame's depth, or None if it fell between two of a slower depth camera's."""
        if self._depths.frames and now - frame.arrival <= MAX_DEPTH_DELAY:
            depth = self._depths.nearest(frame.stamp)
            if (abs(depth.stamp - frame.stamp) <= MAX_STAMP_GAP
                    and frame.arrival - depth.arrival <= MAX_DEPTH_DELAY):
                self._first_unmatched = None
                return depth
        self._first_unmatched = self._first_unmatched or frame
        if now - self._first_unmatched.arrival <= MAX_DEPTH_DELAY:
            return None
        raise ValueError(
            f'the depth on {self._depth_topic} is stale: none stamped within '
            f'{MAX_STAMP_GAP * 1000:g} ms of the image came within {MAX_DEPTH_DELAY:g} s')

    def _check_registered(self, depth: Frame, frame: Frame) -> None:
        fault = f'the depth on {self._depth_topic} is not registered to the image'
        if not same_shape(depth.size, frame.size):
            raise ValueError(
                '{}: it is {}x{} and the image {}x{}'.format(fault, *depth.size, *frame.size))
        theirs, ours = depth.message.header.frame_id, frame.message.header.frame_id
        if theirs not in ('', ours) and not self.settings.camera_frame:
            raise ValueError(f"{fault}: its frame is {theirs!r} and the image's {ours!r}; if they "
                             'are the same camera, set camera_frame')


def _edge_midpoints(box: Box) -> list[tuple[float, float]]:
    """Return the middles of the top, bottom, left and right edges."""
    x, y = box.centre
    return [(x, box.y), (x, box.y + box.height), (box.x, y), (box.x + box.width, y)]
