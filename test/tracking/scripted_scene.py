"""A track among figures whose places and odds are scripted, with no pixels to look at."""

from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.appearance.observation import Observation
from sparse_tracker_ros.appearance.warps import size_of, warp_overlap
from sparse_tracker_ros.frame import Frame
from sparse_tracker_ros.result import Result, State
from sparse_tracker_ros.tracking.motion import MotionModel
from sparse_tracker_ros.tracking.track import Track
from sparse_tracker_ros.tuning import Tuning

TUNING = Tuning()
WIDTH, HEIGHT = 640, 480
IMAGE = np.zeros((HEIGHT, WIDTH, 1), np.uint8)
WALKER, BALL = (30.0, 90.0), (50.0, 50.0)
GOOD = TUNING.max_usual_odds - 1
POOR = min(TUNING.lost_below, TUNING.near_odds) + TUNING.lead_margin - 2  # Not even a lead.
VIEW_REACH, TILE_REACH = 2.0, 4.0  # Target sizes: from a view's middle, and across a tile.


def figure(x, y=240.0, odds=GOOD, shape=WALKER, is_blank=False):
    return Observation(np.array([x, y, *shape, 0.0, 0.0]), odds, odds, is_blank)


def frame_at(number, dt, pan=(0.0, 0.0)):
    """Return a frame whose background has moved at `pan` pixels a second."""
    return Frame(IMAGE, number, dt, np.c_[np.eye(2), np.multiply(pan, dt)])


class ScriptedAppearance:
    """Sees the `figures` that are in reach of where it is asked to look, and else background."""

    def __init__(self):
        self.figures, self.lessons, self.scans = [], 0, 0

    def advance(self, frame):
        self.lessons = self.scans = 0

    def find(self, frame, prediction, peaks, slack=1.0):
        warp = prediction.warp
        seen = self._within(warp, VIEW_REACH * size_of(warp))
        return sorted(seen, key=lambda each: prediction.distance(each.warp))[:peaks] or [
            Observation(warp, POOR, POOR)]

    def scan(self, frame, tile, zooms, absence, skip=None):
        self.scans += 1
        return self._best(tile, self.tile_reach(tile) / 2, skip)

    def neighbour(self, frame, target):
        return self._best(target.warp, VIEW_REACH * size_of(target.warp), target.warp)

    def tile_reach(self, warp):
        return np.full(2, TILE_REACH * size_of(warp))

    def follow_outline(self, frame, target):
        return target

    def outline(self, warp):
        return warp

    def learn(self, frame, target):
        self.lessons += 1

    def _within(self, warp, reach):
        return [each for each in self.figures if (abs(each.warp[:2] - warp[:2]) <= reach).all()
                and 0 <= each.warp[0] <= WIDTH and 0 <= each.warp[1] <= HEIGHT]

    def _best(self, warp, reach, skip):
        return max((each for each in self._within(warp, reach)
                    if skip is None or not warp_overlap(each.warp, skip)),
                   key=lambda each: each.odds, default=Observation(warp, POOR, POOR))


class ScriptedMethod:
    def __init__(self):
        self.lessons = 0

    def observe(self, frame, prediction, appearance):
        return appearance.find(frame, prediction, TUNING.peaks)

    def learn(self, frame, observation):
        self.lessons += 1


class Step(NamedTuple):
    """What became of one frame."""

    time: float
    result: Result
    is_learnt: bool
    is_learnt_by_method: bool
    scans: int

    @property
    def is_tracking(self):
        return self.result.state == State.TRACKING

    @property
    def x(self):
        return self.result.box.centre[0]

    @property
    def reason(self):
        return self.result.search.reason


class Scene:
    """A track that starts on `first`. A script gives the figures in view at a time in seconds."""

    def __init__(self, first, rate=30, recover=True, tuning=TUNING):
        self._appearance, self._method = ScriptedAppearance(), ScriptedMethod()
        self._track = Track(self._method, self._appearance, MotionModel(first.warp, tuning),
                            tuning, recover)
        self._rate, self._number = rate, 0

    @property
    def time(self):
        return self._number / self._rate

    def play(self, seconds, script, strike_out=False, pan=(0.0, 0.0)):
        steps, appearance = [], self._appearance
        for _ in range(max(round(seconds * self._rate), 1)):
            self._number += 1
            frame = frame_at(self._number, 1 / self._rate, pan)
            appearance.figures, self._method.lessons = script(self.time), 0
            self._track.predict(frame)
            candidates = self._track.observe(frame)
            result = self._track.commit(frame, [] if strike_out else candidates)
            steps.append(Step(self.time, result, appearance.lessons > 0, self._method.lessons > 0,
                              appearance.scans))
        return steps


def settled(script, seconds=2.0, **settings):
    """Return a scene whose first figure has been tracked and learnt for a while."""
    scene = Scene(script(0.0)[0], **settings)
    assert all(step.is_tracking and step.is_learnt for step in scene.play(seconds, script))
    return scene


def standing(*figures):
    return lambda time: list(figures)


def first_tracking(steps):
    """Return the step that takes the target back, which must be kept from then on."""
    states = [step.is_tracking for step in steps]
    assert states[-1] and states == sorted(states)
    return steps[states.index(True)]
