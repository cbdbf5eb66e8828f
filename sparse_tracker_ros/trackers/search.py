"""Sweeps the whole image for the target, one tile at a time."""

from collections.abc import Iterator
import math

import numpy as np

SWEEP_ZOOMS = (1.0, 1.0, 1.0, 2.0, 1.0, 0.5)
HOME_PERIOD = 4


def sweep(pose, reach, image_size, zooms) -> Iterator[np.ndarray]:
    count = 0
    while True:
        for zoom in zooms:
            axes = []
            for extent, span in zip(image_size, reach * zoom):
                tiles = math.ceil(extent / span)
                axes.append((np.arange(tiles) + 0.5) * extent / tiles)
            centres = np.stack(np.meshgrid(*axes), -1).reshape(-1, 2)
            for centre in centres[np.argsort((((centres - pose[:2]) / reach)**2).sum(1))]:
                if count % HOME_PERIOD == 0 and len(centres) > 4:
                    yield pose.copy()
                    count += 1
                count += 1
                yield np.array([*centre, *pose[2:4] * zoom, 0.0, 0.0])
