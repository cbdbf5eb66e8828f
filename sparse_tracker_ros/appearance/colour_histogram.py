"""How likely each colour is to be the target's. It holds when the target bends or turns."""

import numpy as np

from sparse_tracker_ros.kernels.jit import kernel

LEVELS = 16


class ColourHistogram:
    """Histograms of the colours inside the target's box and in a band around it.

    It works on maps of colour numbers, from `colour_numbers`. A box is centre x, centre y, width
    and height in the map.
    """

    def __init__(self) -> None:
        self._shares = np.zeros((2, LEVELS**3), np.float32)
        self._likelihoods = np.zeros(LEVELS**3, np.float32)

    def learn(self, numbers: np.ndarray, box: tuple[float, ...], rate: float) -> None:
        self._shares += np.float32(rate) * (_count(numbers, *box) - self._shares)
        inside, around = self._shares
        self._likelihoods[:] = inside / (inside + around + np.float32(1e-4))

    def likelihoods(self, numbers: np.ndarray) -> np.ndarray:
        """Return, for each pixel, the chance that it belongs to the target."""
        return self._likelihoods.take(numbers)


@kernel
def colour_numbers(planes: np.ndarray) -> np.ndarray:
    """Return each pixel's histogram bin, for one or three planes in 0..1."""
    channels, rows, columns = planes.shape
    flat = planes.reshape(channels, rows * columns)
    blue, green, red = flat[0], flat[channels // 2], flat[channels - 1]
    numbers, top = np.empty(rows * columns, np.intp), np.float32(LEVELS - 0.01)
    for at in range(len(numbers)):
        numbers[at] = ((np.int32(blue[at] * top) * LEVELS + np.int32(green[at] * top)) * LEVELS
                       + np.int32(red[at] * top))
    return numbers.reshape(rows, columns)


@kernel
def _count(numbers: np.ndarray, centre_x: float, centre_y: float, width: float,
           height: float) -> np.ndarray:
    """Return each colour's share of the box, whose corners count least, and of the band."""
    rows, columns = numbers.shape
    shares = np.zeros((2, LEVELS**3), np.float32)
    inside = around = 1e-6
    band = (width + height) / 4
    for y in range(max(int(centre_y - height / 2 - band), 0),
                   min(int(centre_y + height / 2 + band), rows)):
        v = 2 * abs(y + 0.5 - centre_y) / height
        for x in range(max(int(centre_x - width / 2 - band), 0),
                       min(int(centre_x + width / 2 + band), columns)):
            u = 2 * abs(x + 0.5 - centre_x) / width
            if u > 1 or v > 1:
                shares[1, numbers[y, x]] += 1
                around += 1
            else:
                weight = 1 - (u * u + v * v) / 2
                shares[0, numbers[y, x]] += weight
                inside += weight
    for colour in range(LEVELS**3):
        shares[0, colour] *= np.float32(1 / inside)
        shares[1, colour] *= np.float32(1 / around)
    return shares
