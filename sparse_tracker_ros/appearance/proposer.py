"""A dense search: the correlation filter and the foreground's colours, scored at every shift."""

from collections.abc import Callable, Iterator
import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy import fft

from sparse_tracker_ros.appearance.correlation_filter import CorrelationFilter, padded_spectra
from sparse_tracker_ros.appearance.foreground import Foreground
from sparse_tracker_ros.appearance.stillness import Stillness
from sparse_tracker_ros.appearance.view import GRID, TILE, View, sample_view
from sparse_tracker_ros.frame import Frame, blend_rate
from sparse_tracker_ros.kernels.features import filter_features, halved
from sparse_tracker_ros.kernels.spectra import climb_peak, correlate, local_maxima
from sparse_tracker_ros.tuning import Tuning

MAX_PEAKS = 6
APART = 0.9  # Of the box's side.

_BELL = np.hanning(GRID + 2)[1:-1].astype(np.float32)
_TAPER = np.outer(_BELL, _BELL)
_SHIFTS = fft.fftfreq(GRID, 1 / GRID)
_TO_SHIFTS = fft.ifftshift(np.arange(GRID * GRID).reshape(GRID, GRID))


class Peak(NamedTuple):
    """A place where the target may be, and the proposer's score there."""

    warp: np.ndarray
    score: float


class Proposer:
    """Proposes places for the target, near a warp or anywhere in a tile of the image.

    It reads the `foreground` that it is given, and leaves teaching that to its owner.
    """

    def __init__(self, view: View, foreground: Foreground, tuning: Tuning) -> None:
        self._cells, self._foreground, self._tuning = view.cells, foreground, tuning
        self._stillness, self._age = Stillness(view, tuning), 0.0
        self._tile_filters: dict[float, np.ndarray] = {}
        view = self._transformed(view, _TAPER)
        self._filter = CorrelationFilter(view.spectra, _mask(view, 0, 0), view.cells, tuning)

    def advance(self, frame: Frame) -> None:
        self._stillness.advance(frame)

    def view(self, frame: Frame, warp: np.ndarray) -> View:
        """Return the view around a warp, with the score at each shift."""
        view = sample_view(frame.image, warp, self._cells, GRID)
        view = self._transformed(view, self._stillness.faded(_TAPER, view))
        response = self._filter.respond(view.spectra)
        scores = fft.irfft2(response) + self._colour_scores(view, 1.0).take(_TO_SHIFTS)
        return view._replace(response=response, scores=scores)

    def peaks(self, view: View, preference: Callable[[np.ndarray], float]) -> Iterator[Peak]:
        """Yield places in a view, best first by their score times a preference for their warp."""
        maxima = sorted(local_maxima(view.scores, self._tuning.peak_share))[:-MAX_PEAKS - 1:-1]
        if len(maxima) > 1:
            maxima.sort(key=lambda peak: -peak[0] * preference(view.shifted(*peak[1:])))
        for score, x, y in maxima:
            yield Peak(view.shifted(*climb_peak(view.response, float(x), float(y))), score)

    def centre_peak(self, view: View) -> Peak:
        """Return the view's own warp, with the best score within a cell of it."""
        return Peak(view.warp, float(view.scores[np.ix_((-1, 0, 1), (-1, 0, 1))].max()))

    def peak_beside(self, view: View, warp: np.ndarray) -> Peak:
        """Return the best place in a view that is clear of a warp."""
        (x, y), (width, height) = view.offset(warp), self._cells
        is_clear = ((np.abs(_SHIFTS - x) > APART * width)
                    | (np.abs(_SHIFTS - y) > APART * height)[:, None])
        _, score, _, (column, row) = cv2.minMaxLoc(view.scores, is_clear.view(np.uint8))
        return Peak(view.shifted(_SHIFTS[column], _SHIFTS[row]), score)

    def learn(self, view: View, warp: np.ndarray, seconds: float) -> None:
        """Learn from the view that found the target: centring it is only a turn of phase."""
        tuning, (x, y) = self._tuning, view.offset(warp)
        phases = np.exp(1j * math.tau / GRID * y * _SHIFTS)[:, None] * np.exp(
            1j * math.tau / GRID * x * np.arange(GRID // 2 + 1))
        rate = blend_rate(seconds, tuning.filter_memory, self._age + tuning.filter_head_start)
        self._filter.learn(view.spectra * phases.astype(np.complex64), _mask(view, x, y), rate)
        self._tile_filters.clear()
        self._age += seconds
        self._stillness.learn(view, self._age)

    def tile_reach(self, warp: np.ndarray) -> np.ndarray:
        """Return the width and height, in pixels, that one `scan` of this warp covers."""
        return warp[2:4] * (TILE / np.array(self._cells) - 1)

    def scan(self, frame: Frame, warp: np.ndarray, zooms: tuple[float, ...],
             skip: np.ndarray | None = None) -> Peak:
        """Return the best place at any zoom in the tile around a warp, away from `skip`."""
        view = self._transformed(
            sample_view(frame.image, warp, self._cells, TILE), np.ones((TILE, TILE), np.float32))
        left, top = (int(cells / 2) for cells in self._cells)
        allowed = np.zeros((TILE, TILE), np.uint8)
        allowed[top:-top, left:-left] = 1
        if skip is not None:
            x, y = (round(TILE / 2 + offset) for offset in view.offset(skip))
            cv2.rectangle(allowed, (x - 2 * left, y - 2 * top), (x + 2 * left, y + 2 * top), 0, -1)
        peaks = []
        for zoom in zooms:
            scores = (fft.irfft2(correlate(view.spectra, self._tile_filter(zoom)))
                      + self._colour_scores(view, zoom))
            _, score, _, (column, row) = cv2.minMaxLoc(scores, allowed)
            peaks.append(Peak(view.shifted(column - TILE / 2, row - TILE / 2, zoom), score))
        return max(peaks, key=lambda peak: peak.score)

    def _tile_filter(self, zoom: float) -> np.ndarray:
        """Return the filter resized for a target at this zoom."""
        if zoom not in self._tile_filters:
            weights = self._filter.weights
            rows, columns = (2 * round(zoom * cells / 2) for cells in weights.shape[1:])
            resized = cv2.resize(weights.transpose(1, 2, 0), (columns, rows)).transpose(2, 0, 1)
            # Centred on the tile's corner, so that a response lies where its target does.
            self._tile_filters[zoom] = padded_spectra(
                resized * np.float32(weights[0].size / (rows * columns)), TILE,
                np.arange(rows) - rows // 2, np.arange(columns) - columns // 2)
        return self._tile_filters[zoom]

    def _transformed(self, view: View, taper: np.ndarray) -> View:
        features = filter_features(view.orientations, halved(view.fine_planes), taper)
        return view._replace(spectra=fft.rfft2(features),
                             fine_likelihoods=self._foreground.likelihoods(view.fine_colours))

    def _colour_scores(self, view: View, zoom: float) -> np.ndarray:
        """Return the weighted mean likelihood in a box centred on each cell's top-left corner."""
        width, height = (2 * round(zoom * side / 2) for side in self._cells)
        return self._tuning.colour_weight * cv2.blur(
            halved(view.fine_likelihoods[None])[0], (width, height))


def _mask(view: View, x: float, y: float) -> np.ndarray:
    """Return each cell's likelihood, centred x and y cells from the view's middle."""
    middle = (GRID - 1) / 2
    return cv2.getRectSubPix(
        halved(view.fine_likelihoods[None])[0], (GRID, GRID), (middle + x, middle + y))
