"""The square of cells around a warp, in which the target is looked for."""

import math
from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.kernels.features import CELL, halved, orientation_cells
from sparse_tracker_ros.kernels.histograms import colour_numbers
from sparse_tracker_ros.kernels.warp import ANGLE, colour_window, padded, warp_axes

GRID = 32  # Cells a side around a tracked target.
TILE = 64  # Cells a side when searching the whole image.
TARGET_CELLS = 8.9  # The side of a square target.
MAX_ASPECT = 4.0
UPRIGHT = 0.12  # Radians of tilt that a view ignores.


class View(NamedTuple):
    """Feature maps around a warp. The *fine* ones have two pixels to a cell's side."""

    warp: np.ndarray
    axes: tuple[float, ...]  # The square's top and left edges, as from `warp_axes`.
    cells: tuple[float, float]  # The warp's own width and height.
    orientations: np.ndarray
    fine_planes: np.ndarray
    fine_colours: np.ndarray  # Colour numbers
    # What the proposer adds.
    spectra: np.ndarray = np.empty(0)
    fine_likelihoods: np.ndarray = np.empty(0)
    response: np.ndarray = np.empty(0)  # The filter's, as a spectrum.
    scores: np.ndarray = np.empty(0)

    @property
    def side(self) -> int:
        return self.orientations.shape[1]

    @property
    def fine_grey(self) -> np.ndarray:
        """The green plane, which is near enough to grey and costs nothing."""
        return self.fine_planes[len(self.fine_planes) // 2]

    def shifted(self, x: float, y: float, zoom: float = 1.0) -> np.ndarray:
        """Return the warp moved by x and y cells, and zoomed."""
        across_x, across_y, down_x, down_y = self.axes
        warp, side = padded(self.warp, zoom), self.side
        warp[0] += (x * across_x + y * down_x) / side
        warp[1] += (x * across_y + y * down_y) / side
        return warp

    def offset(self, warp: np.ndarray) -> tuple[float, float]:
        """Return where a warp's centre lies, in cells from the middle."""
        across_x, across_y, down_x, down_y = self.axes
        x, y = (warp[:2] - self.warp[:2]).tolist()
        scale = self.side / (across_x * down_y - across_y * down_x)
        return scale * (x * down_y - y * down_x), scale * (y * across_x - x * across_y)

    def fine_box(self, warp: np.ndarray) -> tuple[float, ...]:
        """Return the centre x, centre y, width and height of a warp in the fine maps."""
        x, y = self.offset(warp)
        return self.side + 2 * x, self.side + 2 * y, 2 * self.cells[0], 2 * self.cells[1]

    def fine_to_image(self) -> np.ndarray:
        """Return the 3x3 affine map from the fine maps' pixel indices to the image."""
        across_x, across_y, down_x, down_y = (axis / (2 * self.side) for axis in self.axes)
        (x, y), half = self.warp[:2].tolist(), self.side - 0.5
        return np.array([[across_x, down_x, x - half * (across_x + down_x)],
                         [across_y, down_y, y - half * (across_y + down_y)], [0, 0, 1]])


def target_cells(warp: np.ndarray) -> tuple[float, float]:
    """Return how many cells wide and high a target of this shape is in its views."""
    stretch = math.sqrt(min(max(warp[2] / warp[3], 1 / MAX_ASPECT), MAX_ASPECT))
    return TARGET_CELLS * stretch, TARGET_CELLS / stretch


def sample_view(image: np.ndarray, warp: np.ndarray, cells: tuple[float, float],
                side: int) -> View:
    x, y, width, height, angle, _ = warp.tolist()
    region = np.array([x, y, width * side / cells[0], height * side / cells[1], angle, 0.0])
    # A slight tilt hardly changes the features, and an upright window is cheaper to sample.
    region[ANGLE] -= min(max(angle, -UPRIGHT), UPRIGHT)
    planes = colour_window(image, region, (side * CELL, side * CELL))
    fine = halved(planes)
    return View(warp, warp_axes(region), cells, orientation_cells(planes[None])[0], fine,
                colour_numbers(fine))
