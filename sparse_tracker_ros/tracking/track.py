"""One target, from frame to frame: in sight, or lost and searched for."""

from collections.abc import Callable
import math

import numpy as np

from sparse_tracker_ros.appearance.model import AppearanceModel
from sparse_tracker_ros.appearance.observation import Observation
from sparse_tracker_ros.appearance.warps import box_of, corners_of
from sparse_tracker_ros.frame import Frame
from sparse_tracker_ros.methods.method import Method
from sparse_tracker_ros.result import Result, Search, State
from sparse_tracker_ros.tracking.acceptance import REFUSED, Acceptance, Verdict
from sparse_tracker_ros.tracking.distractors import Distractors
from sparse_tracker_ros.tracking.motion import MotionModel
from sparse_tracker_ros.tracking.redetection import Redetection
from sparse_tracker_ros.tuning import Tuning

MARGIN_SCALE, FIRST_ODDS_SCALE = 2.0, 1.5
ON_COURSE = 0.2  # The trust above which a target that is found again keeps its velocity.


class Track:
    """Call `predict`, `observe` and `commit` on each frame, in that order.

    Between the last two, a caller may strike out candidates.
    """

    def __init__(self, method: Method, appearance: AppearanceModel, motion: MotionModel,
                 tuning: Tuning, recover: bool) -> None:
        self._method, self._appearance, self._motion = method, appearance, motion
        self._tuning, self._recover = tuning, recover
        self._acceptance = Acceptance(tuning)
        self._distractors = Distractors(appearance, tuning)
        self._redetection: Redetection | None = None
        self._absence = 0.0

    def predict(self, frame: Frame) -> None:
        """Move on to the frame's time."""
        self._appearance.advance(frame)
        self._distractors.advance(frame)
        if self._redetection:
            self._count_absence(frame)
        self._prediction = self._motion.predict(frame)._replace(absence=self._absence)
        self._acceptance.prepare(frame, self._prediction, self._distractors.odds)
        if self._redetection:
            self._redetection.predict(frame, self._prediction)

    def observe(self, frame: Frame) -> list[Observation]:
        """Return the frame's candidates, and change nothing."""
        if self._redetection:
            return self._redetection.observe(frame)
        return self._method.observe(frame, self._prediction, self._appearance)

    def commit(self, frame: Frame, candidates: list[Observation]) -> Result:
        """Take the best candidate if it is good enough, and learn from it if it is clear."""
        if self._redetection:
            return self._search(frame, candidates, self._redetection)
        self._absence = max(
            self._absence - frame.evidence_seconds / self._tuning.probation_seconds, 0.0)
        best, verdict = self._best(candidates, self._acceptance.to_keep, lambda _: False)
        if best is not None and verdict.margin > 0:
            return self._seen(self._follow(frame, best), verdict.margin)
        if not self._recover:
            guess = self._follow(frame, best).warp if best else self._prediction.warp
            return self._lost(guess, best, verdict)
        lead = best.warp if best and verdict.margin > self._tuning.lead_margin else None
        self._redetection = Redetection(
            frame, self._prediction, lead, self._appearance, self._acceptance, self._tuning)
        self._count_absence(frame)
        return self._lost(self._prediction.warp, best, verdict)

    def _follow(self, frame: Frame, target: Observation) -> Observation:
        acceptance = self._acceptance
        clarity, may_learn = acceptance.clarity(target.odds), acceptance.may_learn(target.odds)
        acceptance.record(target.odds, frame.evidence_seconds)
        target = self._appearance.follow_outline(frame, target)
        self._motion.correct(target.warp, clarity)
        # The method goes first, so that any training that it hands to a thread runs beside ours.
        if may_learn or not self._recover:
            self._method.learn(frame, target)
        if may_learn:
            self._appearance.learn(frame, target)
            if self._recover:
                self._distractors.watch(frame, target)
        return target

    def _search(self, frame: Frame, candidates: list[Observation],
                redetection: Redetection) -> Result:
        redetection.note_strangers(candidates)
        best, verdict = self._best(candidates, redetection.weigh, redetection.is_unbroken)
        redetection.commit(frame, best, verdict.margin)
        if best is None or verdict.margin <= 0:
            return self._lost(redetection.guess, best, verdict)
        if not redetection.is_proven:
            return self._lost(redetection.guess, best, Verdict(0.0, 'not yet confirmed'))
        self._redetection = None
        if self._prediction.trust(best.warp, self._tuning) > ON_COURSE:
            self._motion.correct(best.warp, 1.0)
        else:
            self._motion.restart(best.warp)
        return self._seen(best, verdict.margin)

    def _best(self, candidates: list[Observation], weigh: Callable[[Observation], Verdict],
              is_followed: Callable[[Observation], bool]) -> tuple[Observation | None, Verdict]:
        """Give the neighbours the candidates that are theirs, and return the best of them all."""
        verdicts = [
            Verdict(REFUSED, 'a known look-alike')
            if not is_followed(each) and self._distractors.claim(each, self._prediction)
            else weigh(each) for each in candidates]
        return max(zip(candidates, verdicts), key=lambda pair: pair[1].margin,
                   default=(None, Verdict(REFUSED, 'no candidate')))

    def _count_absence(self, frame: Frame) -> None:
        self._absence = min(self._absence + frame.dt / self._tuning.absence_seconds, 1.0)

    def _seen(self, target: Observation, margin: float) -> Result:
        # The adaptive models cannot see their own drift, so only the first frame makes us sure.
        margin *= _chance(target.first_odds / FIRST_ODDS_SCALE)
        return self._result(target.warp, margin, State.TRACKING)

    def _lost(self, guess: np.ndarray, best: Observation | None, verdict: Verdict) -> Result:
        predicted = np.array([*self._prediction.centre, *self._prediction.warp[2:]])
        return self._result(guess, verdict.margin, State.LOST, Search(
            box_of(predicted), box_of(best.warp) if best else None, verdict.reason))

    def _result(self, warp: np.ndarray, margin: float, state: State,
                search: Search | None = None) -> Result:
        warp = self._appearance.outline(warp)
        return Result(box_of(warp), corners_of(warp), _chance(margin / MARGIN_SCALE), state,
                      self._motion.velocity, search)


def _chance(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2
