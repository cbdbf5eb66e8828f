"""Recent depth images, and which of them goes with a colour image."""

from typing import Any

import numpy as np

from sparse_tracker_ros.media.encodings import checked_depth_size, decode_depth
from sparse_tracker_ros.spatial.surfaces import DepthImage
from sparse_tracker_ros.stream.freezes import FreezeDetector
from sparse_tracker_ros.stream.history import Clock, History, ReceivedImage, seconds
from sparse_tracker_ros.stream.settings import CurrentSettings

MAX_DELAY = 0.5
HISTORY_BYTES = 100_000_000
# Just over half a period at 10 Hz, so that depth at that rate or more always has a match.
MAX_STAMP_GAP = 0.055
# A depth image this close is used at once, without waiting to see whether the next is closer.
CLOSE_STAMP_GAP = 0.012


class DepthStream:
    """Depth is decoded only when a box needs it."""

    def __init__(self, topic: str, settings: CurrentSettings, clock: Clock) -> None:
        self._topic = topic
        self._settings = settings
        self._clock = clock
        self._history = History(MAX_DELAY, HISTORY_BYTES)
        self._freezes = FreezeDetector(_millimetres)
        self._has_begun = False
        self._first_unmatched: ReceivedImage | None = None
        self._decoded: tuple[ReceivedImage, DepthImage] | None = None

    @property
    def has_begun(self) -> bool:
        """Once depth has come, its silence is a fault, and no reason to fall back on height."""
        return self._has_begun

    def receive(self, message: Any) -> None:
        """Keep a depth image, or raise ValueError saying what is wrong with it."""
        self._has_begun = True
        depth = ReceivedImage(
            message, checked_depth_size(message), seconds(message.header.stamp), self._clock())
        self._freezes.add(depth, self._settings().image_timeout)
        self._history.add(depth)

    def is_awaited(self, image: ReceivedImage) -> bool:
        """Say whether better depth for an image may still come."""
        return (self._has_begun and self._clock() - image.arrival <= MAX_DELAY
                and not self._history.reaches(image.stamp - CLOSE_STAMP_GAP))

    def match(self, image: ReceivedImage) -> ReceivedImage | None:
        """Return an image's depth, or None if only this one has none, or raise ValueError."""
        if self._freezes.is_frozen:
            raise ValueError(f'the depth on {self._topic} is frozen: it repeats one picture under '
                             'new stamps. Restart the camera')
        now = self._clock()
        depth = self._history.nearest(image.stamp) if self._history else None
        if (depth and abs(depth.stamp - image.stamp) <= MAX_STAMP_GAP
                and max(now - image.arrival, image.arrival - depth.arrival) <= MAX_DELAY):
            self._first_unmatched = None
            return depth
        self._first_unmatched = self._first_unmatched or image
        if now - self._first_unmatched.arrival <= MAX_DELAY:
            return None
        nearest = f' (the nearest is {depth.stamp - image.stamp:+.3f} s from it)' if depth else ''
        raise ValueError(
            f'the depth on {self._topic} is stale: none stamped within {MAX_STAMP_GAP * 1000:g} '
            f'ms of the image came within {MAX_DELAY:g} s{nearest}. Check that it is published, '
            'and stamped by the same clock')

    def restart_matching(self) -> None:
        self._first_unmatched = None

    def decoded(self, depth: ReceivedImage) -> DepthImage:
        if self._decoded is None or self._decoded[0] is not depth:
            try:
                self._decoded = depth, decode_depth(depth.message)
            except ValueError as error:
                raise ValueError(f'the depth on {self._topic} cannot be read: {error}') from None
        return self._decoded[1]


def _millimetres(message: Any) -> np.ndarray:
    return (1000 * decode_depth(message).metres()).astype(np.float32)
