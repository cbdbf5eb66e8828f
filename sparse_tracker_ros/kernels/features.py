"""Features of small square cells of a window: gradient orientations and mean colour."""

import math

import numpy as np

from sparse_tracker_ros.kernels.jit import kernel
from sparse_tracker_ros.kernels.lanes import LANES, larger, load, spread, store

CELL = 4
ORIENTATIONS = 12

# A lane for each orientation, and one more for the wrap-around.
_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)[None]
_CLIP = 0.25
_ENERGY_FLOOR = 0.03  # Keeps sensor noise on a blank wall from looking like texture.


@kernel
def orientation_cells(windows: np.ndarray) -> np.ndarray:
    """Return contrast-normalised histograms of gradient direction, after Felzenszwalb's HOG.

    Windows are (n, channels, rows, columns), in whole cells; the result is
    (n, ORIENTATIONS, rows / CELL, columns / CELL).
    """
    count, _, rows, columns = windows.shape
    cells = np.empty((count, ORIENTATIONS, rows // CELL, columns // CELL), np.float32)
    for index in range(count):
        angles, magnitudes = _polar_gradients(windows[index])
        _pool_votes(angles, magnitudes, cells[index])
        _normalise(cells[index])
    return cells


@kernel
def halved(planes: np.ndarray) -> np.ndarray:
    """Return the mean of each 2x2 block of (planes, rows, columns)."""
    count, rows, columns = planes.shape
    out = np.empty((count, rows // 2, columns // 2), np.float32)
    for plane in range(count):
        for row in range(rows // 2):
            upper, lower = planes[plane, 2 * row], planes[plane, 2 * row + 1]
            line = out[plane, row]
            for x in range(columns // 2):
                line[x] = np.float32(0.25) * (
                    upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1])
    return out


@kernel
def filter_features(orientations: np.ndarray, colours: np.ndarray,
                    taper: np.ndarray) -> np.ndarray:
    """Stack cells' orientations, brightness and two opponent colours, centred and tapered."""
    size = taper.size
    features = np.empty((ORIENTATIONS + 3, taper.shape[0], taper.shape[1]), np.float32)
    flat, weights = features.reshape(-1, size), taper.reshape(size)
    blue, red = colours[0].reshape(size), colours[len(colours) - 1].reshape(size)
    green = colours[len(colours) // 2].reshape(size)
    for at in range(size):
        flat[ORIENTATIONS, at] = (blue[at] + green[at] + red[at]) * np.float32(0.5 / 3)
        flat[ORIENTATIONS + 1, at] = red[at] - green[at]
        flat[ORIENTATIONS + 2, at] = (red[at] + green[at]) * np.float32(0.5) - blue[at]
    for channel in range(len(flat)):
        out = flat[channel]
        source = orientations[channel].reshape(size) if channel < ORIENTATIONS else out.copy()
        mean = np.float32(0)
        for at in range(size):
            mean += source[at]
        mean /= np.float32(size)
        for at in range(size):
            out[at] = (source[at] - mean) * weights[at]
    return features


@kernel
def _polar_gradients(window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the angle, in orientations, and the magnitude of each pixel's strongest gradient."""
    channels, rows, columns = window.shape
    size, inner = rows * columns, (rows - 2) * columns
    flat = window.reshape(channels, size)
    xs, ys = np.zeros(size, np.float32), np.zeros(size, np.float32)
    best_x, best_y = xs[columns:], ys[columns:]
    for channel in range(channels):
        left, right = flat[channel, columns - 1:], flat[channel, columns + 1:]
        above, below = flat[channel], flat[channel, 2 * columns:]
        for at in range(inner):
            x, y = right[at] - left[at], below[at] - above[at]
            old_x, old_y = best_x[at], best_y[at]
            stronger = x * x + y * y > old_x * old_x + old_y * old_y
            best_x[at] = x if stronger else old_x
            best_y[at] = y if stronger else old_y
    for at in range(size):
        x, y = xs[at], ys[at]
        # A cubic arctangent, in quarter turns: within 0.4 degrees, and it vectorises.
        slope = (abs(y) - abs(x)) / (abs(x) + abs(y) + np.float32(1e-12))
        angle = np.float32(0.5) + slope * (np.float32(0.619) - np.float32(0.119) * slope * slope)
        angle = np.float32(2) - angle if x < 0 else angle
        angle = np.float32(4) - angle if y < 0 else angle
        xs[at] = min(max(angle * np.float32(ORIENTATIONS / 4), np.float32(0)),
                     np.float32(ORIENTATIONS))
        ys[at] = math.sqrt(x * x + y * y)
    return xs, ys


@kernel
def _pool_votes(angles: np.ndarray, magnitudes: np.ndarray, cells: np.ndarray) -> None:
    """Share each pixel's vote between two orientations and four cells: down first, then across."""
    _, rows, columns = cells.shape
    width, numbers = columns * CELL, load(_LANE_NUMBERS, 0, 0)
    # Each column of pixels' votes for this row of cells, and so far for the next.
    strip, carried = np.zeros((width, LANES), np.float32), np.zeros((width, LANES), np.float32)
    across = np.empty((columns, LANES), np.float32)
    for row in range(-1, rows):
        top = row * CELL + CELL // 2
        first, last = max(top, 1), min(top + CELL, rows * CELL - 1)
        for x in range(1, width - 1):
            both = far = spread(0)
            for step in range(CELL):
                if not first <= top + step < last:
                    continue
                at = np.uint64((top + step) * width + x)
                offset = numbers - angles[at]
                vote = magnitudes[at] * larger(1 - larger(offset, 0 - offset), 0)
                both += vote
                far += np.float32((step + 0.5) / CELL) * vote
            store(strip, x, 0, load(carried, x, 0) + both - far)
            store(carried, x, 0, far)
        if row < 0:
            continue
        for column in range(columns):
            total, left = spread(0), column * CELL - CELL // 2
            for x in range(max(left, 0), min(left + 2 * CELL, width)):
                total += np.float32(1 - abs(x - left + 0.5 - CELL) / CELL) * load(strip, x, 0)
            store(across, column, 0, total)
        for column in range(columns):
            across[column, 0] += across[column, ORIENTATIONS]
        for orientation in range(ORIENTATIONS):
            for column in range(columns):
                cells[orientation, row, column] = across[column, orientation]


@kernel
def _normalise(cells: np.ndarray) -> None:
    """Divide each cell by the energy of the four 2x2 blocks that hold it, clip, and average."""
    _, rows, columns = cells.shape
    size, half = rows * columns, ORIENTATIONS // 2
    flat = cells.reshape(ORIENTATIONS, size)
    energy = np.zeros(size, np.float32)
    for orientation in range(half):
        for at in range(size):
            unsigned = flat[orientation, at] + flat[orientation + half, at]
            energy[at] += unsigned * unsigned
    blocks = np.empty((rows + 1, columns + 1), np.float32)
    for row in range(rows + 1):
        above, below = max(row - 1, 0) * columns, min(row, rows - 1) * columns
        for column in range(columns + 1):
            left, right = max(column - 1, 0), min(column, columns - 1)
            blocks[row, column] = np.float32(1) / math.sqrt(
                energy[above + left] + energy[above + right] + energy[below + left]
                + energy[below + right] + np.float32(_ENERGY_FLOOR))
    gains = np.empty((4, size), np.float32)
    for corner in range(4):
        for row in range(rows):
            source, out = blocks[row + corner // 2, corner % 2:], gains[corner, row * columns:]
            for column in range(columns):
                out[column] = source[column]
    clip = np.float32(_CLIP)
    for orientation in range(ORIENTATIONS):
        line = flat[orientation]
        for at in range(size):
            value = line[at]
            line[at] = np.float32(0.5) * (
                min(value * gains[0, at], clip) + min(value * gains[1, at], clip)
                + min(value * gains[2, at], clip) + min(value * gains[3, at], clip))
