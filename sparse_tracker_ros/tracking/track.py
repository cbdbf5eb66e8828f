"""Lost and found: decides, for any method, when to trust it, to learn, and to search."""

import math

import numpy as np

from sparse_tracker_ros.appearance.model import Recogniser, Sighting
from sparse_tracker_ros.appearance.poses import box_of, confined, corners_of, pose_overlap
from sparse_tracker_ros.methods.method import Method
from sparse_tracker_ros.result import Result, State
from sparse_tracker_ros.tracking.distractors import Rivals
from sparse_tracker_ros.tracking.redetection import Search

# All in log odds.
LOST_BELOW = -2.0
LEARN_ABOVE = -1.0
# Nor is anything learnt this far below the usual, or an occluder that slides in would be.
LEARN_WITHIN = 6.0
RIVAL_MARGIN = 0.8
LOOK_ALIKE = 1.5

USUAL_RATE = 0.05
PROBATION_FRAMES = 10.0
# Between these overlaps with the last box, a move turns from a step into a jump.
STEP_OVERLAP, JUMP_OVERLAP = 0.75, 0.42
MARGIN_SCALE, FIRST_ODDS_SCALE = 2.0, 1.5


class Target:
    """One target, from the frame on which it was chosen."""

    def __init__(self, method: Method, image: np.ndarray, pose: np.ndarray, recover: bool) -> None:
        self._method, self._recover = method, recover
        self._recogniser = Recogniser(image, pose)
        self._rivals = Rivals(self._recogniser)
        self._search: Search | None = None
        self._pose, self._extents = pose, image.shape[1::-1]
        self._usual_odds, self._frames = 0.0, 0

    def update(self, image: np.ndarray, steps: float) -> Result:
        if image.shape[1::-1] != self._extents:
            self._follow_resolution(image)
        if self._search is None:
            return self._track(image, steps)
        finding = self._search.step(image, steps)
        if not finding.is_target:
            return _result(self._search.guess, min(finding.margin, 0.0), finding.sighting)
        self._pose, self._search = finding.sighting.pose, None
        return _result(self._pose, finding.margin, finding.sighting)

    def _track(self, image: np.ndarray, steps: float) -> Result:
        recogniser = self._recogniser
        sighting = self._method.sight(recogniser, image, self._pose, steps)
        recogniser.absence = max(recogniser.absence - 1 / PROBATION_FRAMES, 0.0)
        margin = sighting.odds - self._needed(sighting)
        if margin <= 0 and self._recover:
            self._start_search(image)
            return _result(self._pose, margin, sighting)

        self._pose = sighting.pose
        self._frames += 1
        self._usual_odds += max(USUAL_RATE, 1 / (self._frames + 3)) * (
            sighting.odds - self._usual_odds)
        is_clear = sighting.odds > max(LEARN_ABOVE, self._usual_odds - LEARN_WITHIN)
        # The method goes first, so that any training that it hands to a thread runs beside ours.
        if is_clear or not self._recover:
            self._method.learn(image, self._pose)
        if is_clear:
            recogniser.learn(image, sighting)
            if self._recover:
                self._rivals.watch(image, self._pose)
        return _result(self._pose, margin, sighting)

    def _needed(self, sighting: Sighting) -> float:
        """Among look-alikes, a jump must beat them all: it may have landed on one."""
        if self._rivals.odds < LOOK_ALIKE:
            return LOST_BELOW
        return float(np.interp(pose_overlap(sighting.pose, self._pose),
                               (JUMP_OVERLAP, STEP_OVERLAP),
                               (self._rivals.odds + RIVAL_MARGIN, LOST_BELOW)))

    def _start_search(self, image: np.ndarray) -> None:
        self._search = Search(
            self._recogniser, image, self._pose, self._rivals.odds + RIVAL_MARGIN)

    def _follow_resolution(self, image: np.ndarray) -> None:
        scale = np.divide(image.shape[1::-1], self._extents)
        self._pose = confined(self._pose * (*scale, *scale, 1, 1), image)
        self._extents = image.shape[1::-1]
        if self._search:
            self._start_search(image)


def _result(pose: np.ndarray, margin: float, sighting: Sighting) -> Result:
    """Report a pose whose log odds are `margin` above what tracking needs."""
    state = State.TRACKING if margin > 0 else State.LOST
    if margin > 0:
        # The adaptive models cannot see their own drift, so only the first frame makes us sure.
        margin *= _chance(sighting.first_odds / FIRST_ODDS_SCALE)
    return Result(box_of(pose), corners_of(pose), _chance(margin / MARGIN_SCALE), state)


def _chance(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2
