"""Between the boxes that users see and the warps that trackers estimate."""

import math

import numpy as np

from sparse_tracker_ros.geometry import MIN_BOX_SIDE, Box, Corners, overlap
from sparse_tracker_ros.kernels.warp import HEIGHT, WIDTH, warp_axes

MAX_SKEW = 1.0


def warp_of(box: Box) -> np.ndarray:
    return np.array([*box.centre, box.width, box.height, 0.0, 0.0])


def box_of(warp: np.ndarray) -> Box:
    """Return the upright box around the warp's inscribed ellipse.

    A box around the corners would swell by 41% when a round target turns by 45 degrees.
    """
    across_x, across_y, down_x, down_y = warp_axes(warp)
    width, height = math.hypot(across_x, down_x), math.hypot(across_y, down_y)
    x, y = warp[:2].tolist()
    return Box(x - width / 2, y - height / 2, width, height)


def corners_of(warp: np.ndarray) -> Corners:
    across_x, across_y, down_x, down_y = warp_axes(warp)
    x, y = warp[:2].tolist()
    return tuple((x + u * across_x + v * down_x, y + u * across_y + v * down_y)
                 for u, v in ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)))


def size_of(warp: np.ndarray) -> float:
    return math.sqrt(warp[WIDTH] * warp[HEIGHT])


def warp_overlap(first: np.ndarray, second: np.ndarray) -> float:
    return float(overlap(box_of(first), box_of(second)))


def confined(warp: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return the warp with its centre in the image, and a size that the image can show."""
    columns, rows = size
    x, y, width, height, angle, skew = warp.tolist()
    longest = max(rows, columns)
    return np.array([min(max(x, 0.0), columns), min(max(y, 0.0), rows),
                     max(min(width, longest), MIN_BOX_SIDE),
                     max(min(height, longest), MIN_BOX_SIDE),
                     angle, min(max(skew, -MAX_SKEW), MAX_SKEW)])


def is_leaving(warp: np.ndarray, size: tuple[int, int], margin: float) -> bool:
    """Say whether the centre is within this share of the box's side of the image's edge."""
    x, y, width, height = warp[:4].tolist()
    return (min(x, size[0] - x) < margin * min(width, size[0])
            or min(y, size[1] - y) < margin * min(height, size[1]))
