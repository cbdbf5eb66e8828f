"""Fine position, size, aspect and angle, by a Gauss-Newton step on gradient features."""

import math

import cv2
import numpy as np

from sparse_tracker_ros.kernels.features import CELL, orientation_cells
from sparse_tracker_ros.kernels.jit import kernel
from sparse_tracker_ros.kernels.warp import moved_poses, padded, warp_windows

MARGIN = 1.1  # The window takes in the target's outline.
WINDOW_CELLS = 8
MAX_ASPECT = 3.0
# Moves are as in `moved_poses`. Derivatives are taken over `PROBE`, which also bounds one step.
PROBE = np.array([0.05, 0.05, 0.08, 0.08, 0.12])
# The standard deviation of each move in one frame.
EXPECTED_MOVE = np.array([0.05, 0.05, 0.03, 0.01, 0.03])
# Neighbouring features err together: this many carry as much news as one independent one.
REDUNDANCY = 20.0
FIRST_FRAME_WEIGHT = 0.3
PULL = 0.02

_MOVES = 5


class Aligner:
    """Keeps the target's mean features and their derivatives, recent and from the first frame.

    Each template proposes a move with a certainty that falls as its residual grows. So the first
    frame cancels drift whenever the target looks as it did, and under occlusion or blur neither
    template moves the box far.
    """

    def __init__(self, image: np.ndarray, pose: np.ndarray) -> None:
        stretch = math.sqrt(min(max(pose[2] / pose[3], 1 / MAX_ASPECT), MAX_ASPECT))
        rows, columns = round(WINDOW_CELLS / stretch), round(WINDOW_CELLS * stretch)
        self.shape = (rows * CELL, columns * CELL)
        taper = np.sqrt(np.outer(np.hanning(rows + 2)[1:-1], np.hanning(columns + 2)[1:-1]))
        self._taper = taper.astype(np.float32).ravel()
        self._first_aspect = pose[2] / pose[3]
        self._first = self._basis(image, pose)
        self._recent = self._first.copy()
        self._variance = np.full_like(self._taper, 1e-3)
        self._steady = self._taper

    def align(self, image: np.ndarray, pose: np.ndarray, boldness: float = 1.0) -> np.ndarray:
        """Return the pose after one step, where `boldness` times the usual move is expected."""
        features = self._features(image, pose[None])[0]
        curvature, slope = _normal_equations(self._recent, features, self._steady)
        first_curvature, first_slope = _normal_equations(self._first, features, self._taper)
        prior = 1 / (EXPECTED_MOVE * boldness)**2
        # Aspect and angle are the least certain, so they sink back unless the image holds them.
        strayed = (0, 0, 0, math.log(pose[2] / pose[3] / self._first_aspect) / 2,
                   math.remainder(pose[4], math.tau))
        curvature = (curvature + FIRST_FRAME_WEIGHT * first_curvature) / REDUNDANCY
        slope = (slope + FIRST_FRAME_WEIGHT * first_slope) / REDUNDANCY + PULL * prior * strayed
        _, move = cv2.solve(curvature + np.diag(prior), slope[:, None])
        return moved_poses(pose, np.minimum(np.maximum(-move.T, -PROBE), PROBE))[0]

    def learn(self, image: np.ndarray, pose: np.ndarray, rate: float) -> None:
        change = self._basis(image, pose) - self._recent
        self._recent += np.float32(rate) * change
        self._variance += np.float32(rate) * ((change[-1]**2).sum(0) + 1e-6 - self._variance)
        # Cells that keep changing, such as legs and background, count less.
        self._steady = self._taper / (self._variance / self._variance.mean() + np.float32(0.5))

    def _basis(self, image: np.ndarray, pose: np.ndarray) -> np.ndarray:
        """Return the features' derivative along each move, then the features themselves."""
        moves = np.vstack([np.diag(PROBE), np.zeros(_MOVES), -np.diag(PROBE)])
        features = self._features(image, moved_poses(pose, moves))
        features[:_MOVES] -= features[-_MOVES:]
        features[:_MOVES] /= 2 * PROBE[:, None, None].astype(np.float32)
        return features[:_MOVES + 1]

    def _features(self, image: np.ndarray, poses: np.ndarray) -> np.ndarray:
        cells = orientation_cells(warp_windows(image, padded(poses, MARGIN), self.shape)[:, None])
        return cells.reshape(*cells.shape[:2], -1)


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
