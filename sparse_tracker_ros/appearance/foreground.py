"""How likely each colour is to be the target's. It holds when the target bends or turns."""

import numpy as np

from sparse_tracker_ros.kernels.histograms import COLOUR_NUMBERS
from sparse_tracker_ros.kernels.jit import kernel
from sparse_tracker_ros.tuning import Tuning

RARE = 1e-4  # A colour with this share of the pixels counts as half known.


class Foreground:
    """Histograms of the colours inside the target's box and in a band around it.

    It works on maps of colour numbers, from `colour_numbers`. A box is centre x, centre y, width
    and height in the map.
    """

    def __init__(self, numbers: np.ndarray, box: tuple[float, ...], tuning: Tuning) -> None:
        self._tuning = tuning
        self._shares = np.zeros((2, COLOUR_NUMBERS), np.float32)
        self._likelihoods = np.full(COLOUR_NUMBERS, 0.5, np.float32)
        for _ in range(2):  # The second pass knows which colours in the box are the background's.
            self.learn(numbers, box, 1.0)

    def learn(self, numbers: np.ndarray, box: tuple[float, ...], rate: float) -> None:
        tuning = self._tuning
        counts = _count(numbers, self._likelihoods, tuning.colour_doubt, tuning.colour_core, *box)
        _blend(self._shares, counts, rate, tuning.unknown_colour, self._likelihoods)

    def likelihoods(self, numbers: np.ndarray) -> np.ndarray:
        """Return, for each pixel, the chance that it belongs to the target."""
        return self._likelihoods.take(numbers)


@kernel
def _blend(shares: np.ndarray, counts: np.ndarray, rate: float, unknown: float,
           likelihoods: np.ndarray) -> None:
    step, prior, rare = np.float32(rate), np.float32(unknown * RARE), np.float32(RARE)
    for colour in range(len(likelihoods)):
        inside = shares[0, colour] + step * (counts[0, colour] - shares[0, colour])
        around = shares[1, colour] + step * (counts[1, colour] - shares[1, colour])
        shares[0, colour], shares[1, colour] = inside, around
        likelihoods[colour] = (inside + prior) / (inside + around + rare)


@kernel
def _count(numbers: np.ndarray, likelihoods: np.ndarray, doubt: float, core: float,
           centre_x: float, centre_y: float, width: float, height: float) -> np.ndarray:
    """Return each colour's share of the box and of the band.

    In the box, its rim counts least, and so does what is known to be the background's.
    """
    rows, columns = numbers.shape
    shares = np.zeros((2, len(likelihoods)), np.float32)
    inside = around = 1e-6
    band = (width + height) / 4
    for y in range(max(int(centre_y - height / 2 - band), 0),
                   min(int(centre_y + height / 2 + band), rows)):
        v = 2 * abs(y + 0.5 - centre_y) / height
        for x in range(max(int(centre_x - width / 2 - band), 0),
                       min(int(centre_x + width / 2 + band), columns)):
            u, colour = 2 * abs(x + 0.5 - centre_x) / width, numbers[y, x]
            if u > 1 or v > 1:
                shares[1, colour] += 1
                around += 1
            else:
                weight = ((1 - (u * u + v * v) / 2) * (1 - core * u * u)
                          * (1 - doubt * max(1 - 2 * likelihoods[colour], 0.0)))
                shares[0, colour] += weight
                inside += weight
    for colour in range(len(likelihoods)):
        shares[0, colour] *= np.float32(1 / inside)
        shares[1, colour] *= np.float32(1 / around)
    return shares
