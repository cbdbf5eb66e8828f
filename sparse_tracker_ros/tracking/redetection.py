"""The search for a lost target: one tile of the image a frame, and one lead to follow."""

import math
from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.appearance.model import SEARCH_BOLDNESS, Recogniser, Sighting
from sparse_tracker_ros.appearance.poses import pose_overlap, size_of
from sparse_tracker_ros.tracking.sweep import sweep

TILE_ZOOMS = (0.72, 0.85, 1.0, 1.18, 1.39)  # The sizes that one scan tries.
SWEEP_ZOOMS = (1.0, 1.0, 1.0, 2.0, 1.0, 0.5)  # The size that each sweep of the image is for.
ABSENCE_FRAMES = 8.0

# The log odds that a candidate needs: the first just where and when the target went, rising to
# the second over this many frames or target sizes. A change of size costs extra until it has had
# time to happen.
NEAR_ODDS, FAR_ODDS = -1.0, 0.5
DOUBT_FRAMES, DOUBT_SIZES = 40.0, 2.0
RESIZE_COST, RESIZE_A_FRAME = 8.0, 0.01
# What a lead must gather above that, over one frame or several.
PROOF = 6.0

LEAD_ODDS = -2.0
MAX_RESIZE = 3.0
SAME_PLACE = 0.2


class Finding(NamedTuple):
    """A frame's best candidate, its log odds above what it needs, and whether that is enough."""

    sighting: Sighting
    margin: float
    is_target: bool = False


class Search:
    """Looks for a target that was last seen at `home`, and learns nothing.

    Attributes:
        guess: Where the target most likely is, at the size that it had.
    """

    def __init__(self, recogniser: Recogniser, image: np.ndarray, home: np.ndarray,
                 rival_odds: float) -> None:
        self.guess = self._lead = self._home = home
        self._recogniser = recogniser
        self._far_odds = max(FAR_ODDS, rival_odds)
        self._filters = recogniser.detector.tile_filters(TILE_ZOOMS)
        self._tiles = sweep(home, recogniser.detector.tile_reach(home), image, SWEEP_ZOOMS)
        self._frames, self._proof = 1.0, 0.0

    def step(self, image: np.ndarray, steps: float) -> Finding:
        """Follow the lead, and unless that proves to be the target, scan the next tile."""
        recogniser = self._recogniser
        self._frames += steps
        recogniser.absence = min(max(self._frames / ABSENCE_FRAMES, recogniser.absence), 1.0)
        followed = self._weigh(recogniser.find(image, self._lead, steps, 1, SEARCH_BOLDNESS))
        self._keep_proof_for(self._lead, followed)
        self._proof = max(self._proof + followed.margin, 0.0)
        if followed.margin > 0 and self._proof > PROOF * recogniser.absence:
            return followed._replace(is_target=True)

        best = max(followed, self._scan(image), key=lambda finding: finding.margin)
        self._keep_proof_for(followed.sighting.pose, best)
        pose = best.sighting.pose
        if best.sighting.odds > LEAD_ODDS and self._resize(pose) < math.log(MAX_RESIZE):
            self._lead, self.guess = pose, np.array([*pose[:2], *self._home[2:]])
        else:
            self._lead = self._home
        return best

    def _scan(self, image: np.ndarray) -> Finding:
        peaks = self._recogniser.detector.scan(image, next(self._tiles), self._filters)
        top = max(peaks, key=lambda peak: peak.score)
        return self._weigh(self._recogniser.inspect(image, top, self._recogniser.absence))

    def _weigh(self, sighting: Sighting) -> Finding:
        distance = math.dist(sighting.pose[:2], self._home[:2]) / size_of(self._home)
        doubt = min(self._frames / DOUBT_FRAMES + distance / DOUBT_SIZES, 1.0)
        resize = max(self._resize(sighting.pose) - RESIZE_A_FRAME * self._frames, 0.0)
        needed = NEAR_ODDS + doubt * (self._far_odds - NEAR_ODDS) + RESIZE_COST * resize
        return Finding(sighting, sighting.odds - needed)

    def _resize(self, pose: np.ndarray) -> float:
        return abs(math.log(size_of(pose) / size_of(self._home)))

    def _keep_proof_for(self, pose: np.ndarray, finding: Finding) -> None:
        """Proof belongs to one object, so it starts again when the lead jumps from `pose`."""
        if pose_overlap(pose, finding.sighting.pose) < SAME_PLACE:
            self._proof = 0.0
