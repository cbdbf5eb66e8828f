"""The generative multi-scale local model: section 3 of the multi-scale paper."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.kernels.jit import kernel
from sparse_tracker_ros.kernels.lasso import Codes, Lasso, as_columns, multiply
from sparse_tracker_ros.kernels.patches import extract_patches, patch_grid, unit_rows

_KMEANS_ROUNDS = 10


@dataclass(frozen=True)
class HistogramSettings:
    """How windows are cut and coded. The defaults are the paper's."""

    patch_sizes: tuple[int, ...] = (4, 6, 9)
    stride: int = 2
    atoms: int = 50
    max_atoms: int | None = None
    zero_mean: bool = False
    positive: bool = False
    penalty: float = 0.01
    outlier_residual: float = 0.04  # Eq. 8. A residual is at most 1.


class Histograms(NamedTuple):
    """The coded patches of some windows. For each scale: which patches, and their codes."""

    patches: Sequence[np.ndarray]
    codes: Sequence[Codes]

    def residuals(self, scale: int) -> np.ndarray:
        """Return the squared reconstruction errors, as (windows, patches)."""
        return self.codes[scale].residuals.reshape(-1, len(self.patches[scale]))


# For each scale, a (patches, atoms) matrix whose rows sum to 1, or to 0 for a blank patch.
Template = list[np.ndarray]


class LocalHistograms:
    """Dictionaries learnt from one window, with which to code others and compare them.

    Windows are float32 grey images in 0..1. The model holds no template, so that a caller can
    code a window once and compare it with several.
    """

    def __init__(self, window: np.ndarray, rng: np.random.Generator,
                 settings: HistogramSettings) -> None:
        self.settings = settings
        self.corners = [patch_grid(window.shape[0], window.shape[1], size, settings.stride)
                        for size in settings.patch_sizes]
        self._all_patches = [np.arange(len(corners)) for corners in self.corners]
        self.dictionaries = []
        for size, corners in zip(settings.patch_sizes, self.corners, strict=True):
            patches = extract_patches(window[None], corners, size, settings.zero_mean)
            atoms = unit_rows(_cluster_centres(patches, settings.atoms, rng), False)
            self.dictionaries.append(
                Lasso(atoms, settings.penalty, settings.positive, settings.max_atoms))

    def encode(self, windows: np.ndarray,
               patches: Sequence[np.ndarray] | None = None) -> Histograms:
        """Eq. 5: code n windows. `patches` picks some of each scale's patches by number."""
        patches = self._all_patches if patches is None else patches
        return Histograms(patches, [
            dictionary.encode(
                extract_patches(windows, corners.take(chosen, 0), size, self.settings.zero_mean))
            for size, corners, chosen, dictionary in zip(
                self.settings.patch_sizes, self.corners, patches, self.dictionaries, strict=True)])

    def template(self, histograms: Histograms, window: int = 0) -> Template:
        """Eq. 6: return one coded window's normalised histograms."""
        return [_histograms(codes.atoms, codes.weights, window * len(patches), len(patches),
                            self.settings.atoms)
                for codes, patches in zip(histograms.codes, histograms.patches, strict=True)]

    def matches(self, histograms: Histograms, template: Template) -> list[np.ndarray]:
        """Eq. 7 to 9: return each patch's intersection with the template; an outlier's is 0.

        There is one (windows, patches) matrix in 0..1 for each scale.
        """
        return [_intersect(*codes, patches, expected, self.settings.outlier_residual)
                for codes, patches, expected in zip(
                    histograms.codes, histograms.patches, template, strict=True)]

    def similarity(self, histograms: Histograms, template: Template) -> np.ndarray:
        """Eq. 9: return each window's similarity to the template, from 0 to 1.

        The mean over a scale's clean patches, times Eq. 10's weight, is the mean over them all.
        """
        means = [matches.sum(1) / matches.shape[1]
                 for matches in self.matches(histograms, template)]
        return np.add.reduce(means) / len(means)

    def clean_shares(self, histograms: Histograms) -> np.ndarray:
        """Eq. 10: return the share of patches that are not outliers, as (windows, scales)."""
        return np.stack([(histograms.residuals(scale) < self.settings.outlier_residual).mean(1)
                         for scale in range(len(histograms.codes))], axis=1)


def _cluster_centres(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Run k-means. Importing scikit-learn's would take longer than loading every kernel."""
    centres = points[rng.choice(len(points), count, replace=len(points) < count)]
    columns = as_columns(np.ascontiguousarray(points.T))
    for _ in range(_KMEANS_ROUNDS):
        closeness = multiply(points, as_columns(centres))[:, :count] - (centres**2).sum(1) / 2
        members = (closeness.argmax(1) == np.arange(count)[:, None]).astype(np.float32)
        sizes = members.sum(1, keepdims=True)
        sums = multiply(members, columns)[:, :points.shape[1]]
        centres = np.where(sizes > 0, sums / np.maximum(sizes, 1), centres)
    return centres


@kernel
def _histograms(atoms: np.ndarray, weights: np.ndarray, first: int, count: int,
                atom_count: int) -> np.ndarray:
    histograms = np.zeros((count, atom_count), np.float32)
    for patch in range(count):
        row, mass = first + patch, np.float32(1e-12)
        for slot in range(weights.shape[1]):
            mass += abs(weights[row, slot])
        for slot in range(weights.shape[1]):
            histograms[patch, atoms[row, slot]] += abs(weights[row, slot]) / mass
    return histograms


@kernel
def _intersect(atoms: np.ndarray, weights: np.ndarray, residuals: np.ndarray, patches: np.ndarray,
               template: np.ndarray, outlier_residual: float) -> np.ndarray:
    matches = np.zeros((len(atoms) // len(patches), len(patches)), np.float32)
    for window in range(len(matches)):
        for place in range(len(patches)):
            row, patch = np.uint64(window * len(patches) + place), np.uint64(patches[place])
            mass, shared, size = np.float32(0), np.float32(0), 0
            while size < weights.shape[1] and weights[row, size] != 0:
                mass += abs(weights[row, size])
                size += 1
            for slot in range(size):
                expected = template[patch, np.uint32(atoms[row, slot])]
                shared += min(abs(weights[row, slot]), mass * expected)
            if size > 0 and residuals[row] < outlier_residual:
                matches[window, place] = shared / mass
    return matches
