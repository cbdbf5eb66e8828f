"""Where the MIL tracker's training bags come from, and which of them it remembers."""

from collections import deque

import numpy as np

from sparse_tracker_ros.kernels.patches import unit_rows
from sparse_tracker_ros.kernels.warp import warp_windows
from sparse_tracker_ros.methods.mil.classifier import WINDOW

POSITIVE_BAG_SIZE, NEGATIVE_BAG_SIZE = 3, 2
# Lengths are shares of the window's side.
BAG_RADIUS = 0.045
NEGATIVE_RING = (0.17, 0.8)
WRONG_SIZE_SHARE = 0.125  # Of the negative bags: on the target, but too large or too small.

NEGATIVES_AN_UPDATE = 16
REMEMBERED_UPDATES = 5
REMEMBERED_POSITIVES = 36
_GOLDEN_ANGLE = 2.4


def draw_bags(image: np.ndarray, warp: np.ndarray, rng: np.random.Generator, positives: int,
              negatives: int) -> tuple[np.ndarray, np.ndarray]:
    """Return stacks of positive and negative bags. The very first window is the warp's own."""
    angles = (np.arange(negatives) + rng.random(negatives)) * _GOLDEN_ANGLE
    radii = rng.uniform(*NEGATIVE_RING, negatives)
    resized = int(negatives * WRONG_SIZE_SHARE)
    radii[:resized] /= 10
    centres = np.tile(warp, (negatives, 1))
    centres[:, :2] += np.c_[np.cos(angles), np.sin(angles)] * radii[:, None] * warp[2:4]
    growth = np.exp((-1)**np.arange(resized) * rng.uniform(0.25, 0.45, resized))
    centres[:resized, 2:4] *= growth[:, None]

    split = positives * POSITIVE_BAG_SIZE
    warps = np.concatenate([np.tile(warp, (split, 1)), centres.repeat(NEGATIVE_BAG_SIZE, 0)])
    warps[1:, :2] += rng.standard_normal((len(warps) - 1, 2)) * BAG_RADIUS * warp[2:4]
    windows = warp_windows(image, warps, WINDOW)
    return (windows[:split].reshape(positives, -1, *WINDOW),
            windows[split:].reshape(negatives, -1, *WINDOW))


class BagMemory:
    """The first positive bag, a varied choice of later ones, and the latest negative bags."""

    def __init__(self, positive: np.ndarray, negative: np.ndarray) -> None:
        self.positive = positive[:1]
        self._negatives = deque([negative[-NEGATIVES_AN_UPDATE:]], REMEMBERED_UPDATES)

    @property
    def negative(self) -> np.ndarray:
        return np.concatenate(self._negatives)

    def add(self, positive: np.ndarray, negative: np.ndarray) -> None:
        """Take in one frame's bags. When full, forget the positive most like an earlier one."""
        self._negatives.append(negative)
        self.positive = np.concatenate([self.positive, positive])
        if len(self.positive) > REMEMBERED_POSITIVES:
            earlier = self.positive[:-1, 0].copy()
            looks = unit_rows(earlier.reshape(len(earlier), -1), True)
            likeness = np.tril(np.einsum('ik,jk->ij', looks, looks), -1).max(1)
            self.positive = np.delete(self.positive, 1 + likeness[1:].argmax(), 0)

    def dictionary_sources(self) -> np.ndarray:
        """Return the target's first and latest windows, and two from between them."""
        count = len(self.positive)
        return self.positive[sorted({0, count // 2, count * 3 // 4, count - 1}), 0]
