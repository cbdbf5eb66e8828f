"""Anti-aliased sampling of an image, at a cost that does not depend on its size.

A warp is six floats: centre x, centre y, width, height, angle (radians, clockwise on screen) and
skew. Images are C-contiguous uint8, shaped (rows, columns, 1 or 3). Beyond the border, the border
repeats.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from sparse_tracker_ros.kernels.jit import kernel

X, Y, WIDTH, HEIGHT, ANGLE, SKEW = range(6)

LUMA = (np.float32(0.114), np.float32(0.587), np.float32(0.299))  # Of blue, green and red.
MAX_TAPS = 4
# Taps this far apart each cost a trip to memory, so past this blur they are taken in pairs.
PAIRED_BLUR = 26.0
MAX_REGION_SIDE = 512


class Region(NamedTuple):
    """A low-pass copy of part of an image, as (planes, rows, columns) in 0..1."""

    planes: np.ndarray
    left: float
    top: float
    step_x: float
    step_y: float


def warp_windows(image: np.ndarray, warps: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return the grey window of each of n warps, as float32 (n, rows, columns) in 0..1."""
    return warp_region(grey_region(image, warps, shape), warps, shape)


def grey_region(image: np.ndarray, warps: np.ndarray, shape: tuple[int, int]) -> Region:
    """Copy what the warps cover, blurred to the resolution of windows of this shape."""
    left, top, step_x, step_y, blur_x, blur_y, rows, columns = _cover(warps, *shape, 0.5)
    planes = _resample(_read_only(image), left, top, step_x, step_y, blur_x, blur_y,
                       rows, columns, 1)
    return Region(planes, left, top, step_x, step_y)


def warp_region(region: Region, warps: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return the windows of warps that lie in a region; several calls can share one region."""
    return _warp(*region, warps, *shape)[:, 0]


def colour_window(image: np.ndarray, warp: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return the window of one warp with the image's channels, as (channels, rows, columns)."""
    rows, columns = shape
    step_x, step_y = warp[WIDTH] / columns, warp[HEIGHT] / rows
    channels = image.shape[2]
    if warp[ANGLE] == 0 and warp[SKEW] == 0:
        return _resample(_read_only(image), warp[X] - warp[WIDTH] / 2, warp[Y] - warp[HEIGHT] / 2,
                         step_x, step_y, step_x, step_y, rows, columns, channels)
    cover = _cover(warp[None], rows, columns, 1.0)
    planes = _resample(_read_only(image), *cover, channels)
    return _warp(planes, *cover[:4], warp[None], *shape)[0]


def thumbnail(image: np.ndarray, step: float) -> np.ndarray:
    """Return the image in uint8 grey, `step` times smaller."""
    rows, columns = (max(int(side / step), 1) for side in image.shape[:2])
    grey = _resample(_read_only(image), 0.0, 0.0, step, step, step, step, rows, columns, 1)[0]
    return cv2.convertScaleAbs(grey, alpha=255)


def padded(warps: np.ndarray, factor: float) -> np.ndarray:
    """Return a warp, or several, enlarged about the centre."""
    enlarged = warps.astype(float)
    enlarged[..., WIDTH:ANGLE] *= factor
    return enlarged


@kernel
def warp_axes(warp: np.ndarray) -> tuple[float, float, float, float]:
    """Return the window's top edge (x, y) and left edge (x, y), as vectors in the image."""
    cos, sin = math.cos(warp[ANGLE]), math.sin(warp[ANGLE])
    return (cos * warp[WIDTH], sin * warp[WIDTH],
            (cos * warp[SKEW] - sin) * warp[HEIGHT], (sin * warp[SKEW] + cos) * warp[HEIGHT])


@kernel
def moved_warps(warp: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Return the warp after each of (n, 5) moves.

    A move is a shift across and a shift down, in the window's own widths and heights, the
    logarithms of a zoom and of a widening, and a turn.
    """
    across_x, across_y, down_x, down_y = warp_axes(warp)
    warps = np.empty((len(moves), 6))
    for index in range(len(moves)):
        move, moved = moves[index], warps[index]
        moved[X] = warp[X] + move[0] * across_x + move[1] * down_x
        moved[Y] = warp[Y] + move[0] * across_y + move[1] * down_y
        moved[WIDTH] = warp[WIDTH] * math.exp(move[2] + move[3])
        moved[HEIGHT] = warp[HEIGHT] * math.exp(move[2] - move[3])
        moved[ANGLE], moved[SKEW] = warp[ANGLE] + move[4], warp[SKEW]
    return warps


def _read_only(image: np.ndarray) -> np.ndarray:
    # Numba would compile again, mid-run, on meeting the other kind of array.
    view = image.view()
    view.flags.writeable = False
    return view


@kernel
def _cover(warps: np.ndarray, rows: int, columns: int,
           fineness: float) -> tuple[float, float, float, float, float, float, int, int]:
    """Choose a region's origin, step, blur and size, so that it holds all the windows.

    Its pixels are whole image pixels, about `fineness` of a window's: the finer they are, the less
    blur a second interpolation adds.
    """
    left = top = math.inf
    right = bottom = -math.inf
    blur_x = blur_y = 0.0
    for index in range(len(warps)):
        warp = warps[index]
        across_x, across_y, down_x, down_y = warp_axes(warp)
        reach_x, reach_y = (abs(across_x) + abs(down_x)) / 2, (abs(across_y) + abs(down_y)) / 2
        left, right = min(left, warp[X] - reach_x), max(right, warp[X] + reach_x)
        top, bottom = min(top, warp[Y] - reach_y), max(bottom, warp[Y] + reach_y)
        blur_x += math.hypot(across_x / columns, down_x / rows) / len(warps)
        blur_y += math.hypot(across_y / columns, down_y / rows) / len(warps)
    step_x = max(1.0, np.floor(blur_x * fineness + 0.5), np.ceil((right - left) / MAX_REGION_SIDE))
    step_y = max(1.0, np.floor(blur_y * fineness + 0.5), np.ceil((bottom - top) / MAX_REGION_SIDE))
    left, top = np.floor(left) - step_x, np.floor(top) - step_y
    return (left, top, step_x, step_y, max(blur_x, step_x), max(blur_y, step_y),
            int((bottom - top) / step_y) + 2, int((right - left) / step_x) + 2)


@kernel
def _taps(start: float, step: float, blur: float, count: int,
          limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the source pixels and weights of a box filter along one axis, (count, MAX_TAPS)."""
    pixels = np.empty((count, MAX_TAPS), np.uint32)
    weights = np.empty((count, MAX_TAPS), np.float32)
    blur = max(blur, 1.0)
    for index in range(count):
        low = start + (index + 0.5) * step - blur / 2
        for tap in range(MAX_TAPS):
            if blur <= MAX_TAPS - 1:
                pixel = np.floor(low) + tap
                weight = max(min(pixel + 1, low + blur) - max(pixel, low), 0.0) / blur
            else:
                place = tap + 0.5 if blur < PAIRED_BLUR else tap // 2 * 2 + 1.0
                pixel = np.floor(low + place * blur / MAX_TAPS)
                weight = 1 / MAX_TAPS
            pixels[index, tap] = int(min(max(pixel, 0.0), limit - 1.0))
            weights[index, tap] = weight
    return pixels, weights


@kernel
def _resample(image: np.ndarray, left: float, top: float, step_x: float, step_y: float,
              blur_x: float, blur_y: float, rows: int, columns: int, planes: int) -> np.ndarray:
    """Box-filter an upright rectangle into `planes` planes: 1 for grey, or the image's own."""
    height, width, channels = image.shape
    xs, x_weights = _taps(left, step_x, blur_x, columns, width)
    ys, y_weights = _taps(top, step_y, blur_y, rows, height)
    first, last = np.int64(xs[0, 0]) * channels, (np.int64(xs[-1, -1]) + 1) * channels
    for column in range(columns):
        for tap in range(MAX_TAPS):
            xs[column, tap] = xs[column, tap] * channels - first
            x_weights[column, tap] /= np.float32(255)
    lines = image.reshape(height, width * channels)
    line = np.empty(last - first, np.float32)
    out = np.empty((planes, rows, columns), np.float32)
    one, two = np.uint32(1), np.uint32(2)
    for row in range(rows):
        a, b = lines[ys[row, 0], first:last], lines[ys[row, 1], first:last]
        c, d = lines[ys[row, 2], first:last], lines[ys[row, 3], first:last]
        wa, wb, wc, wd = y_weights[row, 0], y_weights[row, 1], y_weights[row, 2], y_weights[row, 3]
        for x in range(len(line)):
            line[x] = (wa * np.float32(a[x]) + wb * np.float32(b[x])
                       + wc * np.float32(c[x]) + wd * np.float32(d[x]))
        for column in range(columns):
            blue = green = red = np.float32(0)
            if channels == 1:
                for tap in range(MAX_TAPS):
                    blue += x_weights[column, tap] * line[xs[column, tap]]
                out[0, row, column] = blue
                continue
            for tap in range(MAX_TAPS):
                at, weight = xs[column, tap], x_weights[column, tap]
                blue += weight * line[at]
                green += weight * line[at + one]
                red += weight * line[at + two]
            if planes == 1:
                out[0, row, column] = LUMA[0] * blue + LUMA[1] * green + LUMA[2] * red
            else:
                out[0, row, column], out[1, row, column], out[2, row, column] = blue, green, red
    return out


@kernel
def _warp(planes: np.ndarray, left: float, top: float, step_x: float, step_y: float,
          warps: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Sample each warp's window bilinearly from a region, as (n, planes, rows, columns)."""
    depth, height, width = planes.shape
    windows = np.empty((len(warps), depth, rows, columns), np.float32)
    zero, max_x, max_y = np.float32(0), np.float32(width - 1.001), np.float32(height - 1.001)
    one, below = np.uint32(1), np.uint32(width)
    count = rows * columns
    # Window coordinates from -0.5 to 0.5, flat, so that the arithmetic is one long vector loop.
    us, vs = np.empty(count, np.float32), np.empty(count, np.float32)
    for row in range(rows):
        for column in range(columns):
            us[row * columns + column] = (column + 0.5) / columns - 0.5
            vs[row * columns + column] = (row + 0.5) / rows - 0.5
    starts = np.empty(count, np.uint32)
    parts_x, parts_y = np.empty(count, np.float32), np.empty(count, np.float32)
    for index in range(len(warps)):
        across_x, across_y, down_x, down_y = warp_axes(warps[index])
        centre_x = np.float32((warps[index, X] - left) / step_x - 0.5)
        centre_y = np.float32((warps[index, Y] - top) / step_y - 0.5)
        ux, vx = np.float32(across_x / step_x), np.float32(down_x / step_x)
        uy, vy = np.float32(across_y / step_y), np.float32(down_y / step_y)
        for at in range(count):
            x = min(max(centre_x + ux * us[at] + vx * vs[at], zero), max_x)
            y = min(max(centre_y + uy * us[at] + vy * vs[at], zero), max_y)
            whole_x, whole_y = np.floor(x), np.floor(y)
            starts[at] = np.int32(whole_y * np.float32(width) + whole_x)
            parts_x[at], parts_y[at] = x - whole_x, y - whole_y
        for plane in range(depth):
            pixels = planes[plane].reshape(height * width)
            window = windows[index, plane].reshape(count)
            for at in range(count):
                start, part = starts[at], parts_x[at]
                upper = pixels[start] + part * (pixels[start + one] - pixels[start])
                under = start + below
                lower = pixels[under] + part * (pixels[under + one] - pixels[under])
                window[at] = upper + parts_y[at] * (lower - upper)
    return windows
