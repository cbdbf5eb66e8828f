"""A dense search: the correlation filter and the colour histogram, scored at every shift."""

from collections.abc import Iterator, Sequence
import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy import fft

from sparse_tracker_ros.appearance.colour_histogram import ColourHistogram, colour_numbers
from sparse_tracker_ros.appearance.correlation_filter import CorrelationFilter, padded_spectra
from sparse_tracker_ros.kernels.features import CELL, filter_features, halved, orientation_cells
from sparse_tracker_ros.kernels.spectra import climb_peak, correlate
from sparse_tracker_ros.kernels.warp import ANGLE, colour_window, padded, pose_axes

GRID = 36  # Cells a side around a tracked target.
TILE = 64  # Cells a side when searching the whole image.
TARGET_CELLS = 8.9  # The side of a square target.
MAX_ASPECT = 4.0
COLOUR_WEIGHT = 0.2
COLOUR_HASTE = 2.0  # Colours are learnt this much faster than the filter.
NEARNESS = 0.15  # A score is discounted by this much at one target's size from the middle.
UPRIGHT = 0.12  # Radians of tilt that a view ignores.
PEAK_RADIUS = 3


class View(NamedTuple):
    """The features of the square of cells around a pose."""

    pose: np.ndarray
    axes: tuple[float, ...]  # The square's top and left edges, as from `pose_axes`.
    spectra: np.ndarray
    colours: np.ndarray  # Colour numbers, two to a cell's side.

    def shifted(self, x: float, y: float, zoom: float = 1.0) -> np.ndarray:
        """Return the pose moved by x and y cells, and zoomed."""
        across_x, across_y, down_x, down_y = self.axes
        side = self.spectra.shape[1]
        pose = padded(self.pose, zoom)
        pose[:2] += (x * across_x + y * down_x) / side, (x * across_y + y * down_y) / side
        return pose

    def offset(self, pose: np.ndarray) -> tuple[float, float]:
        """Return where a pose's centre lies, in cells from the middle."""
        across_x, across_y, down_x, down_y = self.axes
        x, y = (pose[:2] - self.pose[:2]).tolist()
        scale = self.spectra.shape[1] / (across_x * down_y - across_y * down_x)
        return scale * (x * down_y - y * down_x), scale * (y * across_x - x * across_y)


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
        self._to_shifts = fft.ifftshift(np.arange(GRID * GRID).reshape(GRID, GRID))
        view = self.view(image, pose)
        self._filter = CorrelationFilter(view.spectra, self._cells)
        self._colours = ColourHistogram()
        self._colours.learn(view.colours, self._colour_box(view, pose), 1.0)

    def view(self, image: np.ndarray, pose: np.ndarray) -> View:
        return self._view(image, pose, self._taper)

    def peaks(self, view: View, steps: float) -> Iterator[Peak]:
        """Yield places in a view, best first, preferring those near for `steps` frames' motion."""
        spectrum, scores = self._scores(view)
        scores *= np.exp(-NEARNESS / steps * self._distances)
        around = np.arange(-PEAK_RADIUS, PEAK_RADIUS + 1)
        while True:
            row, column = divmod(int(scores.argmax()), GRID)
            x, y = climb_peak(spectrum, self._shifts[column], self._shifts[row])
            yield Peak(view.shifted(x, y), float(scores[row, column]))
            scores[(row + around[:, None]) % GRID, (column + around) % GRID] = -1

    def centre_peak(self, view: View) -> Peak:
        """Return the view's own pose, with the best score within a cell of it."""
        return Peak(view.pose, float(self._scores(view)[1][np.ix_((-1, 0, 1), (-1, 0, 1))].max()))

    def learn(self, view: View, pose: np.ndarray, rate: float) -> None:
        """Learn from the view that found the target: centring it is only a turn of phase."""
        x, y = view.offset(pose)
        turns = math.tau / GRID * (y * self._shifts[:, None] + x * np.arange(GRID // 2 + 1))
        self._filter.learn(view.spectra * np.exp(1j * turns).astype(np.complex64), rate)
        self._colours.learn(view.colours, self._colour_box(view, pose), COLOUR_HASTE * rate)

    def tile_reach(self, pose: np.ndarray) -> np.ndarray:
        """Return the width and height, in pixels, that one `scan` of this pose covers."""
        return pose[2:4] * (TILE / np.array(self._cells) - 1)

    def tile_filters(self, zooms: Sequence[float]) -> dict[float, np.ndarray]:
        """Return, for `scan`, the filter resized for a target at each zoom."""
        weights = self._filter.weights
        filters = {}
        for zoom in zooms:
            rows, columns = (2 * round(zoom * cells / 2) for cells in weights.shape[1:])
            resized = cv2.resize(weights.transpose(1, 2, 0), (columns, rows)).transpose(2, 0, 1)
            # Centred on the tile's corner, so that a response lies where its target does.
            filters[zoom] = padded_spectra(
                resized * np.float32(weights[0].size / (rows * columns)), TILE,
                np.arange(rows) - rows // 2, np.arange(columns) - columns // 2)
        return filters

    def scan(self, image: np.ndarray, pose: np.ndarray, filters: dict[float, np.ndarray],
             skip: np.ndarray | None = None) -> list[Peak]:
        """Return each filter's best place in the tile around a pose, away from the pose `skip`."""
        view = self._view(image, pose, np.ones((TILE, TILE), np.float32))
        likelihoods = self._likelihoods(view)
        left, top = (int(cells / 2) for cells in self._cells)
        allowed = np.zeros((TILE, TILE), np.uint8)
        allowed[top:-top, left:-left] = 1
        if skip is not None:
            x, y = (round(TILE / 2 + offset) for offset in view.offset(skip))
            cv2.rectangle(allowed, (x - 2 * left, y - 2 * top), (x + 2 * left, y + 2 * top), 0, -1)
        peaks = []
        for zoom, spectra in filters.items():
            scores = (fft.irfft2(correlate(view.spectra, spectra))
                      + COLOUR_WEIGHT * self._box_means(likelihoods, zoom))
            _, score, _, (column, row) = cv2.minMaxLoc(scores, allowed)
            peaks.append(Peak(view.shifted(column - TILE / 2, row - TILE / 2, zoom), score))
        return peaks

    def _view(self, image: np.ndarray, pose: np.ndarray, taper: np.ndarray) -> View:
        side = len(taper)
        region = pose * (1, 1, side / self._cells[0], side / self._cells[1], 1, 0)
        # A slight tilt hardly changes the features, and an upright window is cheaper to sample.
        region[ANGLE] -= min(max(region[ANGLE], -UPRIGHT), UPRIGHT)
        planes = colour_window(image, region, (side * CELL, side * CELL))
        half = halved(planes)
        features = filter_features(orientation_cells(planes[None])[0], halved(half), taper)
        return View(pose, pose_axes(region), fft.rfft2(features), colour_numbers(half))

    def _scores(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        """Return the spectrum of the filter's response, and the whole score at each shift."""
        spectrum = self._filter.respond(view.spectra)
        colour = self._box_means(self._likelihoods(view), 1.0).take(self._to_shifts)
        return spectrum, fft.irfft2(spectrum) + COLOUR_WEIGHT * colour

    def _likelihoods(self, view: View) -> np.ndarray:
        return halved(self._colours.likelihoods(view.colours)[None])[0]

    def _box_means(self, cells: np.ndarray, zoom: float) -> np.ndarray:
        """Return the mean over a box centred on each cell's top-left corner."""
        width, height = (2 * round(zoom * side / 2) for side in self._cells)
        return cv2.blur(cells, (width, height))

    def _colour_box(self, view: View, pose: np.ndarray) -> tuple[float, ...]:
        x, y = view.offset(pose)
        return GRID + 2 * x, GRID + 2 * y, 2 * self._cells[0], 2 * self._cells[1]
