"""Tells a dead camera, which repeats its last picture, from a scene that is still.

A real sensor never gives the same picture twice. So a repeat is a fault if the pictures before it
had sensor noise. A held recording, a still picture and a noiseless simulator show none.
"""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sparse_tracker_ros.stream.history import ReceivedImage

MIN_PICTURES, MAX_PICTURES = 4, 7
PATCH, REACH = 12, 24  # Pixels: a patch's side, and how far it may have moved
GRID = (5, 7)
MAX_CONTRAST = 50.0  # An edge in depth has far more, and is no harder to resample.


class _NoiseTest(NamedTuple):
    """Pictures have noise if no more than a share of their patches is quiet."""

    max_quiet_share: float
    min_noise: float  # Grey levels or millimetres. Rounding alone leaves about 0.3.
    resampling_error: float  # What motion adds, as a share of a patch's contrast


_LOSSLESS = _NoiseTest(0.4, 0.4, 0.03)
_JPEG = _NoiseTest(0.25, 0.45, 0.1)  # Its artefacts change wherever anything moves.


class FreezeDetector:
    """`read_samples` gives a message's one channel as float32, with NaN where it is clipped."""

    def __init__(self, read_samples: Callable[[Any], np.ndarray]) -> None:
        self._read_samples = read_samples
        self._pictures: deque[ReceivedImage] = deque(maxlen=MAX_PICTURES)  # No repeats
        self.clear()

    @property
    def is_frozen(self) -> bool:
        return self._is_frozen

    def clear(self) -> None:
        self._pictures.clear()
        self._previous: ReceivedImage | None = None
        self._is_frozen = False

    def add(self, image: ReceivedImage, timeout: float) -> None:
        """Look at the next image. Noise is measured only once a picture has lasted `timeout`."""
        pictures = self._pictures
        previous, self._previous = self._previous, image
        if not (previous and _same_bytes(image.message.data, previous.message.data)):
            # After a silence, or at another size, the source may be another.
            if previous and (image.arrival - previous.arrival > timeout
                             or image.size != previous.size):
                pictures.clear()
            pictures.append(image)
            self._is_frozen = False
        elif pictures and not self._is_frozen and image.arrival - pictures[-1].arrival > timeout:
            if self._had_noise():
                self._is_frozen = True
            else:
                pictures.clear()

    def _had_noise(self) -> bool:
        if len(self._pictures) < MIN_PICTURES:
            return False
        messages = [picture.message for picture in self._pictures]
        test = _JPEG if _is_jpeg(messages[-1]) else _LOSSLESS
        read = self._read_samples
        try:  # Two looks, since a cut between two pictures would pass for noise.
            return all(
                _has_noise(read(one), read(neighbour), read(distant), test)
                for one, neighbour, *_, distant in (messages[::-1], messages[:-1]))
        except ValueError:  # One of them is corrupt.
            return False


def _is_jpeg(message: Any) -> bool:
    return hasattr(message, 'format') and bytes(message.data[:2]) == b'\xff\xd8'


def _same_bytes(first: Any, second: Any) -> bool:
    ours, theirs = np.frombuffer(first, np.uint8), np.frombuffer(second, np.uint8)
    # A few bytes settle it for a live camera.
    return np.array_equal(ours[::4099], theirs[::4099]) and np.array_equal(ours, theirs)


def _has_noise(picture: np.ndarray, neighbour: np.ndarray, distant: np.ndarray,
               test: _NoiseTest) -> bool:
    """Say whether pictures differ, nearly all over, in ways that motion does not explain."""
    margin = REACH + 1
    if min(picture.shape) < PATCH + 2 * margin:
        return False
    rows, columns = (np.linspace(margin, side - margin - PATCH, count).astype(int)
                     for side, count in zip(picture.shape, GRID))
    changes = []
    for top in rows:
        for left in columns:
            patch = picture[top:top + PATCH, left:left + PATCH]
            around = np.s_[top - margin:top + PATCH + margin, left - margin:left + PATCH + margin]
            change, _ = _unexplained(patch, neighbour[around])
            # A video codec holds what is still for several pictures, and its noise with it.
            slow_change, has_moved = _unexplained(patch, distant[around])
            if not np.isnan(change):
                changes.append((change if has_moved else max(change, slow_change))
                               - test.resampling_error * min(patch.std(), MAX_CONTRAST))
    return bool(changes and np.quantile(changes, test.max_quiet_share) > test.min_noise)


def _unexplained(patch: np.ndarray, region: np.ndarray) -> tuple[float, bool]:
    """Return a patch's deviation from its best match in a region, and whether it has moved."""
    if np.isnan(patch).any():
        return np.nan, True
    patch, region = patch - patch.mean(), region - patch.mean()
    costs = cv2.matchTemplate(np.nan_to_num(region[1:-1, 1:-1], nan=255), patch, cv2.TM_SQDIFF)
    left, top = cv2.minMaxLoc(costs)[2]
    match = region[top:top + PATCH + 2, left:left + PATCH + 2]
    if np.isnan(match).any():
        return np.nan, True
    # A blend of the match's nine shifts covers motion within a pixel, blur and exposure.
    shifts = np.column_stack([sliding_window_view(match, (3, 3)).reshape(-1, 9),
                              np.ones(patch.size)])
    blend = shifts @ np.linalg.lstsq(shifts, patch.ravel(), rcond=None)[0]
    return float((blend - patch.ravel()).std()), (left, top) != (REACH, REACH)
