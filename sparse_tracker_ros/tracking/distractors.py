"""What else in the scene looks like the target, and where."""

from collections.abc import Iterator
import math
from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.appearance.model import AppearanceModel
from sparse_tracker_ros.appearance.observation import Observation, Prediction
from sparse_tracker_ros.appearance.warps import size_of, warp_overlap
from sparse_tracker_ros.frame import Frame, Ticker, ramp
from sparse_tracker_ros.geometry import Point
from sparse_tracker_ros.tracking.sweep import sweep
from sparse_tracker_ros.tuning import Tuning

NO_DISTRACTOR = -5.0
TILES_A_SWEEP = 16  # Then the sweep starts again, from wherever the target has got to.
APART = 0.05
MAX_NEIGHBOURS = 12


class Neighbour(NamedTuple):
    """A look-alike: where it was last seen, as that place lies now, and how long ago."""

    centre: Point
    odds: float
    age: float = 0.0


class Distractors:
    """Judges the neighbours often, and the rest of the image now and then.

    While the target is in sight, anything else is known not to be it.
    """

    def __init__(self, appearance: AppearanceModel, tuning: Tuning) -> None:
        self._appearance, self._tuning = appearance, tuning
        self._odds = NO_DISTRACTOR
        self._neighbours: list[Neighbour] = []
        self._tiles: Iterator[np.ndarray] = iter(())
        self._neighbour_turns = Ticker(tuning.neighbour_period, tuning.neighbour_period / 4)
        self._tile_turns = Ticker(tuning.distractor_periods[0])
        self._age, self._scans = 0.0, 0

    @property
    def odds(self) -> float:
        """The best log odds that something else has had, slowly fading."""
        return self._odds

    def advance(self, frame: Frame) -> None:
        """Move the neighbours with the background, and forget those not seen for long."""
        (xx, xy, x0), (yx, yy, y0) = frame.camera_motion.tolist()
        self._neighbours = [
            Neighbour((xx * x + xy * y + x0, yx * x + yy * y + y0), odds, age + frame.dt)
            for (x, y), odds, age in self._neighbours
            if age < self._tuning.neighbour_seconds and not frame.is_jolted]

    def claim(self, candidate: Observation, prediction: Prediction) -> bool:
        """If a neighbour explains a candidate better than the target does, move it there."""
        centre, margin = _centre(candidate), self._tuning.neighbour_margin
        owner = self._nearest(candidate)
        if (owner is None or candidate.odds >= owner.odds + margin
                or math.dist(centre, owner.centre) >= math.dist(centre, prediction.centre)):
            return False
        if candidate.odds > owner.odds - margin:
            self._neighbours[self._neighbours.index(owner)] = Neighbour(centre, owner.odds)
        return True

    def watch(self, frame: Frame, target: Observation) -> None:
        """Count a frame with the target clearly in sight, and look around if it is time."""
        tuning, seconds, warp = self._tuning, frame.evidence_seconds, target.warp
        self._age += seconds
        self._odds = max(self._odds - tuning.distractor_fade * seconds, NO_DISTRACTOR)
        seconds *= 1 + (tuning.upright_pace - 1) * ramp(warp[3] / warp[2], tuning.upright)
        others = []
        if self._neighbour_turns.advance(seconds):
            others.append(self._appearance.neighbour(frame, target))
        period = tuning.distractor_periods[self._age > tuning.early_seconds]
        for _ in range(self._tile_turns.advance(seconds, period)):
            if self._scans % TILES_A_SWEEP == 0:
                self._tiles = sweep(warp, self._appearance.tile_reach(warp), frame.size, (1.0,))
            self._scans += 1
            tile = np.array([*next(self._tiles)[:2], *warp[2:4], 0.0, 0.0])
            others.append(self._appearance.scan(frame, tile, (1.0,), absence=1.0, skip=warp))
        for other in others:
            # One that is far better than our box may be the target, with the box left behind.
            if (min(self._odds, tuning.neighbour_odds) < other.odds
                    < target.odds + tuning.neighbour_margin
                    and warp_overlap(other.warp, warp) < APART):
                self._remember(other)

    def _remember(self, other: Observation) -> None:
        self._odds = max(self._odds, other.odds)
        if other.odds > self._tuning.neighbour_odds:
            known = self._nearest(other)
            kept = [each for each in self._neighbours if each is not known][1 - MAX_NEIGHBOURS:]
            self._neighbours = [*kept, Neighbour(_centre(other), other.odds)]

    def _nearest(self, seen: Observation) -> Neighbour | None:
        """Return the nearest of the neighbours that can have got to where something is seen."""
        (least, speed), centre = self._tuning.neighbour_reach, _centre(seen)
        size = size_of(seen.warp)
        return min((each for each in self._neighbours
                    if math.dist(centre, each.centre) < size * (least + speed * each.age)),
                   key=lambda each: math.dist(centre, each.centre), default=None)


def _centre(seen: Observation) -> Point:
    return float(seen.warp[0]), float(seen.warp[1])
