"""Arithmetic on the half spectra of feature maps, shaped (channels, rows, columns / 2 + 1).

A covariance holds one Hermitian matrix for each frequency, as float32 (channels, channels,
frequencies): real parts on and below the diagonal, and imaginary parts mirrored above it.
"""

import math

import numpy as np

from sparse_tracker_ros.kernels.jit import kernel

_NEWTON_ROUNDS = 2
_MAX_NEWTON_STEP = 0.5


@kernel
def correlate(spectra: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """Return the spectrum of the response, summed over channels."""
    out = np.zeros(spectra.shape[1:], np.complex64)
    flat = out.reshape(out.size)
    for channel in range(len(spectra)):
        signal, weights = spectra[channel].reshape(out.size), filters[channel].reshape(out.size)
        for at in range(out.size):
            flat[at] += signal[at] * np.conj(weights[at])
    return out


@kernel
def blend_covariance(covariance: np.ndarray, spectra: np.ndarray, rate: float) -> None:
    """Move each frequency's matrix toward the outer product of this sample with itself."""
    real, imaginary = _parts(spectra)
    keep, take = np.float32(1 - rate), np.float32(rate)
    for row in range(len(real)):
        a, b = real[row], imaginary[row]
        for column in range(row + 1):
            c, d = real[column], imaginary[column]
            below, above = covariance[row, column], covariance[column, row]
            for at in range(len(a)):
                below[at] = keep * below[at] + take * (a[at] * c[at] + b[at] * d[at])
            for at in range(len(a) if column < row else 0):
                above[at] = keep * above[at] + take * (b[at] * c[at] - a[at] * d[at])


@kernel
def apply_covariance(covariance: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """Multiply each frequency's channels by its matrix."""
    real, imaginary = _parts(spectra)
    channels, size = real.shape
    out = np.empty_like(spectra)
    sum_real, sum_imaginary = np.empty(size, np.float32), np.empty(size, np.float32)
    for row in range(channels):
        sum_real[:] = 0
        sum_imaginary[:] = 0
        for column in range(channels):
            low, high = min(row, column), max(row, column)
            below, above = covariance[high, low], covariance[low, high]
            sign = np.float32(np.sign(row - column))
            c, d = real[column], imaginary[column]
            for at in range(size):
                a, b = below[at], sign * above[at]
                sum_real[at] += a * c[at] - b * d[at]
                sum_imaginary[at] += a * d[at] + b * c[at]
        flat = out[row].reshape(size)
        for at in range(size):
            flat[at] = complex(sum_real[at], sum_imaginary[at])
    return out


@kernel
def inner_product(first: np.ndarray, second: np.ndarray) -> float:
    """Return the dot product of the two real maps, of even width, that have these spectra."""
    _, rows, columns = first.shape
    a, b = first.reshape(first.size), second.reshape(first.size)
    total = np.float32(0)
    for at in range(len(a)):
        total += a[at].real * b[at].real + a[at].imag * b[at].imag
    # Every column but the first and the last stands for its mirror image too.
    total *= np.float32(2)
    for start in range(0, len(a), columns):
        for at in (start, start + columns - 1):
            total -= a[at].real * b[at].real + a[at].imag * b[at].imag
    return float(total) / (rows * 2 * (columns - 1))


@kernel
def climb_peak(spectrum: np.ndarray, x: float, y: float) -> tuple[float, float]:
    """Return the peak near (x, y), by Newton's method on the Fourier series."""
    rows, half = spectrum.shape
    columns = 2 * (half - 1)
    waves = np.empty(half - 1, np.complex128)
    for _ in range(_NEWTON_ROUNDS):
        for column in range(half - 1):
            phase = 2 * math.pi * column * x / columns
            waves[column] = min(column + 1, 2) * complex(math.cos(phase), math.sin(phase))
        slope_x = slope_y = bend_x = bend_y = bend_xy = 0.0
        for row in range(1 - rows // 2, rows // 2):
            plain = once = twice = 0j
            for column in range(half - 1):
                term = spectrum[row, column] * waves[column]
                rate_x = 2 * math.pi * column / columns
                plain, once, twice = plain + term, once + term * rate_x, twice + term * rate_x**2
            rate_y = 2 * math.pi * row / rows
            wave = complex(math.cos(rate_y * y), math.sin(rate_y * y))
            plain, once, twice = plain * wave, once * wave, twice * wave
            slope_x, slope_y = slope_x - once.imag, slope_y - rate_y * plain.imag
            bend_x, bend_y = bend_x - twice.real, bend_y - rate_y**2 * plain.real
            bend_xy -= rate_y * once.real
        determinant = bend_x * bend_y - bend_xy**2
        if determinant <= 1e-12 or bend_x >= 0:
            break
        step_x = (bend_xy * slope_y - bend_y * slope_x) / determinant
        step_y = (bend_xy * slope_x - bend_x * slope_y) / determinant
        x += min(max(step_x, -_MAX_NEWTON_STEP), _MAX_NEWTON_STEP)
        y += min(max(step_y, -_MAX_NEWTON_STEP), _MAX_NEWTON_STEP)
    return x, y


@kernel
def local_maxima(scores: np.ndarray, least_share: float) -> list[tuple[float, int, int]]:
    """Return the score and the x and y shift of each peak that has this share of the highest.

    The map wraps around. A peak is the highest within two cells.
    """
    side, top = len(scores), scores.max()
    least, peaks = min(top * least_share, top), []
    for row in range(side):
        for column in range(side):
            score = scores[row, column]
            is_peak = score >= least
            for near in range(25 if is_peak else 0):
                other = scores[(row + near // 5 - 2) % side, (column + near % 5 - 2) % side]
                is_peak &= other < score or other == score and near >= 12
            if is_peak:
                peaks.append((float(score), (column + side // 2) % side - side // 2,
                              (row + side // 2) % side - side // 2))
    return peaks or [(float(top), 0, 0)]


@kernel
def _parts(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split into real and imaginary (channels, frequencies), on which loops vectorise."""
    flat = spectra.reshape(spectra.size)
    real, imaginary = np.empty(len(flat), np.float32), np.empty(len(flat), np.float32)
    for at in range(len(flat)):
        real[at], imaginary[at] = flat[at].real, flat[at].imag
    return real.reshape(len(spectra), -1), imaginary.reshape(len(spectra), -1)
