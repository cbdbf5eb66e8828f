"""The rules: what odds a candidate needs to be the target, and to be learnt from."""

import math
from typing import NamedTuple

from sparse_tracker_ros.appearance.observation import Observation, Prediction
from sparse_tracker_ros.appearance.warps import is_leaving, size_of
from sparse_tracker_ros.frame import Frame, blend_rate, ramp
from sparse_tracker_ros.tuning import Tuning

REFUSED = -6.0  # The margin of a candidate that no odds could save.
MIN_CLARITY = 0.01


class Verdict(NamedTuple):
    """A candidate's log odds above what it needs, and what stands most in its way."""

    margin: float
    reason: str

    def less(self, cost: float, reason: str) -> 'Verdict':
        """Return the verdict after a cost, which is the reason if it is what tips the balance."""
        return Verdict(self.margin - cost, reason if 0 < self.margin <= cost else self.reason)


class Acceptance:
    """Call `prepare` on each frame first.

    A candidate on the prediction needs little. Away from it, it must beat the distractors. For a
    walker in a crowd it must also look nearly as the target usually does, since a walker's looks
    and pace change slowly, and a sudden change of both is someone else.
    """

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self._usual = self._age = 0.0

    @property
    def crowding(self) -> float:
        """From 0 to 1, how far the target is an upright, calm figure among others like it."""
        return self._crowding

    def prepare(self, frame: Frame, prediction: Prediction, distractor_odds: float) -> None:
        tuning, (width, height) = self._tuning, prediction.warp[2:4].tolist()
        self._size, self._prediction, self._distractor = frame.size, prediction, distractor_odds
        self._crowding = (ramp(distractor_odds, tuning.crowd_odds)
                          * ramp(height / width, tuning.upright)
                          * (1 - ramp(prediction.acceleration, tuning.calm))
                          * ramp(self._age, tuning.settling))

    def to_keep(self, candidate: Observation) -> Verdict:
        """Weigh a candidate for a target that is in sight."""
        tuning = self._tuning
        far = (self._distractor + tuning.distractor_margin
               if self._distractor >= tuning.look_alike_odds else tuning.lost_below)
        return self._weigh(candidate, tuning.lost_below, far, 1.0, tuning.edge, tuning.keep_gate)

    def to_take_back(self, candidate: Observation, lost_for: float, is_unbroken: bool,
                     stranger_odds: float) -> Verdict:
        """Weigh one for a lost target. It `is_unbroken` if it has been followed since the loss."""
        tuning, prediction = self._tuning, self._prediction
        # What looks much better than the target usually did is no stranger, however it got there.
        rival = max(self._distractor, min(stranger_odds, self._usual + tuning.crowd_drop))
        far = max(tuning.far_odds, rival + tuning.distractor_margin)
        if prediction.is_outside:
            far = max(far, min(self._distractor + tuning.outside_margin,
                               self._usual - tuning.crowd_drop))
        caution = 1 - ramp(lost_for * (tuning.unbroken_caution if is_unbroken else 1.0),
                           tuning.caution_seconds)
        verdict = self._weigh(
            candidate, tuning.near_odds, far, caution, 2 * tuning.edge, tuning.back_gate)
        resize = abs(math.log(size_of(candidate.warp) / size_of(prediction.warp)))
        excess = max(resize - tuning.free_resize - tuning.resize_speed * lost_for, 0.0)
        verdict = verdict.less(tuning.resize_cost * excess, 'wrong size')
        if is_unbroken or candidate.cues is None:
            return verdict
        # Sooner or later a sweep turns up background with the right colours and patches. The
        # filter, which has learnt what the background is like, does not fall for it.
        shortfall = max(tuning.least_response - candidate.cues.response, 0.0)
        doubt = 1 - prediction.trust(candidate.warp, tuning)
        return verdict.less(tuning.response_cost * shortfall * doubt, 'may be background')

    def clarity(self, odds: float) -> float:
        """Return how surely a box with these odds holds the target alone, up to 1."""
        dip = ramp(self._usual - odds, self._tuning.dips)
        return 1 - self._crowding * dip * (1 - MIN_CLARITY)

    def may_learn(self, odds: float) -> bool:
        tuning = self._tuning
        return (odds > max(tuning.learn_above, self._usual - tuning.learn_within)
                and self.clarity(odds) > 10 * MIN_CLARITY)

    def record(self, odds: float, seconds: float) -> None:
        """Count the odds of a box that was taken toward the usual."""
        tuning = self._tuning
        change = blend_rate(seconds, tuning.usual_odds_memory, self._age) * (
            min(odds, tuning.max_usual_odds) - self._usual)
        # In a crowd it falls slowly, or a crossing would soon be usual.
        fall = seconds * tuning.usual_fall
        self._usual += change + self._crowding * max(-change - fall, 0.0)
        self._age += seconds

    def _weigh(self, candidate: Observation, near: float, far: float, caution: float,
               edge: float, gate: float) -> Verdict:
        tuning, crowding = self._tuning, self._crowding
        if candidate.is_blank:
            return Verdict(REFUSED, 'no texture')
        if is_leaving(candidate.warp, self._size, edge):
            return Verdict(REFUSED, 'leaving the image')
        weak = min(self._distractor, tuning.weak_odds)
        if self._age > tuning.usual_odds_memory and self._usual < weak:
            near, far = max(near, weak), max(far, weak)
        cautious = far + crowding * caution * max(self._usual - tuning.crowd_drop - far, 0.0)
        trust = self._prediction.trust(candidate.warp, tuning)**(
            gate + crowding * (1 - gate))
        margin = candidate.odds - (cautious + trust * (near - cautious))
        if candidate.odds <= near:
            return Verdict(margin, 'poor match')
        if candidate.odds <= self._distractor + tuning.distractor_margin:
            return Verdict(margin, 'no better than a look-alike')
        return Verdict(margin, 'too far from the prediction')
