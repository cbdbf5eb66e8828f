"""How the target has looked, and the odds that a window shows it."""

from typing import NamedTuple

import cv2
import numpy as np

from sparse_tracker_ros.appearance.local_histograms import HistogramSettings, LocalHistograms
from sparse_tracker_ros.kernels.features import halved
from sparse_tracker_ros.kernels.histograms import colour_stripes, intersections, pool_codes
from sparse_tracker_ros.kernels.warp import LUMA

SETTINGS = HistogramSettings(atoms=48, max_atoms=4, zero_mean=True, positive=True)
BLOCK = 8  # Codes are pooled over squares of this many pixels, so that limbs may move.
RATE = 0.03
SNAPSHOTS = 8
SNAPSHOT_PERIOD = 12
# Log odds are linear in: sparse similarity; colour, relative colour and contrast, as shares of
# their usual values; the detector's score; and 1. After an absence the light may have changed.
WEIGHTS_IN_SIGHT = np.array([22.0, 7.0, 3.0, 1.0, 13.0, -24.6])
WEIGHTS_AFTER_ABSENCE = np.array([24.0, 2.0, 3.8, 2.6, 5.0, -19.7])
MAX_SHARE = 1.1
FIRST_COLOUR_SIMILARITY = 0.8

_RECENT, _FIRST, _FIRST_SNAPSHOT = range(3)


class Look(NamedTuple):
    """One window: its sparse, colour and relative colour histograms end to end."""

    histograms: np.ndarray
    contrast: float
    channels: int


class Memory:
    """A running mean of the target's looks, the first frame's, and snapshots from in between.

    Windows are (channels, rows, columns) in 0..1. The dictionaries and the first frame's codes
    never change, so nothing that is learnt by mistake can reach them.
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
        self._usual = np.array([FIRST_COLOUR_SIMILARITY, FIRST_COLOUR_SIMILARITY, first.contrast])
        self._channels, self._frames = first.channels, 0

    def look(self, window: np.ndarray) -> Look:
        grey = _grey(window)
        parts = []
        for codes, blocks in zip(self._coder.encode(grey[None]).codes, self._blocks, strict=True):
            pooled = np.zeros((blocks[-1] + 1, SETTINGS.atoms), np.float32)
            pool_codes(codes.atoms, codes.weights, blocks, pooled, 1 / len(self._blocks))
            parts.append(pooled.ravel())
        parts.append(colour_stripes(halved(window)).ravel())
        return Look(np.concatenate(parts), float(cv2.meanStdDev(grey)[1][0, 0]), len(window))

    def odds(self, look: Look, score: float, absence: float) -> tuple[float, float]:
        """Return the log odds that this is the target: by the best template, and the first."""
        evidence = np.empty((len(self._templates), len(WEIGHTS_IN_SIGHT)))
        evidence[:, :3] = intersections(self._templates, look.histograms, self._ends)
        evidence[:, 3:] = look.contrast, score, 1.0
        evidence[:, 1:4] = np.minimum(evidence[:, 1:4] / (self._usual + 1e-3), MAX_SHARE)
        if look.channels != self._channels:
            evidence[:, 1:3] = FIRST_COLOUR_SIMILARITY
        weights = WEIGHTS_IN_SIGHT + absence * (WEIGHTS_AFTER_ABSENCE - WEIGHTS_IN_SIGHT)
        odds = (evidence @ weights).tolist()
        return max(odds), odds[_FIRST]

    def learn(self, look: Look) -> None:
        if look.channels != self._channels:
            # The camera has changed between colour and grey, so the old colours say nothing.
            self._templates[:, self._ends[0]:] = look.histograms[self._ends[0]:]
            self._channels = look.channels
        self._frames += 1
        shared = intersections(self._templates[:_FIRST], look.histograms, self._ends)[_RECENT]
        self._usual += max(RATE, 1 / self._frames) * ((*shared[1:], look.contrast) - self._usual)
        recent = self._templates[_RECENT]
        recent += np.float32(max(RATE, 1 / (self._frames + 1))) * (look.histograms - recent)
        snapshot, phase = divmod(self._frames, SNAPSHOT_PERIOD)
        if phase == 0:
            self._templates[_FIRST_SNAPSHOT + snapshot % SNAPSHOTS] = recent


def _grey(window: np.ndarray) -> np.ndarray:
    if len(window) == 1:
        return window[0]
    return LUMA[0] * window[0] + LUMA[1] * window[1] + LUMA[2] * window[2]
