"""Draw a tracker's result on its image."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

if TYPE_CHECKING:
    from sparse_tracker_ros import Result

TRACKING_COLOUR = (80, 220, 60)
LOST_COLOUR = (70, 70, 255)
IDLE_COLOUR = (220, 220, 220)

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_SUBPIXEL_BITS = 4


def to_bgr(image: np.ndarray) -> np.ndarray:
    """Return a BGR copy of a grey, BGR or BGRA image."""
    if image.ndim == 2 or image.shape[2] == 1:
        return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    return cv2.cvtColor(image, cv2.COLOR_BGRA2BGR) if image.shape[2] == 4 else image.copy()


def draw_result(image: np.ndarray, result: Result | None, rate: float | None = None) -> np.ndarray:
    """Return a BGR copy of `image` with the box, state, confidence and rate (Hz) drawn on it.

    A lost target has no box, so that a guess is never taken for a sighting. None means idle.
    """
    canvas = to_bgr(image)
    # Lines and text grow with the image, to stay legible when it is shown shrunk.
    zoom = max(canvas.shape[1], 320) / 640
    if result is None:
        caption, colour = 'idle', IDLE_COLOUR
    else:
        caption, colour = f'{result.state} {result.confidence:.2f}', LOST_COLOUR
        if result.state == 'tracking':
            colour = TRACKING_COLOUR
            # Corners lie on pixel edges, and OpenCV draws through pixel centres.
            points = np.round((np.asarray(result.corners) - 0.5) * 2**_SUBPIXEL_BITS)
            cv2.polylines(canvas, [points.astype(np.int32)], True, colour,
                          max(2, round(2 * zoom)), cv2.LINE_AA, _SUBPIXEL_BITS)
    if rate is not None:
        caption += f'  {rate:.0f} Hz'
    _draw_caption(canvas, caption, colour, zoom)
    return canvas


def _draw_caption(canvas: np.ndarray, text: str, colour: tuple[int, ...], zoom: float) -> None:
    scale, thickness, margin = 0.4 + 0.25 * zoom, max(1, round(zoom)), round(6 * zoom)
    (width, height), baseline = cv2.getTextSize(text, _FONT, scale, thickness)
    canvas[:height + baseline + 2 * margin, :width + 2 * margin] //= 4
    cv2.putText(canvas, text, (margin, margin + height), _FONT, scale, colour, thickness,
                cv2.LINE_AA)
