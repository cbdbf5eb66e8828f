"""Cut square patches out of windows, and scale them to unit length."""

import numpy as np

from sparse_tracker_ros.kernels.jit import kernel
from sparse_tracker_ros.kernels.lanes import LANES, load, spread, store, total, where_less

# A patch fainter than this in each pixel, half a grey level, is rounding noise: it is left short
# instead of being blown up to unit length.
_FAINTEST = 0.5 / 255
_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)[None]


def patch_grid(height: int, width: int, size: int, stride: int) -> np.ndarray:
    """Return the (row, column) of the top-left pixel of each patch, row by row."""
    if not 0 < size <= min(height, width, LANES):
        raise ValueError(f'a patch must be 1 to {min(height, width, LANES)} px a side, not {size}')
    corners = np.mgrid[:height - size + 1:stride, :width - size + 1:stride]
    return np.ascontiguousarray(corners.reshape(2, -1).T, dtype=np.int64)


@kernel
def unit_rows(rows: np.ndarray, zero_mean: bool) -> np.ndarray:
    """Scale each row of a float32 matrix to unit length, leaving a blank one blank."""
    count, length = rows.shape
    scaled = np.empty((count, length), np.float32)
    for row in range(count):
        mean = squares = np.float32(0)
        for i in range(length if zero_mean else 0):
            mean += rows[row, i]
        mean /= np.float32(length)
        for i in range(length):
            squares += (rows[row, i] - mean) * (rows[row, i] - mean)
        scale = np.float32(1 / max(np.sqrt(squares), _FAINTEST * np.sqrt(length)))
        for i in range(length):
            scaled[row, i] = (rows[row, i] - mean) * scale
    return scaled


@kernel
def extract_patches(windows: np.ndarray, corners: np.ndarray, size: int,
                    zero_mean: bool) -> np.ndarray:
    """Return the unit-length patches at `corners` of (n, height, width) float32 windows.

    The result has one row of size² pixels for each patch, window by window.
    """
    count, height, width = windows.shape
    length = size * size
    # Each row of a patch is moved as one whole vector, so both ends need room to overhang.
    pixels = np.zeros((height, width + LANES), np.float32)
    memory = np.empty((1, count * len(corners) * length + LANES), np.float32)
    inside = where_less(load(_LANE_NUMBERS, 0, 0), size, 1, 0)
    mean_weight = np.float32(1 / length if zero_mean else 0)
    shortest = np.float32(_FAINTEST * size)
    end = 0
    for window in range(count):
        for row in range(height):
            for column in range(width):
                pixels[row, column] = windows[window, row, column]
        for patch in range(len(corners)):
            top, left = corners[patch, 0], corners[patch, 1]
            sums = squares = spread(0)
            for row in range(top, top + size):
                sums += load(pixels, row, left)
            mean = total(sums * inside) * mean_weight
            for row in range(top, top + size):
                centred = load(pixels, row, left) - mean
                squares += centred * centred
            scale = np.float32(1) / max(np.sqrt(total(squares * inside)), shortest)
            for row in range(top, top + size):
                store(memory, 0, end, (load(pixels, row, left) - mean) * scale)
                end += size
    return memory.reshape(-1)[:end].reshape(count * len(corners), length)
