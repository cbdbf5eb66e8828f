"""The discriminative global model: section 2 of the multi-scale paper."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.kernels.jit import kernel
from sparse_tracker_ros.kernels.lasso import Lasso
from sparse_tracker_ros.kernels.patches import unit_rows
from sparse_tracker_ros.kernels.stepwise_lasso import StepwiseLasso

SELECTION_PENALTY = 0.001
CODING_PENALTY = 0.01
SELECTION_PAUSES = 4


class GlobalTemplates(NamedTuple):
    """Foreground and background templates, on the pixels that tell them apart."""

    pixels: np.ndarray
    templates: np.ndarray
    foreground_count: int
    dictionary: Lasso

    def confidence(self, windows: np.ndarray, scale: float) -> np.ndarray:
        """Eq. 3 and 4: return H for each window, which is above 1 where the foreground wins."""
        signals = _features(windows).take(self.pixels, 1)
        codes = self.dictionary.encode(signals)
        return _confidence(signals, codes.atoms, codes.weights, self.templates,
                           self.foreground_count, scale)


def train(foreground: np.ndarray, background: np.ndarray,
          max_pixels: int | None) -> Generator[None, None, GlobalTemplates]:
    """Eq. 1 and 2: select pixels from two stacks of windows, pausing SELECTION_PAUSES times."""
    templates = _features(np.concatenate([foreground, background]))
    labels = np.repeat([1.0, -1.0], [len(foreground), len(background)])
    selection = StepwiseLasso(templates.T, labels, SELECTION_PENALTY, max_pixels)
    for _ in range(SELECTION_PAUSES):
        yield
        selection.advance((max_pixels or len(templates)) // SELECTION_PAUSES)
    # Each atom that left on the way needs one more to come in.
    selection.advance(8 * len(templates))
    pixels = np.flatnonzero(selection.weights())
    templates = templates.take(pixels, 1)
    return GlobalTemplates(pixels, templates, len(foreground), Lasso(templates, CODING_PENALTY))


def _features(windows: np.ndarray) -> np.ndarray:
    return unit_rows(windows.reshape(len(windows), -1), True)


@kernel
def _confidence(signals: np.ndarray, atoms: np.ndarray, weights: np.ndarray, templates: np.ndarray,
                foreground_count: int, scale: float) -> np.ndarray:
    count, length = signals.shape
    confidences, errors = np.empty(count), np.empty((2, length), np.float32)
    for row in range(count):
        for i in range(length):
            errors[0, i] = errors[1, i] = signals[row, i]
        for slot in range(weights.shape[1]):
            atom, weight = atoms[row, slot], weights[row, slot]
            side = 0 if atom < foreground_count else 1
            for i in range(length if weight != 0 else 0):
                errors[side, i] -= weight * templates[atom, i]
        difference = 0.0
        for i in range(length):
            difference += errors[0, i] * errors[0, i] - errors[1, i] * errors[1, i]
        confidences[row] = np.exp(-difference / scale)
    return confidences
