"""Boxes in pixels. Pixel (0, 0) covers the square from (0, 0) to (1, 1)."""

from collections.abc import Iterable
import math
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

MAX_IMAGE_SIDE = 8192
MIN_BOX_SIDE = 4.0

Point = tuple[float, float]
Corners = tuple[Point, ...]


class Box(NamedTuple):
    """An upright rectangle, by its 0-based top-left corner and its size."""

    x: float
    y: float
    width: float
    height: float

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def corners(self) -> Corners:
        """The four corners, clockwise from the top-left."""
        right, bottom = self.x + self.width, self.y + self.height
        return (self.x, self.y), (right, self.y), (right, bottom), (self.x, bottom)

    def clipped(self, width: float, height: float) -> 'Box':
        """Return the part inside an image of this size; it is empty if there is none."""
        left, right = (min(max(x, 0.0), float(width)) for x in (self.x, self.x + self.width))
        top, bottom = (min(max(y, 0.0), float(height)) for y in (self.y, self.y + self.height))
        return Box(left, top, right - left, bottom - top)

    def scaled(self, scale_x: float, scale_y: float) -> 'Box':
        """Return the same box in a resized image."""
        return Box(self.x * scale_x, self.y * scale_y, self.width * scale_x, self.height * scale_y)


def overlap(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Return the intersection over union of boxes shaped (..., 4); 0 if one is empty or NaN."""
    a, b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    far = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    shared = np.maximum(far - np.maximum(a[..., :2], b[..., :2]), 0).prod(axis=-1)
    union = a[..., 2:].prod(axis=-1) + b[..., 2:].prod(axis=-1) - shared
    return np.divide(shared, union, out=np.zeros(np.shape(union)), where=union > 0)


def checked_box(values: Iterable[float], width: int, height: int) -> Box:
    """Return the box clipped to the image, or raise ValueError saying why it is no target."""
    try:
        box = Box(*map(float, np.asarray(values, dtype=float)))
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f'a box is four numbers (x, y, width, height), not {values!r}') from None
    shown = 'the box x={:g}, y={:g}, width={:g}, height={:g}'.format(*box)
    if not all(map(math.isfinite, box)):
        raise ValueError(f'{shown} holds a number that is not finite')
    if box.width <= 0 or box.height <= 0:
        raise ValueError(f'{shown} is empty: give it a positive width and height')
    inside = box.clipped(width, height)
    if inside.width <= 0 or inside.height <= 0:
        raise ValueError(f'{shown} is outside the {width}x{height} image')
    if min(inside.width, inside.height) < MIN_BOX_SIDE - 1e-9:
        raise ValueError(f'{shown} is too small: at least {MIN_BOX_SIDE:g} pixels a side must lie '
                         f'inside the {width}x{height} image')
    return inside


def parse_box(text: str) -> Box:
    """Read `x,y,width,height` as a person types it: any usual separator, brackets or not."""
    try:
        return Box(*map(float, re.findall(r'[^\s,;()\[\]]+', text)))
    except (TypeError, ValueError):
        raise ValueError(f'a box is four numbers, x,y,width,height, not {text!r}') from None
