"""How the target has looked, and the odds that a window shows it."""

from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.kernels.features import halved
from sparse_tracker_ros.kernels.histograms import colour_stripes, intersections, pool_codes
from sparse_tracker_ros.models.local_histograms import HistogramSettings, LocalHistograms

SETTINGS = HistogramSettings(atoms=48, max_atoms=4, zero_mean=True, positive=True)
BLOCK = 8  # Codes are pooled over squares of this many pixels, so that limbs may move.
RATE = 0.1
USUAL_RATE = 0.03
SNAPSHOTS = 8
SNAPSHOT_PERIOD = 12
# Log odds are linear in: sparse similarity; colour, relative colour and contrast as shares of
# their usual values; and 1. Colour counts for less after an absence, as the light may have changed.
WEIGHTS_IN_SIGHT = np.array([31.0, 5.9, 8.9, 1.5, -30.4])
WEIGHTS_AFTER_ABSENCE = np.array([26.2, 2.0, 3.8, 2.6, -19.5])
OLD_PENALTY = 0.0
HALF_COLOUR = 1

_RECENT, _FIRST, _FIRST_SNAPSHOT = range(3)


class Look(NamedTuple):
    """One window: its sparse, colour and relative colour histograms end to end, and contrast."""

    histograms: np.ndarray
    contrast: float


class Memory:
    """A running mean of the target's looks, the first frame's, and snapshots from in between.

    Windows are (channels, rows, columns) in 0..1. The dictionaries and the first template never
    change, so what the other models learn by mistake cannot reach them.
    """

    def __init__(self, window: np.ndarray) -> None:
        self._coder = LocalHistograms(_grey(window), np.random.default_rng(0), SETTINGS)
        self._blocks = []
        for size in SETTINGS.patch_sizes:
            rows, columns = (np.arange(0, side - size + 1, SETTINGS.stride) // BLOCK
                             for side in window.shape[1:])
            self._blocks.append((rows[:, None] * (columns[-1] + 1) + columns).ravel())
        first = self.look(window)
        colour_bins = colour_stripes(window).shape[1]
        self._ends = len(first.histograms) - colour_bins * np.array([2, 1, 0])
        self._templates = np.tile(first.histograms, (_FIRST_SNAPSHOT + SNAPSHOTS, 1))
        self._usual = np.array([0.8, 0.8, first.contrast])
        self._frames = 0

    def look(self, window: np.ndarray) -> Look:
        grey = _grey(window)
        parts = []
        for codes, blocks in zip(self._coder.encode(grey[None]).codes, self._blocks, strict=True):
            pooled = np.zeros((blocks[-1] + 1, SETTINGS.atoms), np.float32)
            pool_codes(codes.atoms, codes.weights, blocks, pooled)
            parts.append(pooled.ravel() / (pooled.sum() * len(self._blocks) + np.float32(1e-6)))
        parts.append(colour_stripes(halved(window) if HALF_COLOUR else window).ravel())
        return Look(np.concatenate(parts), float(grey.std()))

    def odds(self, look: Look, absence: float) -> float:
        """Return the log odds that this is the target, after an absence from 0 (none) to 1."""
        shared = intersections(self._templates, look.histograms, self._ends)
        weights = WEIGHTS_IN_SIGHT + absence * (WEIGHTS_AFTER_ABSENCE - WEIGHTS_IN_SIGHT)
        shares = np.minimum(shared[:, 1:] / (self._usual[:2] + 1e-3), 1.1)
        self.each = each = shared[:, 0] * weights[0] + shares @ weights[1:3]
        contrast = min(look.contrast / (self._usual[2] + 1e-3), 1.1)
        return float(max(each[0], each[1:].max() - OLD_PENALTY) + contrast * weights[3] + weights[4])

    def learn(self, look: Look) -> None:
        self._frames += 1
        shared = intersections(self._templates[:_FIRST], look.histograms, self._ends)[_RECENT]
        self._usual += max(USUAL_RATE, 1 / self._frames) * (
            (*shared[1:], look.contrast) - self._usual)
        recent = self._templates[_RECENT]
        recent += np.float32(max(RATE, 1 / (self._frames + 1))) * (look.histograms - recent)
        snapshot, phase = divmod(self._frames, SNAPSHOT_PERIOD)
        if phase == 0:
            self._templates[_FIRST_SNAPSHOT + snapshot % SNAPSHOTS] = recent


def _grey(window: np.ndarray) -> np.ndarray:
    return window[0] if len(window) == 1 else (
        np.float32(0.114) * window[0] + np.float32(0.587) * window[1] + np.float32(0.299) * window[2])
