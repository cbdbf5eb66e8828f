"""RVL, the lossless depth code of Wilson, "Fast Lossless Depth Image Compression" (2017)."""

import numpy as np

from sparse_tracker_ros.kernels.jit import kernel


@kernel
def unpack_rvl(words: np.ndarray, samples: np.ndarray) -> bool:
    """Fill zeroed uint16 `samples` from uint32 `words`, and say whether the code was whole.

    The code is a list of numbers: a count of holes, a count of readings, each reading's zigzag
    step from the last, and so on again. A number takes three bits from each nibble, lowest first,
    until one has its top bit clear. A word's nibbles run from its top down.
    """
    filled = reading = number = shift = 0
    steps_left = -2  # -2 before a count of holes, and -1 before a count of readings
    for index in range(8 * len(words)):
        nibble = int(words[index >> 3]) >> (28 - 4 * (index & 7))
        number |= (nibble & 7) << shift
        shift += 3
        if nibble & 8:
            if shift > 30:
                return False
            continue
        if steps_left > 0:
            reading += -(number + 1) // 2 if number & 1 else number // 2
            samples[filled] = reading
            filled += 1
            steps_left -= 1
        elif number > len(samples) - filled:
            return False
        elif steps_left == -2:
            filled += number
            steps_left = -1
        else:
            steps_left = number
        if steps_left == 0:
            if filled == len(samples):
                return True
            steps_left = -2
        number = shift = 0
    return False
