"""Draw a tracker's result on its image."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from sparse_tracker_ros.geometry import Box
    from sparse_tracker_ros.result import Result, Search

Colour = tuple[int, int, int]

TRACKING_COLOUR = (80, 220, 60)
LOST_COLOUR = (70, 70, 255)
IDLE_COLOUR = (220, 220, 220)
PREDICTED_COLOUR = (255, 200, 110)
CANDIDATE_COLOUR = (40, 160, 255)

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_SUBPIXEL_BITS = 4
_DASHES = 10
_PLUS = np.array([[(-1, 0), (1, 0)], [(0, -1), (0, 1)]])
_CROSS = 0.75 * np.array([[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]])


def to_bgr(image: np.ndarray) -> np.ndarray:
    """Return a BGR copy of a grey, BGR or BGRA image."""
    if image.ndim == 2 or image.shape[2] == 1:
        return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    return cv2.cvtColor(image, cv2.COLOR_BGRA2BGR) if image.shape[2] == 4 else image.copy()


def draw_result(image: np.ndarray, result: Result | None, rate: float | None = None) -> np.ndarray:
    """Return a BGR copy of `image` with the box, state, confidence and rate (Hz) drawn on it.

    A lost target has no box, so that a guess is never taken for a sighting: its search is shown
    as dashed rings, with a legend. None means idle.
    """
    canvas = to_bgr(image)
    # Lines and text grow with the image, to stay legible when it is shown shrunk.
    zoom = max(canvas.shape[1], 320) / 640
    is_tracking = result is not None and result.state == 'tracking'
    if result is None:
        caption, colour = 'idle', IDLE_COLOUR
    else:
        caption = f'{result.state} {result.confidence:.2f}'
        colour = TRACKING_COLOUR if is_tracking else LOST_COLOUR
    if rate is not None:
        caption += f'  {rate:.0f} Hz'
    caption_bottom = _draw_text(canvas, caption, colour, 0, zoom)
    if result is not None and is_tracking:
        _draw_lines(canvas, [result.corners], colour, max(2, round(2 * zoom)), is_closed=True)
    elif result is not None and result.search is not None:
        _draw_search(canvas, result.search, caption_bottom, zoom)
    return canvas


def _draw_search(canvas: np.ndarray, search: Search, top: int, zoom: float) -> None:
    predicted, candidate, reason = search
    size, place = np.array(canvas.shape[1::-1]), np.array(predicted.centre)
    is_outside = ((place < 0) | (place > size)).any()
    top = _draw_text(canvas, '+ predicted: out of view' if is_outside else '+ predicted',
                     PREDICTED_COLOUR, top, zoom)
    _draw_text(canvas, f'x candidate: {reason}' if candidate else reason, CANDIDATE_COLOUR, top,
               zoom)
    arm = 4 + 5 * zoom
    # A place outside the image is marked at the nearest edge.
    plus = np.clip(place, arm, size - arm) + arm * _PLUS
    marks = [(PREDICTED_COLOUR, [*plus] if is_outside else [*_ring(predicted), *plus])]
    if candidate:
        # Turned by a dash, so that both rings show when they coincide.
        marks.append((CANDIDATE_COLOUR,
                      [*_ring(candidate, turn=0.5), *candidate.centre + arm * _CROSS]))
    thickness = max(1, round(1.5 * zoom))
    for _, lines in marks:  # A dark rim shows them on any background.
        _draw_lines(canvas, lines, (0, 0, 0), 2 * thickness + 1)
    for colour, lines in marks:
        _draw_lines(canvas, lines, colour, thickness)


def _ring(box: Box, turn: float = 0.0) -> np.ndarray:
    """Return the dashes of the ellipse inside a box, turned by a share of their spacing."""
    angles = (np.arange(_DASHES)[:, None] + turn + np.linspace(0, 0.4, 4)) * 2 * np.pi / _DASHES
    return box.centre + np.stack([np.cos(angles), np.sin(angles)], axis=-1) * box[2:] / 2


def _draw_lines(canvas: np.ndarray, lines: Sequence[ArrayLike], colour: Colour, thickness: int,
                is_closed: bool = False) -> None:
    # Points lie on pixel edges, and OpenCV draws through pixel centres.
    points = [np.round((np.asarray(line) - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
              for line in lines]
    cv2.polylines(canvas, points, is_closed, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def _draw_text(canvas: np.ndarray, text: str, colour: Colour, top: int, zoom: float) -> int:
    """Write a line at the left, smaller if it would not fit, and return the row below it."""
    scale, thickness, margin = 0.4 + 0.25 * zoom, max(1, round(zoom)), round(6 * zoom)
    (width, _), _ = cv2.getTextSize(text, _FONT, scale, thickness)
    scale *= min((640 * zoom - 4 * margin) / max(width, 1), 1.0)
    (width, height), baseline = cv2.getTextSize(text, _FONT, scale, thickness)
    bottom = top + height + baseline + 2 * margin
    canvas[top:bottom, :width + 2 * margin] //= 4
    cv2.putText(canvas, text, (margin, top + margin + height), _FONT, scale, colour, thickness,
                cv2.LINE_AA)
    return bottom
