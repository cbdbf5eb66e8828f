"""The multiple-instance classifier on local sparse codes: section 3 of the MIL paper.

An instance is the concatenated codes of one window's patches, scaled to unit length. A bag is a
few windows. Stacks of bags are float32, shaped (bags, windows, *WINDOW).
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.kernels.jit import kernel
from sparse_tracker_ros.kernels.lanes import LANES, load, spread, store
from sparse_tracker_ros.kernels.lasso import Codes, Lasso, aligned_zeros
from sparse_tracker_ros.kernels.patches import extract_patches, patch_grid, unit_rows
from sparse_tracker_ros.methods.mil.svm import fit_svm

WINDOW = (20, 16)
PATCH_SIZE = 4
CORNERS = patch_grid(*WINDOW, PATCH_SIZE, 4)
CODING_PENALTY = 0.15
MAX_ATOMS = 3
KERNEL_WIDTH = 4.0  # σ², where squared distances run from 0 to 2.
SVM_PENALTY = 0.1  # λ in Eq. 6.


class Classifier(NamedTuple):
    """A dictionary, the instances in Ω (Eq. 7) as columns, and their weights."""

    dictionary: Lasso
    instances: np.ndarray
    weights: np.ndarray
    bias: float

    def similarities(self, windows: np.ndarray) -> np.ndarray:
        """Return S between each window and each instance in Ω."""
        codes = _encode(self.dictionary, windows)
        return _similarity(_cosines(codes, self.instances)[:, :len(self.weights)])

    def lone_scores(self, similarities: np.ndarray) -> np.ndarray:
        """Eq. 8 before its sign is taken, for each window as a bag of its own."""
        return np.einsum('ik,k->i', similarities, self.weights) + self.bias

    def bag_score(self, similarities: np.ndarray) -> float:
        """Eq. 8 before its sign is taken, for the windows as one bag."""
        return float(self.lone_scores(similarities.max(0, keepdims=True))[0])

    def support_scores(self, similarities: np.ndarray) -> np.ndarray:
        """Eq. 9 to 11: return h for each window of one bag; 0 for one outside Λ."""
        nearest = similarities == similarities.max(0)
        return np.einsum('ik,k->i', similarities * nearest, self.weights / nearest.sum(0))


def train(sources: np.ndarray, positive: np.ndarray,
          negative: np.ndarray) -> Generator[None, None, Classifier]:
    """Build the dictionary from the `sources` windows (Eq. 4), and fit Eq. 6 to the bags.

    It pauses between pieces of work. Bags come as pixels, because codes on an earlier dictionary
    would not compare with new ones.
    """
    trivial = np.eye(PATCH_SIZE**2, dtype=np.float32)
    atoms = np.concatenate([_patches(sources), trivial, -trivial])
    dictionary = Lasso(atoms, CODING_PENALTY, True, MAX_ATOMS)
    windows = np.concatenate([bags.reshape(-1, *WINDOW) for bags in (positive, negative)])
    codes = _encode(dictionary, windows)
    yield
    instances = _as_columns(codes.atoms, codes.weights, len(CORNERS), len(atoms))
    cosines = _cosines(codes, instances)[:, :len(windows)]
    # Section 3.3.1: a bag's features are its greatest similarities to every training instance.
    parts = np.split(cosines, [positive.shape[0] * positive.shape[1]])
    features = _similarity(np.concatenate([
        part.reshape(len(bags), -1, len(windows)).max(1)
        for part, bags in zip(parts, (positive, negative), strict=True)]))
    yield
    labels = np.repeat([1.0, -1.0], [len(positive), len(negative)])
    weights, bias = fit_svm(features, labels, SVM_PENALTY)
    chosen = np.flatnonzero(weights)
    rows = (chosen[:, None] * len(CORNERS) + np.arange(len(CORNERS))).ravel()
    instances = _as_columns(codes.atoms[rows], codes.weights[rows], len(CORNERS), len(atoms))
    return Classifier(dictionary, instances, weights[chosen].astype(np.float32), bias)


def _patches(windows: np.ndarray) -> np.ndarray:
    return extract_patches(windows, CORNERS, PATCH_SIZE, True)


def _encode(dictionary: Lasso, windows: np.ndarray) -> Codes:
    """Eq. 5 and 12, in their penalised form."""
    codes = dictionary.encode(_patches(windows))
    instances = unit_rows(codes.weights.reshape(len(windows), -1), False)
    return codes._replace(weights=instances.reshape(codes.weights.shape))


def _similarity(cosines: np.ndarray) -> np.ndarray:
    """Return exp(−‖a − b‖² / σ²) for unit-length instances."""
    return np.exp((cosines - 1) * np.float32(2 / KERNEL_WIDTH))


def _cosines(codes: Codes, instances: np.ndarray) -> np.ndarray:
    return _sparse_product(codes.atoms, codes.weights, len(CORNERS), instances)


def _as_columns(atoms: np.ndarray, weights: np.ndarray, patches: int,
                atom_count: int) -> np.ndarray:
    """Return each instance as a dense column, with zero columns up to a multiple of 2·LANES."""
    width = max(-(-len(atoms) // patches // (2 * LANES)), 1) * 2 * LANES
    columns = aligned_zeros(patches * atom_count, width)
    rows, slots = np.nonzero(weights)
    instances, places = np.divmod(rows, patches)
    columns[places * atom_count + atoms[rows, slots], instances] = weights[rows, slots]
    return columns


@kernel
def _sparse_product(atoms: np.ndarray, weights: np.ndarray, patches: int,
                    columns: np.ndarray) -> np.ndarray:
    count, atom_count = len(atoms) // patches, len(columns) // patches
    products = np.empty((count, columns.shape[1]), np.float32)
    for start in range(0, columns.shape[1], 2 * LANES):
        for window in range(count):
            left = right = spread(0)
            for patch in range(patches):
                row = np.uint64(window * patches + patch)
                for slot in range(atoms.shape[1]):
                    place, weight = patch * atom_count + atoms[row, slot], weights[row, slot]
                    left += weight * load(columns, place, start)
                    right += weight * load(columns, place, start + LANES)
            store(products, window, start, left)
            store(products, window, start + LANES, right)
    return products
