from hypothesis import given
from hypothesis import strategies as st
import numpy as np
import pytest

from sparse_tracker_ros.kernels.patches import extract_patches, patch_grid, unit_rows


def test_the_papers_patch_counts():
    assert [len(patch_grid(32, 32, size, 2)) for size in (4, 6, 9)] == [225, 196, 144]


def test_a_patch_larger_than_the_window_is_refused():
    with pytest.raises(ValueError, match='1 to 8 px a side, not 9'):
        patch_grid(8, 32, 9, 2)


@given(height=st.integers(16, 33), width=st.integers(16, 33), size=st.integers(2, 16),
       stride=st.integers(1, 5), zero_mean=st.booleans())
def test_patches_match_numpy(height, width, size, stride, zero_mean):
    windows = np.random.default_rng(0).random((2, height, width), np.float32)
    views = np.lib.stride_tricks.sliding_window_view(windows, (size, size), axis=(1, 2))
    raw = np.ascontiguousarray(views[:, ::stride, ::stride]).reshape(-1, size * size)
    expected = raw - zero_mean * raw.mean(1, keepdims=True)
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    patches = extract_patches(windows, patch_grid(height, width, size, stride), size, zero_mean)
    np.testing.assert_allclose(patches, expected, atol=1e-5)
    np.testing.assert_allclose(unit_rows(raw, zero_mean), expected, atol=1e-5)


@pytest.mark.parametrize('level, zero_mean', [(0.0, False), (0.0, True), (0.7, True)])
def test_a_blank_patch_is_not_blown_up(level, zero_mean):
    windows = np.full((1, 9, 9), level, np.float32)
    assert np.abs(extract_patches(windows, patch_grid(9, 9, 9, 1), 9, zero_mean)).max() < 1e-4
    assert np.abs(unit_rows(windows.reshape(1, -1), zero_mean)).max() < 1e-4
