"""A linear classifier of target against background, evaluated at every shift at once by FFT."""

import cv2
import numpy as np
from scipy import fft

from sparse_tracker_ros.kernels.spectra import (
    apply_covariance,
    blend_covariance,
    correlate,
    inner_product,
)
from sparse_tracker_ros.tuning import Tuning

FIRST_STEPS = 30


class CorrelationFilter:
    """Minimises `sum_t a_t |x_t * f - y|^2 + |w . f|^2 + s sum_cells |f_cell|` over filters f.

    Past samples x_t, with weights a_t that fade, are kept as one covariance for each frequency,
    so every frame counts exactly and the cost does not grow. y is a narrow Gaussian, and the
    penalty w rises toward the edge of the box, and where the foreground masks that came with the
    samples show background. The last term, a group lasso, shrinks the cells that help least, and
    f is zero outside a small support. Samples are the half spectra of square feature maps that
    are centred on the target.
    """

    def __init__(self, sample: np.ndarray, mask: np.ndarray, target_cells: tuple[float, float],
                 tuning: Tuning) -> None:
        self._tuning = tuning
        channels, side, half = sample.shape
        width, height = target_cells
        shifts = fft.fftfreq(side, 1 / side)
        variance = tuning.label_width**2 * width * height
        label = np.exp(-(shifts[:, None]**2 + shifts**2) / (2 * variance))
        self._label = fft.rfft2(label).real.astype(np.float32)
        offsets = np.abs(np.arange(side) - (side - 1) / 2)
        rows = np.flatnonzero(offsets <= height * tuning.filter_support / 2 + 0.5)
        columns = np.flatnonzero(offsets <= width * tuning.filter_support / 2 + 0.5)
        self._rows = slice(rows[0], rows[-1] + 1)
        self._columns = slice(columns[0], columns[-1] + 1)
        distances = (2 * offsets[rows, None] / height)**2 + (2 * offsets[columns] / width)**2
        self._mask = np.zeros(distances.shape, np.float32)
        self._edge_ridge = tuning.filter_ridge * (
            1 + tuning.filter_edge_penalty * distances.astype(np.float32))**2
        self._covariance = np.zeros((channels, channels, side * half), np.float32)
        self._wanted = np.zeros_like(sample)
        self._spectra = np.zeros_like(sample)
        self.weights = np.zeros((channels, len(rows), len(columns)), np.float32)
        self.learn(sample, mask, 1.0, FIRST_STEPS)

    def respond(self, sample: np.ndarray) -> np.ndarray:
        """Return the spectrum of the score at each shift: near 1 on the target, 0 elsewhere."""
        return correlate(sample, self._spectra)

    def learn(self, sample: np.ndarray, mask: np.ndarray, rate: float, steps: int = 1) -> None:
        """Add a sample, and take preconditioned steps downhill from the last filter."""
        self._mask += np.float32(rate) * (mask[self._rows, self._columns] - self._mask)
        background = 1 - self._mask / (self._mask.max() + np.float32(1e-6))
        self._ridge = self._edge_ridge + np.float32(self._tuning.filter_mask) * background**4
        blend_covariance(self._covariance, sample, rate)
        self._wanted *= np.float32(1 - rate)
        self._wanted += sample * (self._label * np.float32(rate))
        energy = np.einsum('ccf->cf', self._covariance).reshape(sample.shape)
        scaling = 2 / (energy + (energy.sum(0) / len(energy) + 2 * _mean(self._ridge)))
        for _ in range(steps):
            self._descend(scaling)

    def _descend(self, scaling: np.ndarray) -> None:
        # Reweighting the ridge by each cell's size minimises the group lasso.
        sizes = np.sqrt((self.weights**2).sum(0)) + 1e-9
        penalty = self._ridge + self._tuning.filter_sparsity / (sizes / _mean(sizes) + 0.05)
        misfit = self._wanted - apply_covariance(self._covariance, self._spectra)
        downhill = self._on_support(misfit) - penalty * self.weights
        direction = self._on_support(self._spectra_of(downhill) * scaling)
        spectra = self._spectra_of(direction)
        curvature = (inner_product(spectra, apply_covariance(self._covariance, spectra))
                     + float((penalty * direction**2).sum()))
        length = np.float32(float((downhill * direction).sum()) / (abs(curvature) + 1e-20))
        self.weights += length * direction
        self._spectra += length * spectra

    def _on_support(self, spectra: np.ndarray) -> np.ndarray:
        """Transform back only the rows that the support has."""
        return fft.irfft(fft.ifft(spectra, axis=1)[:, self._rows])[:, :, self._columns]

    def _spectra_of(self, weights: np.ndarray) -> np.ndarray:
        return padded_spectra(weights, len(self._label), self._rows, self._columns)


def padded_spectra(weights: np.ndarray, side: int, rows: slice | np.ndarray,
                   columns: slice | np.ndarray) -> np.ndarray:
    """Return the half spectra of square maps that are zero but for these rows and columns."""
    lines = np.zeros((*weights.shape[:2], side), np.float32)
    lines[:, :, columns] = weights
    spectra = np.zeros((len(weights), side, side // 2 + 1), np.complex64)
    spectra[:, rows] = fft.rfft(lines)
    return fft.fft(spectra, axis=1, overwrite_x=True)


def _mean(values: np.ndarray) -> float:
    """NumPy's own takes ten times as long on so few."""
    return cv2.mean(values)[0]
