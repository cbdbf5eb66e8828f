"""Fine position, size, aspect and angle, by a Gauss-Newton step on gradient features."""

import math

import cv2
import numpy as np

from sparse_tracker_ros.frame import DEFAULT_DT, Frame, blend_rate
from sparse_tracker_ros.kernels.features import CELL, orientation_cells
from sparse_tracker_ros.kernels.jit import kernel
from sparse_tracker_ros.kernels.warp import moved_warps, padded, warp_windows
from sparse_tracker_ros.tuning import Tuning

MARGIN = 1.1  # The window takes in the target's outline.
WINDOW_CELLS = 8
MAX_ASPECT = 3.0
# Moves are as in `moved_warps`. Derivatives are taken over `PROBE`, which also bounds one step.
PROBE = np.array([0.05, 0.05, 0.08, 0.08, 0.12])

_MOVES = 5
_PROBES = np.vstack([np.diag(PROBE), np.zeros(_MOVES), -np.diag(PROBE)])


class Aligner:
    """Keeps the target's mean features and their derivatives, recent and from the first frame.

    Each template proposes a move with a certainty that falls as its residual grows. So the first
    frame cancels drift whenever the target looks as it did, and under occlusion or blur neither
    template moves the box far.
    """

    def __init__(self, image: np.ndarray, warp: np.ndarray, tuning: Tuning) -> None:
        self._tuning, self._expected = tuning, np.array(tuning.expected_move)
        stretch = math.sqrt(min(max(warp[2] / warp[3], 1 / MAX_ASPECT), MAX_ASPECT))
        rows, columns = round(WINDOW_CELLS / stretch), round(WINDOW_CELLS * stretch)
        self.shape = (rows * CELL, columns * CELL)
        taper = np.sqrt(np.outer(np.hanning(rows + 2)[1:-1], np.hanning(columns + 2)[1:-1]))
        self._taper = taper.astype(np.float32).ravel()
        self._first_aspect = warp[2] / warp[3]
        self._first = self._basis(image, warp)
        self._recent = self._first.copy()
        self._variance = np.full_like(self._taper, 1e-3)
        self._steady = self._taper
        self._grid, self._mask, self._age = (columns, rows), np.zeros_like(self._taper), 0.0

    def align(self, frame: Frame, warp: np.ndarray, slack: float = 1.0) -> np.ndarray:
        """Return the aligned warp, where `slack` times the usual move is expected."""
        for _ in range(self._tuning.align_steps):
            warp = self._step(frame, warp, slack)
        return warp

    def _step(self, frame: Frame, warp: np.ndarray, slack: float) -> np.ndarray:
        tuning = self._tuning
        features = self._features(frame.image, warp[None])[0]
        # The shift comes from the proposer's peak. The rest has wandered since the last frame.
        pace = math.sqrt(max(frame.evidence_seconds / DEFAULT_DT, 1e-3))
        # Aspect and angle are the least certain, so they sink back unless the image holds them.
        strayed = (math.log(warp[2] / warp[3] / self._first_aspect) / 2,
                   math.remainder(warp[4], math.tau))
        curvature, slope = _normal_equations(self._recent, features, self._steady)
        first_curvature, first_slope = _normal_equations(self._first, features, self._taper)
        return moved_warps(warp, _best_move(
            curvature, slope, first_curvature, first_slope, tuning.aligner_first_frame,
            tuning.feature_redundancy, self._expected * slack, pace, tuning.aligner_pull,
            strayed))[0]

    def learn(self, image: np.ndarray, warp: np.ndarray, mask: np.ndarray, seconds: float) -> None:
        """Adapt to a window, whose foreground likelihoods are `mask`."""
        rate = blend_rate(seconds, self._tuning.aligner_memory)
        change = self._basis(image, warp) - self._recent
        self._recent += np.float32(rate) * change
        self._variance += np.float32(rate) * ((change[-1]**2).sum(0) + 1e-6 - self._variance)
        # Cells that keep changing, such as legs and background, count less.
        self._steady = self._taper / (self._variance / self._variance.mean() + np.float32(0.5))
        # A cell on the target's outline is half background, and tells most.
        cells = cv2.dilate(cv2.resize(mask, self._grid, interpolation=cv2.INTER_AREA),
                           np.ones((2, 2), np.uint8)).ravel()
        self._mask += np.float32(blend_rate(seconds, self._tuning.aligner_memory, self._age)) * (
            cells - self._mask)
        self._age += seconds
        self._steady *= 1 + np.float32(self._tuning.aligner_mask) * (
            self._mask / (self._mask.mean() + np.float32(1e-6)) - 1)

    def _basis(self, image: np.ndarray, warp: np.ndarray) -> np.ndarray:
        """Return the features' derivative along each move, then the features themselves."""
        features = self._features(image, moved_warps(warp, _PROBES))
        features[:_MOVES] -= features[-_MOVES:]
        features[:_MOVES] /= 2 * PROBE[:, None, None].astype(np.float32)
        return features[:_MOVES + 1]

    def _features(self, image: np.ndarray, warps: np.ndarray) -> np.ndarray:
        cells = orientation_cells(warp_windows(image, padded(warps, MARGIN), self.shape)[:, None])
        return cells.reshape(*cells.shape[:2], -1)


@kernel
def _best_move(curvature: np.ndarray, slope: np.ndarray, first_curvature: np.ndarray,
               first_slope: np.ndarray, first_weight: float, redundancy: float,
               expected: np.ndarray, pace: float, pull: float,
               strayed: tuple[float, float]) -> np.ndarray:
    """Join both templates' equations with the prior, and return their solution within `PROBE`."""
    system = np.empty((_MOVES, _MOVES + 1))
    for row in range(_MOVES):
        for column in range(_MOVES):
            system[row, column] = (
                curvature[row, column] + first_weight * first_curvature[row, column]) / redundancy
        system[row, _MOVES] = (slope[row] + first_weight * first_slope[row]) / redundancy
        system[row, row] += 1 / expected[row]**2 / (pace if row >= 2 else 1.0)
        if row >= 3:
            system[row, _MOVES] += pull * strayed[row - 3] / expected[row]**2
    for pivot in range(_MOVES):  # The matrix is positive definite, so no row needs swapping.
        for row in range(_MOVES):
            factor = system[row, pivot] / system[pivot, pivot] if row != pivot else 0.0
            for column in range(_MOVES + 1):
                system[row, column] -= factor * system[pivot, column]
    move = np.empty((1, _MOVES))
    for row in range(_MOVES):
        move[0, row] = min(max(-system[row, _MOVES] / system[row, row], -PROBE[row]), PROBE[row])
    return move


@kernel
def _normal_equations(basis: np.ndarray, features: np.ndarray,
                      cell_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the curvature and slope of the misfit in the moves, over the residual's variance.

    The template's gain and offset are fitted too, so that fading texture is not read as motion.
    Cells that fit badly count less.
    """
    orientations, cells = features.shape
    errors = np.zeros(cells, np.float32)
    for orientation in range(orientations):
        for cell in range(cells):
            errors[cell] += (features[orientation, cell] - basis[_MOVES, orientation, cell])**2
    typical = errors.mean() + 1e-9
    # The rows: the derivatives, the features, the template, and a constant.
    observed, template, constant = _MOVES, _MOVES + 1, _MOVES + 2
    rows = np.empty((constant + 1, features.size), np.float32)
    for cell in range(cells):
        root = np.float32(math.sqrt(cell_weights[cell] / (errors[cell] / typical + 0.5)))
        for orientation in range(orientations):
            at = orientation * cells + cell
            for move in range(_MOVES):
                rows[move, at] = root * basis[move, orientation, cell]
            rows[observed, at] = root * features[orientation, cell]
            rows[template, at] = root * basis[_MOVES, orientation, cell]
            rows[constant, at] = root
    gram = np.empty((len(rows), len(rows)))
    for first in range(len(rows)):
        for second in range(first + 1):
            total = np.float32(0)
            for at in range(features.size):
                total += rows[first, at] * rows[second, at]
            gram[first, second] = gram[second, first] = total
    weight, gain = gram[constant, constant], 0.0
    # Eliminate the offset, then the gain, which is left with the last row's coefficient.
    for known in (constant, template):
        pivot = gram[known, known] + 1e-3
        gain = max(gram[observed, known] / pivot, 0.0)
        for first in range(known):
            for second in range(known):
                gram[first, second] -= gram[first, known] * gram[second, known] / pivot
    certainty = gain * weight / max(gram[observed, observed], 1e-3)
    curvature, slope = np.empty((_MOVES, _MOVES)), np.empty(_MOVES)
    for first in range(_MOVES):
        slope[first] = certainty * gram[first, observed]
        for second in range(_MOVES):
            curvature[first, second] = certainty * gain * gram[first, second]
    return curvature, slope
