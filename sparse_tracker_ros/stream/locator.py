"""Turns boxes into positions in metres, or into the reason why there is none."""

from collections import deque
import math
from typing import Any, NamedTuple

import numpy as np

from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.spatial.frame_ids import is_another_frame, is_plainly_not_optical
from sparse_tracker_ros.spatial.lens import Lens, calibrated_lens, nominal_lens, same_shape
from sparse_tracker_ros.spatial.ranging import DEPTH_NOISE, Ranger
from sparse_tracker_ros.stream.depth_stream import DepthStream
from sparse_tracker_ros.stream.history import Clock, ReceivedImage
from sparse_tracker_ros.stream.live_tracker import TrackedImage
from sparse_tracker_ros.stream.settings import CurrentSettings

# Standard deviations: of a range from `target_height`, and of a box's centre as a share of it
HEIGHT_RANGE_NOISE = 0.2
CENTRE_NOISE = 0.1
# A person's box gives a range of 0.7 to 1.4 times the truth; more than this is a contradiction.
MAX_HEIGHT_RATIO = 1.7
# Outputs that go out with the box use the last range, up to this old.
OUTLINE_RANGE_SECONDS = 1.0
ESTIMATE_RANGE_SECONDS = 0.17
UNRANGED_OUTLINE_DEPTH = 1.0


class Topics(NamedTuple):
    """The inputs' names, for messages."""

    image: str = 'image'
    camera_info: str = 'camera_info'
    depth: str = 'depth'


class Fix(NamedTuple):
    """The centre of the box in one image, in metres in the optical frame."""

    image: ReceivedImage
    position: np.ndarray
    size: tuple[float, float]  # The box's width and height, in metres
    range_noise: float  # As a share of the range

    @property
    def covariance(self) -> np.ndarray:
        along_ray = self.range_noise**2 * np.outer(self.position, self.position)
        return along_ray + np.diag(np.square([*self.size, 0.0])) * CENTRE_NOISE**2


class Locator:
    """Give it boxes, depth and calibration as they come, and call `locate` after each."""

    def __init__(self, topics: Topics, settings: CurrentSettings, clock: Clock) -> None:
        self._topics = topics
        self._settings = settings
        self._clock = clock
        self._waiting: deque[TrackedImage] = deque(maxlen=100)
        self.forget_camera()
        self.start()

    @property
    def problem(self) -> str:
        """Why the latest box has no position."""
        return self._problem

    def forget_camera(self) -> None:
        self._info: Any = None
        self._depths = DepthStream(self._topics.depth, self._settings, self._clock)

    def start(self) -> None:
        """Forget the old target."""
        self._ranger = Ranger()
        self._ranged: ReceivedImage | None = None
        self.suspend()

    def suspend(self) -> None:
        """Drop the boxes that wait for depth: a pose now would say that all is well."""
        self._waiting.clear()
        self._depths.restart_matching()
        self._fix: Fix | None = None
        self._problem = ''

    def add_box(self, tracked: TrackedImage) -> None:
        self._waiting.append(tracked)

    def add_calibration(self, info: Any) -> None:
        self._info = info

    def add_depth(self, message: Any) -> None:
        """Keep a depth image, or raise ValueError saying what is wrong with it."""
        self._depths.receive(message)

    def locate(self) -> list[Fix]:
        """Settle, in order, each box that need not wait for its depth any longer."""
        fixes = []
        while self._waiting and not self._depths.is_awaited(self._waiting[0].image):
            try:
                if fix := self._measure(self._waiting.popleft()):
                    self._fix, self._problem = fix, ''
                    fixes.append(fix)
            except ValueError as error:
                self._problem = str(error)
        return fixes

    def estimate(self, tracked: TrackedImage) -> Fix | None:
        """Return a box's position now, from a range that is at most a moment old."""
        image, fix = tracked.image, self._recent_fix(tracked.image, ESTIMATE_RANGE_SECONDS)
        if fix is None or self._problem:
            return None
        try:
            lens = self._checked_lens(image)
        except ValueError:
            return None
        position = lens.points([tracked.result.box.centre], fix.position[2])[0]
        return fix._replace(image=image, position=position)

    def outline(self, tracked: TrackedImage) -> np.ndarray | None:
        """Return a box's corners in space, for drawing only; None if they would point astray."""
        image, fix = tracked.image, self._recent_fix(tracked.image, OUTLINE_RANGE_SECONDS)
        if self.has_body_frame(image):
            return None
        try:
            lens = self._checked_lens(image)
        except ValueError:
            lens = nominal_lens(image.size)
        depth = UNRANGED_OUTLINE_DEPTH if fix is None else fix.position[2]
        return lens.points(tracked.result.corners, depth)

    def has_body_frame(self, image: ReceivedImage) -> bool:
        return (image.frame_id != self._settings().camera_frame
                and is_plainly_not_optical(image.frame_id))

    def _recent_fix(self, image: ReceivedImage, max_age: float) -> Fix | None:
        return self._fix if self._fix and image.seconds_since(self._fix.image) <= max_age else None

    def _measure(self, tracked: TrackedImage) -> Fix | None:
        image, box = tracked.image, tracked.result.box
        lens = self._checked_lens(image)
        top, bottom, left, right = lens.rays(_edge_midpoints(box)).tolist()
        height, width = bottom[1] - top[1], right[0] - left[0]
        if not all(1e-9 < side < 1e3 for side in (height, width)):
            raise ValueError('the box lies where the calibration does not hold: calibrate the '
                             "camera out to the image's corners")
        if not self._depths.has_begun:
            metres, noise = self._range_from_height(tracked, height), HEIGHT_RANGE_NOISE
        elif depth := self._depths.match(image):
            metres = self._range_from_depth(tracked, depth, math.sqrt(height * width))
            noise = DEPTH_NOISE
            self._check_height(tracked, metres, height)
        else:
            return None
        position = lens.points([box.centre], metres)[0]
        return Fix(image, position, (width * metres, height * metres), noise)

    def _checked_lens(self, image: ReceivedImage) -> Lens:
        """Return the lens, once sure that the calibration and the frame suit the image."""
        topic = self._topics.camera_info
        if self._info is None:
            raise ValueError(
                f'there is no calibration on {topic}: calibrate the camera, or remap camera_info')
        # image_proc and the drivers name a rectified topic so.
        is_rectified = self._settings().rectified or (
            'image_rect' in self._topics.image and self._info.p[0] > 0)
        try:
            lens = calibrated_lens(self._info, image.size, is_rectified)
        except ValueError as error:
            raise ValueError(f'the calibration on {topic} is no use: {error}') from None
        if not image.frame_id:
            raise ValueError('the image has no frame_id: set camera_frame')
        if self.has_body_frame(image):
            raise ValueError(f"the image's frame {image.frame_id!r} is not an optical frame (z "
                             "forward, y down): set camera_frame to the camera's optical frame")
        _check_frame(self._info, image, f"the calibration on {topic} is another camera's",
                     'remap camera_info')
        return lens

    def _range_from_height(self, tracked: TrackedImage, angular_height: float) -> float:
        if not self._settings().target_height:
            raise ValueError(f'nothing gives a range: publish depth on {self._topics.depth}, '
                             'remap depth, set depth_transport, or set target_height')
        if not tracked.shows_full_height:
            raise ValueError("the box is, or began, cut by the image's top or bottom edge, so "
                             'target_height gives no range: choose the target when all of it is '
                             'in view, or use depth')
        return self._settings().target_height / angular_height

    def _range_from_depth(self, tracked: TrackedImage, depth: ReceivedImage,
                          angular_size: float) -> float:
        image = tracked.image
        fault = f'the depth on {self._topics.depth} is not registered to the image'
        remedy = "use the driver's aligned depth"
        if not same_shape(depth.size, image.size):
            raise ValueError('{}: it is {}x{} and the image {}x{}; {}'.format(
                fault, *depth.size, *image.size, remedy))
        _check_frame(depth.message, image, fault, remedy)
        box = tracked.result.box.scaled(*np.divide(depth.size, image.size).tolist())
        elapsed, self._ranged = depth.seconds_since(self._ranged or depth), depth
        return self._ranger.measure(self._depths.decoded(depth), box, angular_size, elapsed)

    def _check_height(self, tracked: TrackedImage, metres: float, angular_height: float) -> None:
        stated, measured = self._settings().target_height, metres * angular_height
        # A box that the image's edge has cut can only be too short.
        least = stated / MAX_HEIGHT_RATIO if tracked.shows_full_height else 0.0
        if stated and not least <= measured <= stated * MAX_HEIGHT_RATIO:
            raise ValueError(
                f'the depth contradicts target_height: at {metres:.2f} m the box is '
                f'{measured:.2f} m tall, not {stated:g} m. Check the unit of the depth, and set '
                'target_height to the height of what the box holds, or to 0')


def _check_frame(message: Any, image: ReceivedImage, fault: str, remedy: str) -> None:
    theirs = message.header.frame_id
    if is_another_frame(theirs, image.frame_id, image.message.header.frame_id):
        raise ValueError(f"{fault}: its frame is {theirs!r} and the image's {image.frame_id!r}; "
                         f'{remedy} or, if both name one frame, set camera_frame to the first')


def _edge_midpoints(box: Box) -> list[tuple[float, float]]:
    """Return the middles of the top, bottom, left and right edges."""
    x, y = box.centre
    return [(x, box.y), (x, box.y + box.height), (box.x, y), (box.x + box.width, y)]
