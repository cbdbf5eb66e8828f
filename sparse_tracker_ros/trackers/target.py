"""Lost and found."""

import math

import numpy as np

from sparse_tracker_ros.geometry import overlap
from sparse_tracker_ros.result import Result, State
from sparse_tracker_ros.trackers.poses import box_of, corners_of
from sparse_tracker_ros.trackers.recogniser import Recogniser
from sparse_tracker_ros.trackers.search import SWEEP_ZOOMS, sweep

LOSE = -3.0
LEARN = -2.0
NEAR = -2.0
FAR = 0.0
GUESS = -2.0
RIVAL_MARGIN = 0.5
ABSENCE_FRAMES = 8.0
DOUBT_FRAMES = 40.0
DOUBT_SIZES = 2.0
SURVEY_PERIOD = 16
EARLY = 20
RIVAL_FADE = 0.02
PROOF = 4.0
PROBATION = 10.0
SLACK = 0.0
DEBT = 1e9
PLACES = 2


class Target:

    def __init__(self, method, image, pose, recover) -> None:
        self._method, self._recover = method, recover
        self._recogniser = Recogniser(image, pose)
        self._pose = pose
        self._size = image.shape[1::-1]
        self._away = 0.0
        self._frames = 0
        self._absence = self._debt = 0.0
        self._rival = -5.0
        self._survey = None

    def update(self, image, steps) -> Result:
        self._frames += 1
        if image.shape[1::-1] != self._size:
            scale = np.divide(image.shape[1::-1], self._size)
            self._pose = self._lead = self._guess = self._pose * (*scale, *scale, 1, 1)
            self._size, self._survey = image.shape[1::-1], None
            self._tiles = self._sweep(SWEEP_ZOOMS)
        if self._away:
            return self._search(image, steps)
        sighting = self._method.sight(self._recogniser, image, self._pose, steps, self._absence)
        self.odds = sighting.odds
        self._absence = max(self._absence - 1 / PROBATION, 0.0)
        self._debt = max(self._debt + SLACK - sighting.odds, 0)
        if (sighting.odds < LOSE or self._debt > DEBT) and self._recover:
            self._away, self._lead, self._confirmed = steps, self._pose, 0
            self._guess = self._pose
            self._tiles = self._sweep(SWEEP_ZOOMS)
            return _result(self._pose, sighting.odds, State.LOST)
        self._pose = sighting.pose
        if sighting.odds > LEARN or not self._recover:
            self._recogniser.learn(image, sighting)
            self._method.learn(image, sighting.pose)
            if self._recover and self._frames % (SURVEY_PERIOD if self._frames > EARLY else 2) == 0:
                self._look_for_rivals(image)
        return _result(self._pose, sighting.odds, State.TRACKING)

    def _sweep(self, zooms):
        return sweep(self._pose, self._recogniser.detector.tile_reach(self._pose), self._size, zooms)

    def _look_for_rivals(self, image):
        if self._survey is None or self._frames % (SURVEY_PERIOD * 16) == 0:
            self._survey = self._sweep((1.0,))
        tile = np.array([*next(self._survey)[:2], *self._pose[2:4], 0, 0])
        peak = self._recogniser.detector.scan(image, tile, (1.0,), self._pose)[0]
        sighting = self._recogniser.inspect(image, peak.pose, 1.0)
        self._rival -= RIVAL_FADE
        if overlap(box_of(sighting.pose), box_of(self._pose)) < 0.05:
            self._rival = max(self._rival, sighting.odds)

    def _needed(self, pose):
        distance = math.dist(pose[:2], self._pose[:2]) / math.sqrt(self._pose[2] * self._pose[3])
        doubt = min(self._away / DOUBT_FRAMES + distance / DOUBT_SIZES, 1.0)
        return NEAR + doubt * (max(FAR, self._rival + RIVAL_MARGIN) - NEAR)

    def _search(self, image, steps):
        self._away += steps
        absence = min(max(self._away / ABSENCE_FRAMES, self._absence), 1.0)
        best = self._recogniser.find(image, self._lead, steps, absence, 3.0, 1)
        margin = best.odds - self._needed(best.pose)
        if overlap(box_of(best.pose), box_of(self._lead)) < 0.2:
            self._confirmed = 0.0
        self._confirmed = max(self._confirmed + margin, 0.0)
        self.odds = best.odds
        if margin > 0 and self._confirmed > PROOF * absence:
            self._pose, self._away, self._absence, self._debt = best.pose, 0.0, absence, 0.0
            return _result(self._pose, best.odds, State.TRACKING)
        seen = []
        for peak in sorted(self._recogniser.detector.scan(image, next(self._tiles)), key=lambda p: -p.score):
            if len(seen) == PLACES or any(overlap(box_of(peak.pose), box) > 0.6 for box in seen):
                continue
            seen.append(box_of(peak.pose))
            other = self._recogniser.inspect(image, peak.pose, absence)
            if other.odds - self._needed(other.pose) > margin:
                if overlap(box_of(best.pose), box_of(other.pose)) < 0.2:
                    self._confirmed = 0.0
                best, margin = other, other.odds - self._needed(other.pose)
        if best.odds > GUESS and 0.3 < best.pose[2] / self._pose[2] < 3:
            self._lead = best.pose
            self._guess = np.array([*best.pose[:2], *self._pose[2:]])
        else:
            self._lead = self._pose
        return _result(self._guess, min(margin, 0) + LOSE, State.LOST)


def _result(pose, odds, state):
    return Result(box_of(pose), corners_of(pose), 1 / (1 + math.exp(-0.5 * (odds - LOSE))), state)
