"""How the target has looked, and how much a window resembles that."""

from typing import NamedTuple

import cv2
import numpy as np

from sparse_tracker_ros.appearance.local_histograms import HistogramSettings, LocalHistograms
from sparse_tracker_ros.frame import DEFAULT_DT, Ticker, blend_rate
from sparse_tracker_ros.kernels.features import halved
from sparse_tracker_ros.kernels.histograms import (
    colour_numbers,
    colour_stripes,
    intersections,
    pool_codes,
)
from sparse_tracker_ros.kernels.warp import LUMA
from sparse_tracker_ros.tuning import Tuning

SETTINGS = HistogramSettings(atoms=48, max_atoms=4, zero_mean=True, positive=True)
BLOCK = 8  # Codes are pooled over squares of this many pixels, so that limbs may move.
SNAPSHOTS = 8
MAX_SHARE = 1.1
FIRST_COLOUR_SIMILARITY = 0.8

_RECENT, FIRST_FRAME, _FIRST_SNAPSHOT = range(3)


class Look(NamedTuple):
    """One window: its sparse, colour and relative colour histograms end to end."""

    histograms: np.ndarray
    contrast: float
    texture: float  # What is left of the contrast without noise and shading.
    channels: int
    colours: np.ndarray  # Colour numbers, at half the window's size.


class Memory:
    """A running mean of the target's looks, the first frame's, and snapshots from in between.

    Windows are (channels, rows, columns) in 0..1. The dictionaries and the first frame's codes
    never change, so nothing that is learnt by mistake can reach them.
    """

    template_count = _FIRST_SNAPSHOT + SNAPSHOTS

    def __init__(self, window: np.ndarray, tuning: Tuning) -> None:
        self._tuning = tuning
        self._coder = LocalHistograms(_grey(window), np.random.default_rng(0), SETTINGS)
        self._blocks = []
        for size in SETTINGS.patch_sizes:
            rows, columns = (np.arange(0, side - size + 1, SETTINGS.stride) // BLOCK
                             for side in window.shape[1:])
            self._blocks.append((rows[:, None] * (columns[-1] + 1) + columns).ravel())
        first = self.look(window)
        colour_bins = colour_stripes(window).shape[1]
        self._ends = len(first.histograms) - colour_bins * np.array([2, 1, 0])
        self._templates = np.tile(first.histograms, (self.template_count, 1))
        self._usual = np.array([FIRST_COLOUR_SIMILARITY, FIRST_COLOUR_SIMILARITY, first.contrast])
        self._channels, self._age = first.channels, 0.0
        self._snapshot_turns, self._snapshots = Ticker(tuning.snapshot_period), 0

    def look(self, window: np.ndarray) -> Look:
        grey = _grey(window)
        parts = []
        for codes, blocks in zip(self._coder.encode(grey[None]).codes, self._blocks, strict=True):
            pooled = np.zeros((blocks[-1] + 1, SETTINGS.atoms), np.float32)
            pool_codes(codes.atoms, codes.weights, blocks, pooled, 1 / len(self._blocks))
            parts.append(pooled.ravel())
        half = halved(window)
        parts.append(colour_stripes(half).ravel())
        cells = halved(halved(grey[None]))[0]
        shading = cv2.blur(cells, (3, 3), borderType=cv2.BORDER_REPLICATE)
        return Look(np.concatenate(parts), _deviation(grey), _deviation(cells - shading),
                    len(window), colour_numbers(half))

    def compare(self, look: Look) -> np.ndarray:
        """Return the sparse, colour, relative colour and contrast cues against each template."""
        cues = np.empty((self.template_count, 4))
        cues[:, :3] = intersections(self._templates, look.histograms, self._ends)
        cues[:, 3] = look.contrast
        cues[:, 1:] = np.minimum(cues[:, 1:] / (self._usual + 1e-3), MAX_SHARE)
        if look.channels != self._channels:
            cues[:, 1:3] = FIRST_COLOUR_SIMILARITY
        return cues

    def learn(self, look: Look, seconds: float) -> None:
        if look.channels != self._channels:
            # The camera has changed between colour and grey, so the old colours say nothing.
            self._templates[:, self._ends[0]:] = look.histograms[self._ends[0]:]
            self._channels = look.channels
        memory, recent = self._tuning.look_memory, self._templates[_RECENT]
        shared, = intersections(recent[None], look.histograms, self._ends)
        self._usual += blend_rate(seconds, memory, self._age) * (
            (*shared[1:], look.contrast) - self._usual)
        rate = blend_rate(seconds, memory, self._age + DEFAULT_DT)
        recent += np.float32(rate) * (look.histograms - recent)
        self._age += seconds
        if self._snapshot_turns.advance(seconds):
            self._snapshots += 1
            self._templates[_FIRST_SNAPSHOT + self._snapshots % SNAPSHOTS] = recent


def _grey(window: np.ndarray) -> np.ndarray:
    if len(window) == 1:
        return window[0]
    return LUMA[0] * window[0] + LUMA[1] * window[1] + LUMA[2] * window[2]


def _deviation(pixels: np.ndarray) -> float:
    return float(cv2.meanStdDev(pixels)[1][0, 0])
