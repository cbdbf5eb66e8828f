"""A dense search: the correlation filter and the colour histogram, scored at every shift."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy import fft

from sparse_tracker_ros.kernels.features import CELL, filter_features, halved, orientation_cells
from sparse_tracker_ros.kernels.spectra import climb_peak, correlate
from sparse_tracker_ros.kernels.warp import colour_window, moved_poses, pose_axes
from sparse_tracker_ros.models.colour_histogram import ColourHistogram, colour_numbers
from sparse_tracker_ros.models.correlation_filter import CorrelationFilter

GRID = 40  # Cells a side around a tracked target.
TILE = 64  # Cells a side when searching the whole image.
TARGET_CELLS = 8.9
MAX_ASPECT = 4.0
COLOUR_WEIGHT = 0.2
NEARNESS = 0.15
TILE_ZOOMS = (0.72, 0.85, 1.0, 1.18, 1.39)
COLOUR_RATE = 2.0


class View(NamedTuple):
    """The features of the square of cells around a pose."""

    pose: np.ndarray
    spectra: np.ndarray
    colours: np.ndarray  # Colour numbers, two to a cell's side.


class Peak(NamedTuple):
    """A place where the target may be, and the detector's score there."""

    pose: np.ndarray
    score: float


class Detector:
    """Proposes places for the target, near a pose or anywhere in a tile of the image."""

    def __init__(self, image: np.ndarray, pose: np.ndarray) -> None:
        stretch = math.sqrt(min(max(pose[2] / pose[3], 1 / MAX_ASPECT), MAX_ASPECT))
        self._cells = (TARGET_CELLS * stretch, TARGET_CELLS / stretch)
        bell = np.hanning(GRID + 2)[1:-1].astype(np.float32)
        self._taper = np.outer(bell, bell)
        self._shifts = fft.fftfreq(GRID, 1 / GRID)
        self._distances = (self._shifts[:, None]**2 + self._shifts**2) / TARGET_CELLS**2
        self._zoomed_filters: dict[float, np.ndarray] = {}
        view = self.view(image, pose)
        self._filter = CorrelationFilter(view.spectra, self._cells)
        self._colours = ColourHistogram()
        self._colours.learn(view.colours, self._colour_box(view, pose), 1.0)

    def view(self, image: np.ndarray, pose: np.ndarray) -> View:
        return self._view(image, pose, self._taper)

    def peaks(self, view: View, steps: float, count: int = 1) -> list[Peak]:
        """Return the best places in a view, preferring those that are near for `steps` frames."""
        colour = np.roll(self._box_means(self._likelihoods(view), 1.0), GRID // 2, (0, 1))
        spectrum = self._filter.respond(view.spectra) + COLOUR_WEIGHT * fft.rfft2(colour)
        scores = fft.irfft2(spectrum) * np.exp(-NEARNESS / steps * self._distances)
        for _ in range(count):
            row, column = divmod(int(scores.argmax()), GRID)
            x, y, _ = climb_peak(spectrum, self._shifts[column], self._shifts[row])
            yield Peak(self._shifted(view.pose, x, y), float(scores[row, column]))
            scores[np.ix_(np.arange(row - 3, row + 4) % GRID, np.arange(column - 3, column + 4) % GRID)] = -1

    def learn(self, view: View, pose: np.ndarray, rate: float) -> None:
        """Learn from the view that found the target: centring it is only a turn of phase."""
        x, y = self._offset(view, pose)
        turns = math.tau / GRID * (y * self._shifts[:, None] + x * np.arange(GRID // 2 + 1))
        self._filter.learn(view.spectra * np.exp(1j * turns).astype(np.complex64), rate)
        self._colours.learn(view.colours, self._colour_box(view, pose), min(COLOUR_RATE * rate, 1))
        self._zoomed_filters.clear()

    def tile_reach(self, pose: np.ndarray) -> np.ndarray:
        """Return the width and height, in pixels, that one `scan` of this pose covers."""
        return pose[2:4] * (TILE / np.array(self._cells) - 1)

    def scan(self, image: np.ndarray, pose: np.ndarray, zooms=None, shun=None) -> list[Peak]:
        """Return the best place at each of several sizes, in the tile around a pose."""
        view = self._view(image, pose, np.ones((TILE, TILE), np.float32))
        likelihoods = self._likelihoods(view)
        left, top = (int(cells / 2) for cells in self._cells)
        peaks = []
        for zoom in zooms or TILE_ZOOMS:
            response = fft.irfft2(correlate(view.spectra, self._zoomed_filter(zoom)))
            scores = (response + COLOUR_WEIGHT * self._box_means(likelihoods, zoom))
            if shun is not None:
                x, y = (round(TILE / 2 + offset) for offset in self._offset(view, shun))
                scores[max(y - 2 * top, 0):max(y + 2 * top + 1, 0), max(x - 2 * left, 0):max(x + 2 * left + 1, 0)] = -1
            _, score, _, (column, row) = cv2.minMaxLoc(scores[top:-top, left:-left])
            found = self._shifted(pose, column + left - TILE / 2, row + top - TILE / 2, zoom)
            peaks.append(Peak(found, score))
        return peaks

    def _view(self, image: np.ndarray, pose: np.ndarray, taper: np.ndarray) -> View:
        side = len(taper)
        region = pose * (1, 1, side / self._cells[0], side / self._cells[1], 1, 1)
        planes = colour_window(image, region, (side * CELL, side * CELL))
        half = halved(planes)
        features = filter_features(orientation_cells(planes[None])[0], halved(half), taper)
        return View(pose, fft.rfft2(features), colour_numbers(half))

    def _zoomed_filter(self, zoom: float) -> np.ndarray:
        """Return the filter for a larger or smaller target, centred on a tile's corner."""
        if zoom not in self._zoomed_filters:
            weights = self._filter.weights
            rows, columns = (2 * round(zoom * cells / 2) for cells in weights.shape[1:])
            resized = cv2.resize(weights.transpose(1, 2, 0), (columns, rows)).transpose(2, 0, 1)
            padded = np.zeros((len(weights), TILE, TILE), np.float32)
            padded[:, np.arange(rows)[:, None] - rows // 2, np.arange(columns) - columns // 2] = (
                resized * (weights[0].size / (rows * columns)))
            self._zoomed_filters[zoom] = fft.rfft2(padded)
        return self._zoomed_filters[zoom]

    def _likelihoods(self, view: View) -> np.ndarray:
        return halved(self._colours.likelihoods(view.colours)[None])[0]

    def _box_means(self, cells: np.ndarray, zoom: float) -> np.ndarray:
        """Return the mean over a box centred on each cell's top-left corner."""
        width, height = (2 * round(zoom * side / 2) for side in self._cells)
        return cv2.blur(cells, (width, height))

    def _shifted(self, pose: np.ndarray, x: float, y: float, zoom: float = 1.0) -> np.ndarray:
        move = (x / self._cells[0], y / self._cells[1], math.log(zoom), 0.0, 0.0)
        return moved_poses(pose, np.array([move]))[0]

    def _offset(self, view: View, pose: np.ndarray) -> tuple[float, float]:
        """Return where the pose's centre lies in the view, in cells from the middle."""
        across_x, across_y, down_x, down_y = pose_axes(view.pose)
        x, y = (pose[:2] - view.pose[:2]).tolist()
        area = across_x * down_y - across_y * down_x
        return (self._cells[0] * (x * down_y - y * down_x) / area,
                self._cells[1] * (y * across_x - x * across_y) / area)

    def _colour_box(self, view: View, pose: np.ndarray) -> tuple[float, ...]:
        x, y = self._offset(view, pose)
        return GRID + 2 * x, GRID + 2 * y, 2 * self._cells[0], 2 * self._cells[1]
