"""Splits the depth inside a box into the separate surfaces that it shows."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from sparse_tracker_ros.geometry import Box

MIN_DEPTH, MAX_DEPTH = 0.05, 200.0  # Metres; anything else is a hole, or in the wrong unit.
NO_READING = 65.535  # What some cameras write for a hole, in millimetres or turned into metres
MIN_VALID_SHARE = 0.5
MAX_EXTRA_HOLES = 0.2  # More holes in the box than around it are an object that depth misses.
MIN_VISIBLE_SHARE = 0.15
MIN_BACKDROP_SPILL = 0.5
MIN_SURFACE_SHARE = 0.03
BIN = 0.005  # Of log depth, so half a percent at any range.
VALLEY = 0.4  # Two peaks are two surfaces if the density between falls to this share of both.

# Sample positions, in box sides from its centre: the box, and a ring a little way outside it.
_OFFSETS = (np.arange(50) - 24.5) / 32
_REACH = np.maximum.outer(np.abs(_OFFSETS), np.abs(_OFFSETS))
_INSIDE, _RING = _REACH < 0.5, _REACH > 0.6
# The middle counts most, since a box's corners are usually background.
_WEIGHTS = np.exp(-np.add.outer(_OFFSETS**2, _OFFSETS**2) / (2 * 0.22**2)) * _INSIDE


class DepthImage(NamedTuple):
    """Depth as the camera sent it, so that only the samples in use need converting."""

    samples: np.ndarray
    metres_per_unit: float

    def metres(self, where: Any = ...) -> np.ndarray:
        """Return all the samples, or those at an index, in metres with NaN for holes."""
        with np.errstate(invalid='ignore'):  # A hole may be any kind of NaN.
            metres = self.samples[where].astype(float) * self.metres_per_unit
        is_reading = np.abs(metres - NO_READING) > 0.002
        return np.where(is_reading & (metres >= MIN_DEPTH) & (metres <= MAX_DEPTH), metres, np.nan)


class Surface(NamedTuple):
    depth: float  # Its median, in metres
    share: float  # Of the box's valid depth, weighted toward the middle
    spill: float  # Of the ring around the box: high for background, and for what passes by

    @property
    def is_backdrop(self) -> bool:
        """Whether it is more around the box than in it, as a wall is."""
        return self.spill > min(MIN_BACKDROP_SPILL, self.share)


def find_surfaces(depth: DepthImage, box: Box, blur: float) -> list[Surface]:
    """Return the surfaces in a box of depth pixels, nearest first, or raise ValueError.

    Depths that differ by less than about four times `blur`, as a share, are one surface.
    """
    metres, in_view = _sample(depth, box)
    valid = in_view & ~np.isnan(metres)
    inside = valid & _INSIDE
    weights = _WEIGHTS[inside]
    valid_share = weights.sum() / (_WEIGHTS[in_view].sum() or 1.0)
    if valid_share <= MIN_VALID_SHARE:
        raise ValueError(f'the depth in the box is mostly holes, or outside {MIN_DEPTH:g} to '
                         f'{MAX_DEPTH:g} m (16UC1 must be millimetres, and 32FC1 metres)')
    order = np.argsort(metres[inside])
    ordered, weights = metres[inside][order], weights[order] / weights.sum()
    ring = metres[valid & _RING]
    ring_size = max((in_view & _RING).sum(), 1)
    # Holes that are everywhere must not make a wall look small.
    ring_readings = max(len(ring), ring_size * valid_share)

    surfaces = []
    cuts = np.searchsorted(ordered, _valleys(ordered, weights, blur))
    for depths, shares in zip(np.split(ordered, cuts), np.split(weights, cuts)):
        if shares.sum() >= MIN_SURFACE_SHARE:
            total = shares.cumsum()
            near, middle, far = depths[np.searchsorted(total, total[-1] * np.r_[0.1, 0.5, 0.9])]
            around = ((ring >= near * (1 - blur)) & (ring <= far * (1 + blur))).sum()
            surfaces.append(
                Surface(float(middle), float(total[-1]), float(around / ring_readings)))
    if len(ring) / ring_size - valid_share > MAX_EXTRA_HOLES and all(
            surface.is_backdrop or surface.share < MIN_VISIBLE_SHARE for surface in surfaces):
        raise ValueError('the depth shows holes where the target is, and only the background '
                         'around them: the target is too near, dark or shiny for the sensor')
    return surfaces


def _sample(depth: DepthImage, box: Box) -> tuple[np.ndarray, np.ndarray]:
    """Return metres on a fixed grid, whatever the box's size, and which are inside the image."""
    height, width = depth.samples.shape
    columns = np.floor(box.centre[0] + _OFFSETS * box.width).astype(int)
    rows = np.floor(box.centre[1] + _OFFSETS * box.height).astype(int)
    in_view = np.outer((rows >= 0) & (rows < height), (columns >= 0) & (columns < width))
    return depth.metres(np.ix_(rows.clip(0, height - 1), columns.clip(0, width - 1))), in_view


def _valleys(ordered: np.ndarray, weights: np.ndarray, blur: float) -> list[float]:
    """Return the depths at which one surface ends and the next begins."""
    counts = np.bincount((np.log(ordered / ordered[0]) / BIN).astype(int), weights)
    density = cv2.GaussianBlur(counts[np.newaxis], (0, 1), blur / BIN,
                               borderType=cv2.BORDER_CONSTANT)[0]
    valleys = []
    peak = low = low_at = 0.0
    for index, height in enumerate(density.tolist()):
        if height < low:
            low, low_at = height, index
        elif low < VALLEY * min(peak, height):
            valleys.append(ordered[0] * math.exp((low_at + 0.5) * BIN))
            peak = low = height
        elif height > peak:
            peak = low = height
    return valleys
