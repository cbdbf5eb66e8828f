"""Which parts of a window have stood still since an earlier one, and which have moved."""

import numpy as np

from sparse_tracker_ros.kernels.jit import kernel

_FULLY_STILL = np.float32(1.3)  # Noise keeps any real cell from reaching 1.


@kernel
def still_and_moving(now: np.ndarray, now_to_image: np.ndarray, before: np.ndarray,
                     before_to_image: np.ndarray, slack: float, noise: float) -> np.ndarray:
    """Return two maps in 0..1, with a cell for each 2x2 pixels. A blank cell is 0 in both.

    Each grey window comes with its affine map to the image. A cell is still if its texture would
    have changed it more than it has changed, had it moved by `slack` pixels.
    """
    a, b = before_to_image, now_to_image
    scale = 1 / (a[0, 0] * a[1, 1] - a[0, 1] * a[1, 0])
    to_before = np.empty((2, 3), np.float32)
    for column in range(3):
        right, below = b[0, column] - a[0, 2] * b[2, column], b[1, column] - a[1, 2] * b[2, column]
        to_before[0, column] = scale * (a[1, 1] * right - a[0, 1] * below)
        to_before[1, column] = scale * (a[0, 0] * below - a[1, 0] * right)
    rows, columns = now.shape
    height, width = before.shape
    sums = np.zeros((2, rows // 2, columns // 2), np.float32)
    for y in range(1, rows - 1):
        for x in range(1, columns - 1):
            u = to_before[0, 0] * np.float32(x) + to_before[0, 1] * np.float32(y) + to_before[0, 2]
            v = to_before[1, 0] * np.float32(x) + to_before[1, 1] * np.float32(y) + to_before[1, 2]
            if 0 <= u < width - 1 and 0 <= v < height - 1:
                left, top = np.uint32(u), np.uint32(v)
                across, down = np.float32(u - left), np.float32(v - top)
                one = np.uint32(1)
                upper = before[top, left] + across * (before[top, left + one] - before[top, left])
                lower = before[top + one, left] + across * (
                    before[top + one, left + one] - before[top + one, left])
                sums[0, y // 2, x // 2] += ((now[y, x + 1] - now[y, x - 1])**2
                                            + (now[y + 1, x] - now[y - 1, x])**2)
                sums[1, y // 2, x // 2] += (now[y, x] - upper - down * (lower - upper))**2
    texture, change = sums[0].reshape(-1), sums[1].reshape(-1)
    gain, floor = np.float32(slack**2 / 4), np.float32(4 * noise**2)
    for at in range(len(texture)):
        total = gain * texture[at] + change[at] + floor
        texture[at] = min(_FULLY_STILL * gain * texture[at] / total, 1)
        change[at] /= total
    return sums
