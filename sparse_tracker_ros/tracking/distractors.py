"""How much the rest of the scene looks like the target."""

from collections.abc import Iterator

import numpy as np

from sparse_tracker_ros.appearance.model import AppearanceModel
from sparse_tracker_ros.appearance.observation import Observation
from sparse_tracker_ros.appearance.warps import warp_overlap
from sparse_tracker_ros.frame import Frame, Ticker
from sparse_tracker_ros.tracking.sweep import sweep
from sparse_tracker_ros.tuning import Tuning

NO_DISTRACTOR = -5.0
TILES_A_SWEEP = 16  # Then the sweep starts again, from wherever the target has got to.
APART = 0.05


class Distractors:
    """Judges the neighbours often, and the rest of the image now and then.

    While the target is in sight, anything else is known not to be it.
    """

    def __init__(self, appearance: AppearanceModel, tuning: Tuning) -> None:
        self._appearance, self._tuning = appearance, tuning
        self._odds = NO_DISTRACTOR
        self._tiles: Iterator[np.ndarray] = iter(())
        self._neighbour_turns = Ticker(tuning.neighbour_period, tuning.neighbour_period / 4)
        self._tile_turns = [Ticker(period) for period in tuning.distractor_periods]
        self._age, self._scans = 0.0, 0

    @property
    def odds(self) -> float:
        """The best log odds that something else has had, slowly fading."""
        return self._odds

    def note(self, odds: float) -> None:
        """Count something that cannot be the target."""
        self._odds = max(self._odds, odds)

    def watch(self, frame: Frame, target: Observation) -> None:
        """Count a frame with the target clearly in sight, and look around if it is time."""
        tuning, seconds, warp = self._tuning, frame.evidence_seconds, target.warp
        self._age += seconds
        self._odds = max(self._odds - tuning.distractor_fade * seconds, NO_DISTRACTOR)
        others = []
        if self._neighbour_turns.advance(seconds):
            others.append(self._appearance.neighbour(frame, target))
        for _ in range(self._tile_turns[self._age > tuning.early_seconds].advance(seconds)):
            if self._scans % TILES_A_SWEEP == 0:
                self._tiles = sweep(warp, self._appearance.tile_reach(warp), frame.size, (1.0,))
            self._scans += 1
            tile = np.array([*next(self._tiles)[:2], *warp[2:4], 0.0, 0.0])
            others.append(self._appearance.scan(frame, tile, (1.0,), absence=1.0, skip=warp))
        for other in others:
            if other.odds > self._odds and warp_overlap(other.warp, warp) < APART:
                self.note(other.odds)
