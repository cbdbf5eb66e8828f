"""How much the rest of the scene looks like the target."""

from collections.abc import Iterator

import numpy as np

from sparse_tracker_ros.appearance.model import CYCLE, Recogniser
from sparse_tracker_ros.appearance.poses import pose_overlap
from sparse_tracker_ros.tracking.sweep import sweep

# Scans fall on the frames on which the recogniser has least to learn.
EARLY_FRAMES, EARLY_PERIOD, PERIOD = 21, CYCLE, 8 * CYCLE
TILES_A_SWEEP = 16  # Then the sweep starts again, from wherever the target has got to.
FADE = 0.03  # Log odds a tile.
APART = 0.05


class Rivals:
    """Scans a tile now and then while the target is in sight, when anything else is not it.

    Attributes:
        odds: The best log odds that something else has had, slowly fading.
    """

    def __init__(self, recogniser: Recogniser) -> None:
        self.odds = -5.0
        self._recogniser = recogniser
        self._tiles: Iterator[np.ndarray] = iter(())
        self._frames = self._scans = 0

    def watch(self, image: np.ndarray, pose: np.ndarray) -> None:
        """Count a frame with the target at `pose`, and scan if it is time."""
        self._frames += 1
        if self._frames % (PERIOD if self._frames > EARLY_FRAMES else EARLY_PERIOD):
            return
        detector = self._recogniser.detector
        if self._scans % TILES_A_SWEEP == 0:
            self._tiles = sweep(pose, detector.tile_reach(pose), image, (1.0,))
        self._scans += 1
        tile = np.array([*next(self._tiles)[:2], *pose[2:4], 0.0, 0.0])
        peak, = detector.scan(image, tile, detector.tile_filters((1.0,)), skip=pose)
        sighting = self._recogniser.inspect(image, peak, absence=1.0)
        self.odds -= FADE
        if pose_overlap(sighting.pose, pose) < APART:
            self.odds = max(self.odds, sighting.odds)
