"""Small histograms that describe a window, and their comparison."""

import math

import numpy as np

from sparse_tracker_ros.kernels.jit import kernel

STRIPES = 3
LEVELS = 8
_NUMBER_LEVELS = 16
COLOUR_NUMBERS = _NUMBER_LEVELS**3

_FULL_RANGE = 4.0  # Standard deviations of brightness that the relative histogram spans.
_SHADES = 4


@kernel
def pool_codes(atoms: np.ndarray, weights: np.ndarray, blocks: np.ndarray,
               pooled: np.ndarray, total: float) -> None:
    """Sum non-negative codes into their blocks' rows of `pooled`, which comes to `total`.

    Every patch counts the same, except that a blank one has no code and does not count.
    """
    coded = 0
    for patch in range(len(blocks)):
        coded += weights[patch, 0] > 0
    for patch in range(len(blocks)):
        mass = np.float32(0)
        for slot in range(weights.shape[1]):
            mass += weights[patch, slot]
        scale = np.float32(total / (coded * mass))
        for slot in range(weights.shape[1]):
            if weights[patch, slot] > 0:
                pooled[blocks[patch], atoms[patch, slot]] += weights[patch, slot] * scale


@kernel
def colour_numbers(planes: np.ndarray) -> np.ndarray:
    """Return each pixel's bin among `COLOUR_NUMBERS`, for one or three planes in 0..1."""
    channels, rows, columns = planes.shape
    flat = planes.reshape(channels, rows * columns)
    blue, green, red = flat[0], flat[channels // 2], flat[channels - 1]
    numbers, top = np.empty(rows * columns, np.intp), np.float32(_NUMBER_LEVELS - 0.01)
    for at in range(len(numbers)):
        numbers[at] = ((np.int32(blue[at] * top) * _NUMBER_LEVELS + np.int32(green[at] * top))
                       * _NUMBER_LEVELS + np.int32(red[at] * top))
    return numbers.reshape(rows, columns)


@kernel
def colour_stripes(planes: np.ndarray) -> np.ndarray:
    """Return two histograms of colour in horizontal stripes, each summing to 1.

    The first holds the colours as they are. The second holds them relative to the window's mean
    colour and contrast, so that it survives a change of light. The window's edge counts least.
    """
    channels, rows, columns = planes.shape
    blue, green, red = planes[0], planes[channels // 2], planes[channels - 1]
    gain_b, gain_g, gain_r = (0.5 / (blue.mean() + 0.02), 0.5 / (green.mean() + 0.02),
                              0.5 / (red.mean() + 0.02))
    total = squares = 0.0
    for y in range(rows):
        for x in range(columns):
            light = (blue[y, x] * gain_b + green[y, x] * gain_g + red[y, x] * gain_r) / 3
            total, squares = total + light, squares + light * light
    mean = total / blue.size
    spread = _FULL_RANGE * (math.sqrt(max(squares / blue.size - mean * mean, 0.0)) + 0.02)
    histograms, top, mass = np.zeros((2, STRIPES * LEVELS**3), np.float32), LEVELS - 1, 0.0
    for y in range(rows):
        stripe = y * STRIPES // rows * LEVELS**3
        row_weight = math.sin(math.pi * (y + 1) / (rows + 1))
        for x in range(columns):
            weight = row_weight * ((x + 1) * (columns - x))**2 / columns**4
            mass += weight
            b, g, r = blue[y, x], green[y, x], red[y, x]
            _vote(histograms[0], stripe, b * top, g * top, r * top, weight)
            b, g, r = b * gain_b, g * gain_g, r * gain_r
            light = (b + g + r) / 3
            _vote(histograms[1], stripe,
                  min(max(0.5 + (light - mean) / spread, 0.0), 1.0) * (_SHADES - 1),
                  (0.5 + (r - g) / (light + 0.15)) * top,
                  (0.5 + ((r + g) / 2 - b) / (light + 0.15)) * top, weight)
    flat = histograms.reshape(histograms.size)
    for at in range(len(flat)):
        flat[at] *= np.float32(1 / mass)
    return histograms


@kernel
def intersections(templates: np.ndarray, histograms: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Return each template's intersection with each of the histograms that stop at `ends`."""
    shared = np.empty((len(templates), len(ends)))
    for index in range(len(templates)):
        start = 0
        for part in range(len(ends)):
            known, seen = templates[index, start:ends[part]], histograms[start:ends[part]]
            total = np.float32(0)
            for at in range(len(seen)):
                total += min(known[at], seen[at])
            shared[index, part], start = total, ends[part]
    return shared


@kernel
def _vote(histogram: np.ndarray, start: int, u: float, v: float, w: float, weight: float) -> None:
    """Share a vote between the eight bins around a point in a cube of `LEVELS` a side."""
    top = LEVELS - 1.001
    u, v, w = min(max(u, 0.0), top), min(max(v, 0.0), top), min(max(w, 0.0), top)
    corner = start + (int(u) * LEVELS + int(v)) * LEVELS + int(w)
    u, v, w = u - int(u), v - int(v), w - int(w)
    for step_u in range(2):
        for step_v in range(2):
            share = weight * (u if step_u else 1 - u) * (v if step_v else 1 - v)
            at = corner + (step_u * LEVELS + step_v) * LEVELS
            histogram[np.uint64(at)] += share * (1 - w)
            histogram[np.uint64(at + 1)] += share * w
