"""The order in which the tiles of an image are scanned."""

from collections.abc import Iterator, Sequence
from itertools import cycle
import math

import numpy as np

from sparse_tracker_ros.kernels.warp import padded

HOME_PERIOD = 3


def sweep(home: np.ndarray, reach: np.ndarray, extents: tuple[int, int],
          zooms: Sequence[float]) -> Iterator[np.ndarray]:
    """Yield, for ever, the warps of tiles that cover the image at each zoom in turn.

    A tile covers `reach` pixels at a zoom of 1. Those near `home` come first, and in a long sweep
    its own comes round again often, since a target mostly returns where it left.
    """
    def tiles() -> Iterator[np.ndarray]:
        for zoom in cycle(zooms):
            counts = [math.ceil(extent / (span * zoom)) for extent, span in zip(extents, reach)]
            middles = [(np.arange(count) + 0.5) * extent / count
                       for count, extent in zip(counts, extents)]
            centres = np.stack(np.meshgrid(*middles), axis=-1).reshape(-1, 2)
            order = np.argsort((((centres - home[:2]) / reach)**2).sum(1), kind='stable')
            for number, centre in enumerate(centres[order], 1):
                yield padded(np.array([*centre, *home[2:4], 0.0, 0.0]), zoom)
                if number % HOME_PERIOD == 0 and len(centres) > 2 * HOME_PERIOD:
                    yield home

    return tiles()
