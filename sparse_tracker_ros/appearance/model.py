"""Finds the target near a pose, and says how likely it is that what is there is the target."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.appearance.aligner import Aligner
from sparse_tracker_ros.appearance.memory import Look, Memory
from sparse_tracker_ros.appearance.poses import confined
from sparse_tracker_ros.appearance.proposer import Detector, Peak, View
from sparse_tracker_ros.kernels.warp import colour_window, padded

MARGIN = 1.1  # The memory's window takes in the target's outline.
CYCLE = 3  # The two costlier models each learn once in this many frames, on different ones.
DETECTOR_RATE = 0.015
ALIGNER_RATE = 0.025
YOUTH = 8  # A young detector learns faster, as if it had already seen this many frames.
SURE_ODDS = 3.0  # No further peak is looked at once one is this good.
PEAK_SHARE = 0.5
SEARCH_BOLDNESS = 3.0


class Sighting(NamedTuple):
    """A pose, the log odds that the target is there, and what learning from it would need."""

    pose: np.ndarray
    odds: float
    first_odds: float  # By the first frame alone.
    look: Look
    view: View | None


class Recogniser:
    """The models that every tracker shares, so that confidence means the same for all.

    Attributes:
        absence: From 0, when the target has been in sight all along, to 1, when it has been away
            long enough to have changed.
    """

    def __init__(self, image: np.ndarray, pose: np.ndarray) -> None:
        self.detector = Detector(image, pose)
        self.absence = 0.0
        self._aligner = Aligner(image, pose)
        self._memory = Memory(self._window(image, pose))
        self._lessons = 0

    def find(self, image: np.ndarray, pose: np.ndarray, steps: float, peaks: int,
             boldness: float = 1.0) -> Sighting:
        """Align and judge up to `peaks` of the detector's best places near a pose."""
        view = self.detector.view(image, pose)
        places = self.detector.peaks(view, steps)
        first = next(places)
        best = self._sighting(image, self._aligner.align(image, first.pose, boldness), first, view)
        for peak in islice(places, peaks - 1 if best.odds < SURE_ODDS else 0):
            if peak.score < PEAK_SHARE * first.score:
                break
            other = self._sighting(
                image, self._aligner.align(image, peak.pose, boldness), peak, view)
            best = max(best, other, key=lambda sighting: sighting.odds)
        return best

    def inspect(self, image: np.ndarray, peak: Peak, absence: float) -> Sighting:
        """Align and judge a rough place that a scan has turned up."""
        pose = self._aligner.align(image, peak.pose, SEARCH_BOLDNESS)
        return self._sighting(image, pose, peak, None, absence)

    def judge(self, image: np.ndarray, pose: np.ndarray) -> Sighting:
        """Judge a pose as it is."""
        view = self.detector.view(image, confined(pose, image))
        return self._sighting(image, pose, self.detector.centre_peak(view), view)

    def learn(self, image: np.ndarray, sighting: Sighting) -> None:
        """Adapt to a sighting."""
        self._lessons += 1
        self._memory.learn(sighting.look)
        if self._lessons % CYCLE == 1 and sighting.view:
            rate = CYCLE * max(DETECTOR_RATE, 1 / (self._lessons + YOUTH))
            self.detector.learn(sighting.view, sighting.pose, rate)
        elif self._lessons % CYCLE == 2:
            self._aligner.learn(image, sighting.pose, CYCLE * ALIGNER_RATE)

    def _sighting(self, image: np.ndarray, pose: np.ndarray, peak: Peak, view: View | None,
                  absence: float = 0.0) -> Sighting:
        pose = confined(pose, image)
        look = self._memory.look(self._window(image, pose))
        odds, first_odds = self._memory.odds(look, peak.score, max(absence, self.absence))
        return Sighting(pose, odds, first_odds, look, view)

    def _window(self, image: np.ndarray, pose: np.ndarray) -> np.ndarray:
        return colour_window(image, padded(pose, MARGIN), self._aligner.shape)
