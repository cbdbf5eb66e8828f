"""Finds the target near a pose, and says how much what is there looks like it."""

from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.models.aligner import Aligner
from sparse_tracker_ros.models.detector import Detector, View
from sparse_tracker_ros.models.memory import Look, Memory
from sparse_tracker_ros.kernels.warp import colour_window
from sparse_tracker_ros.trackers.poses import confined

FILTER_RATE = 0.03
ALIGNER_RATE = 0.05
BOLDNESS = 3.0
SURE = 3.0
PEAKS = 3
PEAK_SHARE = 0.5
PEAK_ODDS = 10.0
INSPECT_STEPS = 1


class Sighting(NamedTuple):
    pose: np.ndarray
    odds: float
    look: Look
    view: View | None


class Recogniser:

    def __init__(self, image: np.ndarray, pose: np.ndarray) -> None:
        self.detector = Detector(image, pose)
        self.aligner = Aligner(image, pose)
        self.memory = Memory(self._window(image, pose))
        self._frames = 0

    def _window(self, image, pose):
        return colour_window(image, pose * (1, 1, 1.1, 1.1, 1, 1), self.aligner._shape)

    def find(self, image, pose, steps, absence, boldness=1.0, count=0):
        view = self.detector.view(image, pose)
        best, top, first = None, -np.inf, None
        for peak in self.detector.peaks(view, steps, count or PEAKS):
            first = first or peak
            if best and peak.score < PEAK_SHARE * first.score:
                break
            sighting = self.judge(image, self.aligner.align(image, peak.pose, boldness), view, absence)
            if sighting.odds + PEAK_ODDS * peak.score > top:
                best, top = sighting, sighting.odds + PEAK_ODDS * peak.score
            if best.odds > SURE:
                break
        return best

    def inspect(self, image, pose, absence):
        for _ in range(INSPECT_STEPS):
            pose = self.aligner.align(image, pose, BOLDNESS)
        return self.judge(image, pose, None, absence)

    def judge(self, image, pose, view=None, absence=0.0) -> Sighting:
        pose = confined(pose, image)
        look = self.memory.look(self._window(image, pose))
        return Sighting(pose, self.memory.odds(look, absence), look, view)

    def learn(self, image, sighting) -> None:
        self._frames += 1
        self.memory.learn(sighting.look)
        if self._frames % 2:
            view = sighting.view or self.detector.view(image, sighting.pose)
            self.detector.learn(view, sighting.pose, FILTER_RATE)
        else:
            self.aligner.learn(image, sighting.pose, ALIGNER_RATE)
