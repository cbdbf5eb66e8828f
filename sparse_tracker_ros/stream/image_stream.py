"""The camera's recent images, their pixels, and whether they are still coming."""

import math
from typing import Any

import numpy as np

from sparse_tracker_ros.media.encodings import ImageDecoder, checked_size
from sparse_tracker_ros.stream.freezes import FreezeDetector
from sparse_tracker_ros.stream.history import Clock, History, ReceivedImage, seconds
from sparse_tracker_ros.stream.settings import CurrentSettings

HISTORY_SECONDS = 2.0
HISTORY_BYTES = 400_000_000  # Holds 2 s of bgr8 at 1080p and 30 Hz, or at 720p and 60 Hz.
STAMP_TOLERANCE = 0.1  # The image that a box names may have been skipped; a neighbour will do.


class BadImage(ValueError):
    """The fault is in an image message, and not in the code that reads it."""


class ImageStream(History):
    """A history that takes messages, and keeps out those that are bad or frozen."""

    def __init__(self, decoder: ImageDecoder, settings: CurrentSettings, clock: Clock) -> None:
        super().__init__(HISTORY_SECONDS, HISTORY_BYTES)
        self._decoder = decoder
        self._settings = settings
        self._clock = clock
        self._freezes = FreezeDetector(_unclipped_green)
        self._decoded: tuple[ReceivedImage, np.ndarray] | None = None

    @property
    def is_frozen(self) -> bool:
        return self._freezes.is_frozen

    @property
    def last_arrival(self) -> float:
        return self[-1].arrival if self else -math.inf

    def receive(self, message: Any, stamp_now: float) -> None:
        """Keep a message, or raise BadImage. `stamp_now` is the time by the stamps' clock."""
        settings, header = self._settings(), message.header
        try:
            size = checked_size(message)
        except ValueError as error:
            raise BadImage(error) from None
        image = ReceivedImage(
            message, size, seconds(header.stamp), self._clock(),
            settings.camera_frame or header.frame_id, stamp_now if settings.restamp else None)
        self._freezes.add(image, settings.image_timeout)
        if not self.is_frozen:
            self.add(image)

    def forget_camera(self) -> None:
        self.clear()
        self._freezes.clear()

    def pixels(self, image: ReceivedImage) -> np.ndarray:
        """Decode an image, once. One that fails is dropped, as if it had never come."""
        if self._decoded is None or self._decoded[0] is not image:
            try:
                self._decoded = image, self._decoder.decode(image.message)
            except ValueError as error:
                self.remove(image)
                raise BadImage(error) from None
        return self._decoded[1]

    def named(self, stamp: float) -> ReceivedImage:
        """Return the image with a stamp, or the newest for 0, or raise ValueError."""
        if not stamp:
            return self[-1]
        image = self.nearest(stamp)
        if stamp < self[0].stamp:
            fault = f'is older than the {HISTORY_SECONDS:g} s history'
        elif abs(image.stamp - stamp) > STAMP_TOLERANCE:
            fault = 'is newer than every image' if image is self[-1] else 'matches no image'
        else:
            return image
        raise ValueError(
            f'the stamp {stamp:.3f} {fault}: the images held run from {self[0].stamp:.3f} to '
            f"{self[-1].stamp:.3f}. Copy a recent image's stamp, or send 0 for the newest")


def _unclipped_green(message: Any) -> np.ndarray:
    pixels = ImageDecoder().decode(message)
    green = (pixels[..., 1] if pixels.ndim == 3 else pixels).astype(np.float32)
    green[(green <= 16) | (green >= 250)] = np.nan
    return green
