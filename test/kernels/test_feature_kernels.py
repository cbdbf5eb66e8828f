from hypothesis import given
from hypothesis import strategies as st
import numpy as np
import pytest
from scipy import fft
from scipy.ndimage import maximum_filter

from sparse_tracker_ros.kernels import features, histograms, spectra

SEEDS = st.integers(0, 2**32 - 1)


def reference_cells(window):
    """The same features, written plainly."""
    bins, (_, rows, columns) = features.ORIENTATIONS, window.shape
    xs = window[:, 1:-1, 2:] - window[:, 1:-1, :-2]
    ys = window[:, 2:, 1:-1] - window[:, :-2, 1:-1]
    gradient = np.take_along_axis(xs + 1j * ys, np.hypot(xs, ys).argmax(0)[None], 0)[0]
    turns = np.angle(gradient) / (2 * np.pi) * bins - np.arange(bins)[:, None, None]
    votes = np.abs(gradient) * np.maximum(1 - np.abs((turns + bins / 2) % bins - bins / 2), 0)
    down, across = (
        np.maximum(1 - np.abs((np.arange(1, side - 1) + 0.5) / 4 - 0.5
                              - np.arange(side // 4)[:, None]), 0) for side in (rows, columns))
    cells = down @ votes @ across.T
    energy = np.pad(((cells[:bins // 2] + cells[bins // 2:])**2).sum(0), 1, mode='edge')
    blocks = np.sqrt(energy[1:, 1:] + energy[1:, :-1] + energy[:-1, 1:] + energy[:-1, :-1] + 0.03)
    return sum(np.minimum(cells / norm, 0.25) for norm in (
        blocks[1:, 1:], blocks[1:, :-1], blocks[:-1, 1:], blocks[:-1, :-1])) / 2


@given(SEEDS, st.sampled_from([1, 3]), st.integers(1, 6), st.integers(1, 6))
def test_orientation_cells_match_a_plain_version(seed, channels, rows, columns):
    window = np.random.default_rng(seed).random((channels, 4 * rows, 4 * columns), np.float32)
    np.testing.assert_allclose(
        features.orientation_cells(window[None])[0], reference_cells(window), atol=0.015)


def test_halving_takes_block_means():
    planes = np.random.default_rng(0).random((3, 6, 8), np.float32)
    np.testing.assert_allclose(
        features.halved(planes), planes.reshape(3, 3, 2, 4, 2).mean((2, 4)), atol=1e-6)


@given(SEEDS)
def test_spectral_arithmetic_matches_numpy(seed):
    maps = np.random.default_rng(seed).standard_normal((3, 4, 6, 6), np.float32)
    first, second, probe = fft.rfft2(maps)
    covariance = np.zeros((4, 4, first[0].size), np.float32)
    spectra.blend_covariance(covariance, first, 1.0)
    spectra.blend_covariance(covariance, second, 0.25)
    expected = sum(weight * sample * (sample.conj() * probe).sum(0)
                   for weight, sample in ((0.75, first), (0.25, second)))
    np.testing.assert_allclose(spectra.apply_covariance(covariance, probe), expected, atol=0.01)
    np.testing.assert_allclose(
        spectra.correlate(first, probe), (first * probe.conj()).sum(0), atol=1e-3)
    assert spectra.inner_product(first, second) == pytest.approx(
        (maps[0] * maps[1]).sum(), abs=1e-3)


@given(st.floats(-9, 9), st.floats(-9, 9))
def test_a_peak_is_found_between_cells(x, y):
    shifts = fft.fftfreq(36, 1 / 36)
    bump = np.exp(-((shifts[:, None] - y)**2 + (shifts - x)**2) / 4).astype(np.float32)
    found = spectra.climb_peak(fft.rfft2(bump), float(round(x)), float(round(y)))
    assert found == pytest.approx((x, y), abs=0.01)


@given(SEEDS, st.integers(5, 36), st.floats(0, 1), st.sampled_from([0, -9]))
def test_local_maxima_match_a_maximum_filter(seed, side, share, offset):
    scores = np.random.default_rng(seed).standard_normal((side, side), np.float32) + offset
    is_peak = ((scores == maximum_filter(scores, 5, mode='wrap'))
               & (scores >= min(share * float(scores.max()), scores.max())))
    shifts = fft.fftfreq(side, 1 / side).round()
    assert sorted(spectra.local_maxima(scores, share)) == sorted(
        (scores[row, column], shifts[column], shifts[row]) for row, column in np.argwhere(is_peak))


def test_a_plateau_is_one_peak_and_a_flat_map_peaks_at_no_shift():
    scores = np.zeros((12, 12), np.float32)
    assert spectra.local_maxima(scores, 0.5) == [(0, 0, 0)]
    scores[3:5, 2:4] = 1
    assert spectra.local_maxima(scores, 0.5) == [(1, 2, 3)]


def test_pooling_weighs_coded_patches_alike():
    atoms = np.array([[0, 1], [1, 0], [2, 0]], np.int32)
    weights = np.array([[3, 1], [0, 0], [9, 0]], np.float32)
    pooled = np.zeros((2, 3), np.float32)
    histograms.pool_codes(atoms, weights, np.array([0, 0, 1]), pooled, 1.0)
    np.testing.assert_allclose(pooled, [[0.375, 0.125, 0], [0, 0, 0.5]])


def test_only_the_relative_colours_survive_a_change_of_light():
    planes = np.random.default_rng(0).random((3, 16, 16), np.float32) / 2 + np.float32(0.5)
    bright = histograms.colour_stripes(planes)
    dim = histograms.colour_stripes(planes * np.float32([0.3, 0.4, 0.5])[:, None, None])
    np.testing.assert_allclose(bright.sum(1), 1, atol=1e-4)
    (plain, relative), = histograms.intersections(
        bright.reshape(1, -1), dim.ravel(), bright.shape[1] * np.array([1, 2]))
    assert (plain, relative) == pytest.approx(np.minimum(bright, dim).sum(1), abs=1e-4)
    assert plain < 0.05 and relative > 0.9
