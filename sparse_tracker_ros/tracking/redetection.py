"""The search for a lost target: its predicted place, one lead, and the image's tiles in turn."""

import math

import numpy as np

from sparse_tracker_ros.appearance.model import AppearanceModel
from sparse_tracker_ros.appearance.observation import Observation, Prediction
from sparse_tracker_ros.appearance.warps import size_of, warp_overlap
from sparse_tracker_ros.frame import Frame, Ticker
from sparse_tracker_ros.tracking.acceptance import Acceptance, Verdict
from sparse_tracker_ros.tracking.sweep import sweep
from sparse_tracker_ros.tuning import Tuning

TILE_ZOOMS = (0.72, 0.85, 1.0, 1.18, 1.39)  # The sizes that one scan tries.
SWEEP_ZOOMS = (1.0, 1.0, 1.0, 2.0, 1.0, 0.5)  # The size that each sweep of the image is for.
MAX_RESIZE = 3.0
SAME_PLACE = 0.2
LEAD_SPREAD = 0.15
WORTH_A_LOOK = 0.4  # With less trust in the prediction, its tile will do.


class Redetection:
    """Looks for a lost target, in the three steps of a `Track`, and learns nothing.

    The lead is the best candidate so far. It is the target once its margin has added up to proof.
    """

    def __init__(self, frame: Frame, prediction: Prediction, lead: np.ndarray | None,
                 appearance: AppearanceModel, acceptance: Acceptance, tuning: Tuning) -> None:
        self._appearance, self._acceptance, self._tuning = appearance, acceptance, tuning
        self._prediction, self._lead, self._is_unbroken = prediction, lead, lead is not None
        self._turns = Ticker(tuning.tile_period)
        self._seconds, self._proof = frame.dt, 0.0
        self._is_promising = self._was_jolted = False
        self._stranger_odds = -math.inf
        self._start_sweep(frame)

    @property
    def guess(self) -> np.ndarray:
        """Where the target most likely is, at the size that it had."""
        home = self._prediction.warp
        return home if self._lead is None else np.array([*self._lead[:2], *home[2:]])

    @property
    def is_proven(self) -> bool:
        return self._proof > self._tuning.proof * self._prediction.absence

    def predict(self, frame: Frame, prediction: Prediction) -> None:
        self._prediction = prediction
        self._seconds += frame.dt
        self._was_jolted |= frame.is_jolted
        # It fades, so that a target that really did leap is not lost for good.
        self._stranger_odds -= self._tuning.stranger_fade * frame.dt
        if frame.is_jolted:
            self._stranger_odds = -math.inf
        if frame.is_resized:
            self._lead, self._is_unbroken = None, False
            self._start_sweep(frame)
        elif self._lead is not None:
            self._lead = np.array([*frame.camera_motion @ (*self._lead[:2], 1), *self._lead[2:]])
        # The sweep rests while a lead is being proven.
        tiles = 0 if self._is_promising else self._turns.advance(frame.evidence_seconds)
        self._due = [next(self._tiles) for _ in range(tiles)]

    def observe(self, frame: Frame) -> list[Observation]:
        """Return the best near the lead, near the prediction, and in each tile that is due."""
        home, lead, tuning = self._prediction, self._lead, self._tuning
        places = [] if lead is None else [home._replace(
            warp=lead, centre=(lead[0], lead[1]), spread=LEAD_SPREAD, is_outside=False)]
        # The lead may be whoever hid the target, which will come out where it was heading.
        if home.trust(home.warp, tuning) > WORTH_A_LOOK and (
                lead is None or warp_overlap(lead, home.warp) < SAME_PLACE):
            places.append(home)
        find, scan = self._appearance.find, self._appearance.scan
        return [*(find(frame, place, 1, tuning.search_slack)[0] for place in places),
                *(scan(frame, tile, TILE_ZOOMS, home.absence) for tile in self._due)]

    def note_strangers(self, candidates: list[Observation]) -> None:
        """Raise the bar to whatever is seen where the target cannot have got to yet.

        That is known of a walker in a crowd, and of a calm target that has left the image, for as
        long as the camera's motion is.
        """
        tuning, home = self._tuning, self._prediction
        has_walked_out = home.is_outside and home.acceleration < tuning.calm[1]
        if self._was_jolted or not (has_walked_out or self._acceptance.crowding > 0.5):
            return
        reach = (tuning.reach[0] + tuning.reach[1] * home.spread) * size_of(home.warp)
        for each in candidates:
            if math.dist(each.warp[:2], home.warp[:2]) > reach and not self.is_unbroken(each):
                self._stranger_odds = max(self._stranger_odds, each.odds)

    def is_unbroken(self, candidate: Observation) -> bool:
        """Say whether a candidate has been followed ever since the target was lost on it."""
        return self._is_unbroken and self._is_lead(candidate)

    def weigh(self, candidate: Observation) -> Verdict:
        return self._acceptance.to_take_back(
            candidate, self._seconds, self.is_unbroken(candidate), self._stranger_odds)

    def commit(self, frame: Frame, best: Observation | None, margin: float) -> None:
        """Make the frame's best candidate the lead, if it is good enough."""
        self._is_promising = margin > self._tuning.promising_margin
        if best is None or margin <= self._tuning.lead_margin or abs(math.log(
                size_of(best.warp) / size_of(self._prediction.warp))) > math.log(MAX_RESIZE):
            self._lead, self._proof, self._is_unbroken = None, 0.0, False
            return
        if not self._is_lead(best):  # Proof belongs to one object.
            self._proof, self._is_unbroken = 0.0, False
        self._lead = best.warp
        self._proof = max(self._proof + margin * frame.evidence_seconds, 0.0)

    def _is_lead(self, candidate: Observation) -> bool:
        return self._lead is not None and warp_overlap(self._lead, candidate.warp) >= SAME_PLACE

    def _start_sweep(self, frame: Frame) -> None:
        home = self._prediction.warp
        self._tiles = sweep(home, self._appearance.tile_reach(home), frame.size, SWEEP_ZOOMS)
