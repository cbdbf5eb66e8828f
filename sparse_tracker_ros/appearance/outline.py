"""The box that is published: the rigid one, with its edges moved to the foreground's."""

import math

import numpy as np

from sparse_tracker_ros.frame import ramp
from sparse_tracker_ros.kernels.jit import kernel
from sparse_tracker_ros.kernels.warp import moved_warps
from sparse_tracker_ros.tuning import Tuning

REACH = 0.3  # How far from an edge the foreground's is looked for, as a share of the side.
SHARPNESS = 3.0
_LEAST, _MOST = 0.4, 1.8


class Outline:
    """Follows a target that bends or turns, which the models' rigid window cannot.

    An edge moves only where colour sets the target clearly apart, and only as far as the target
    has stopped looking as it first did: until then the rigid box is the better one.

    Boxes are centre x, centre y, width and height in a map of foreground likelihoods.
    """

    def __init__(self, likelihoods: np.ndarray, box: tuple[float, ...], tuning: Tuning) -> None:
        self._tuning = tuning
        # Left, right, top and bottom, from the rigid box's centre, in its half sides.
        self._extents = [1.0] * 4
        # Part of the margin that the user left around the foreground is kept.
        self._margins = [tuning.outline_margin * (found - 1)
                         for found, _ in self._measure(likelihoods, box)]

    def update(self, likelihoods: np.ndarray, box: tuple[float, ...], first_odds: float,
               seconds: float) -> float:
        """Move the edges, and return by how much the rigid box must grow to keep up with them."""
        tuning, extents = self._tuning, self._extents
        if speed := tuning.outline_speed * (1 - ramp(first_odds, tuning.outline_first_odds)):
            extents = [self._moved(edge, found, speed * seconds)
                       if contrast > tuning.outline_contrast else extents[edge]
                       for edge, (found, contrast) in enumerate(self._measure(likelihoods, box))]
        keep = math.exp(-seconds / tuning.outline_memory)
        left, right, top, bottom = relaxed = [
            min(max(1 + (extent - 1) * keep, _LEAST), _MOST) for extent in extents]
        growth = ((left + right) * (top + bottom) / 4)**(tuning.outline_feedback * seconds / 2)
        self._extents = [extent / growth for extent in relaxed]
        return growth

    def around(self, warp: np.ndarray) -> np.ndarray:
        """Return the outline of a rigid warp."""
        left, right, top, bottom = self._extents
        moved = moved_warps(warp, np.array([[(right - left) / 4, (bottom - top) / 4, 0, 0, 0]]))[0]
        moved[2:4] *= (left + right) / 2, (top + bottom) / 2
        return moved

    def _moved(self, edge: int, found: float, effort: float) -> float:
        extent, opposite = self._extents[edge], self._extents[edge ^ 1]
        move = found - self._margins[edge] * (extent + opposite) / 2 - extent
        # Colour more often misses a part of the target than it takes in the background.
        return extent - move * math.expm1(
            -effort * (self._tuning.outline_shrinking if move < 0 else 1.0))

    def _measure(self, likelihoods: np.ndarray,
                 box: tuple[float, ...]) -> list[tuple[float, float]]:
        """Return the foreground's extent and contrast at each edge."""
        x, y, width, height = box
        axes = [(x, -width / 2), (x, width / 2), (y, -height / 2), (y, height / 2)]
        edges = [centre + half * extent for (centre, half), extent in zip(axes, self._extents)]
        found, contrasts = foreground_edges(
            likelihoods, np.array(edges), self._tuning.outline_level, self._tuning.outline_share)
        return [((edge - centre) / half, contrast) for (centre, half), edge, contrast
                in zip(axes, found.tolist(), contrasts.tolist())]


@kernel
def foreground_edges(likelihoods: np.ndarray, edges: np.ndarray, level: float,
                     share: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the foreground's left, right, top and bottom near `edges`, and each one's contrast.

    Pixels above `level` are foreground. A line of them belongs to the target if it is `share` of
    the way from the lines outside the box to those inside.
    """
    side = len(likelihoods)
    found, contrasts, profile = np.empty(4), np.empty(4), np.empty(side)
    bounds = np.empty(4, np.int64)
    for index in range(4):
        bounds[index] = min(max(int(edges[index] + 0.5), index % 2), side - 1 + index % 2)
    for axis in range(2):
        first, last = bounds[2 - 2 * axis], max(bounds[3 - 2 * axis], bounds[2 - 2 * axis] + 1)
        for at in range(side):
            total = 0.0
            for line in range(first, last):
                value = likelihoods[at, line] if axis else likelihoods[line, at]
                total += min(max((value - level) * SHARPNESS + 0.5, 0.0), 1.0)
            profile[at] = total / (last - first)
        low = bounds[2 * axis]
        inside = profile[low:max(bounds[2 * axis + 1], low + 1)].mean()
        reach = max(int((edges[2 * axis + 1] - edges[2 * axis]) * REACH), 2)
        lines = np.empty(3 * reach + 2)
        for end in range(2):
            outward, start = 2 * end - 1, bounds[2 * axis + end]
            for step in range(len(lines)):
                at = start + outward * (step - reach) + end - 1
                lines[step] = profile[min(max(at, 0), side - 1)]
            outside = lines[2 * reach:3 * reach].mean()
            total, best, best_step = 0.0, 0.0, 0
            for step in range(2 * reach):
                total += lines[step] - outside - share * (inside - outside)
                if total > best:
                    best, best_step = total, step + 1
            found[2 * axis + end] = start + outward * (best_step - reach)
            contrasts[2 * axis + end] = inside - lines[best_step:best_step + reach + 2].mean()
    return found, contrasts
