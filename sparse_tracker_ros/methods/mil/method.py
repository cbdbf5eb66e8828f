"""Multiple-instance learning on local sparse codes, with a dynamic and a static classifier.

From Xie, Tan, Chen, Zhang and He, "Multiple instance learning tracking method with local sparse
representation", IET Computer Vision, 2013. docs/mil.md lists the choices and the departures.
"""

from collections.abc import Generator
from dataclasses import dataclass
import math
from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.kernels.warp import Region, warp_region
from sparse_tracker_ros.methods.method import PoseMethod
from sparse_tracker_ros.methods.mil.bags import NEGATIVES_A_LESSON, BagMemory, draw_bags
from sparse_tracker_ros.methods.mil.classifier import WINDOW, Classifier, train
from sparse_tracker_ros.methods.particles import (
    Draws,
    MotionOptions,
    best_of_halves,
    draw_moves,
    motion_default,
    moved,
)
from sparse_tracker_ros.methods.threads import Training, Workers
from sparse_tracker_ros.options import option

CONTEXT = np.array([1, 1, 1.15, 1.15, 1, 1])  # Windows take in the target's outline.
FIRST_POSITIVES, FIRST_NEGATIVES = 6, 72

# A third of the particles are drawn around the best of the others, with this share of the spread.
REFINEMENT = np.array([0.6, 0.6, 1, 1, 1, 1])
# A third of those others go LEAP times as far in x and y, unless that spreads them over more than
# this share of the target's size, where they find look-alikes.
LEAP, LEAP_SHARE = 2.5, 0.17
MOMENTUM = 0.4
VELOCITY_RATE = 0.6
# The share of the winner's move that is taken. Size and angle are noisy, and errors in them last.
RESPONSE = np.array([1, 1, 0.4, 0.4, 0.4, 0.4])

ROUGH_SHORTLIST, FINE_SHORTLIST = 0.25, 0.12
ACCEPTED = -0.2  # A dynamic score. Training puts the target at 1 and the background at -1.
VETO_MARGIN = 0.2  # Less than this is noise, once the target no longer looks as it first did.
STATIC_WEIGHT = 0.3
FINAL_BAG_SIZE = 2


@dataclass(frozen=True)
class MilOptions(MotionOptions):
    """The options of the `mil` tracker."""

    position_noise: float = motion_default('position_noise', 2.5)
    position_share: float = motion_default('position_share', 0.06)
    scale_noise: float = motion_default('scale_noise', 0.02)
    rotation_noise: float = option(
        0.02, 'Spread of the particles in angle, in radians a frame.', 0.0, 0.5)
    skew_noise: float = option(0.001, 'Spread of the particles in skew, a frame.', 0.0, 0.1)
    particles: int = option(600, 'Candidate windows a frame.', 12, 10000)
    two_step: bool = option(
        True, "Let the first frame's classifier judge the adaptive one's best candidates.")

    def turn_noise(self) -> tuple[float, float]:
        return self.rotation_noise, self.skew_noise


class _Shortlist(NamedTuple):
    """The dynamic classifier's best candidates, best first."""

    poses: np.ndarray
    similarities: np.ndarray
    dynamic_scores: np.ndarray
    static_scores: np.ndarray


class Mil(PoseMethod):
    """The algorithm of the paper's figure 3."""

    Options = MilOptions

    def __init__(self, options: MilOptions, image: np.ndarray, pose: np.ndarray,
                 rng: np.random.Generator, threads: int) -> None:
        self._options, self._rng, self._workers = options, rng, Workers(threads)
        positive, negative = draw_bags(
            image, pose * CONTEXT, rng, FIRST_POSITIVES, FIRST_NEGATIVES)
        self._dynamic = Training(self._workers, train(positive[0, :1], positive, negative))
        self._static = self._dynamic.model
        self._memory = BagMemory(positive, negative)
        self._velocity, self._start, self._steps = np.zeros(2), pose, 1.0

    def locate(self, image: np.ndarray, pose: np.ndarray, steps: float) -> np.ndarray:
        """Search twice over, with half of the particles each, and take the better answer."""
        self._start, self._steps = pose, steps
        spread = self._options.spread(pose, steps)
        half = self._options.particles // 2
        reach = LEAP_SHARE * math.sqrt(pose[2] * pose[3] * steps)
        leap = LEAP if LEAP * spread[0] <= reach else max(reach / spread[0], 1.0)
        halves = []
        for _ in range(2):
            moves = draw_moves(self._rng, spread, half - half // 3)
            moves[-(len(moves) // 3):, :2] *= leap
            moves[1:, :2] += MOMENTUM * steps * self._velocity
            halves.append(Draws(moved(pose * CONTEXT, moves),
                                draw_moves(self._rng, spread * REFINEMENT, half // 3)))
        _, best = best_of_halves(self._search, halves, image, WINDOW, self._workers)
        return pose + RESPONSE * (best / CONTEXT - pose)

    def learn(self, image: np.ndarray, pose: np.ndarray) -> None:
        """Line 11: rebuild the dynamic dictionary and classifier, once every three frames."""
        velocity = (pose - self._start)[:2] / self._steps
        self._velocity += VELOCITY_RATE * (velocity - self._velocity)
        self._dynamic.advance(lambda: self._retrain(image, pose))

    def _search(self, region: Region, draws: Draws) -> tuple[float, np.ndarray]:
        """Lines 7 to 10: return the best bag's score (Eq. 8) and support instance (Eq. 11)."""
        rough = self._shortlist(region, draws.poses, ROUGH_SHORTLIST)
        # An occluder that stays put soon scores higher than the target ever did. So among the
        # places that the dynamic classifier accepts, the static one decides.
        scores = np.minimum(rough.dynamic_scores, ACCEPTED) + rough.static_scores
        scores[0] += VETO_MARGIN

        poses = moved(rough.poses[scores.argmax()], draws.refinements)
        fine = self._shortlist(region, poses, FINE_SHORTLIST)
        static_scores = STATIC_WEIGHT * fine.static_scores
        bag = np.argsort(-fine.dynamic_scores - static_scores, kind='stable')[:FINAL_BAG_SIZE]
        dynamic, similarities = self._dynamic.model, fine.similarities[bag]
        best = bag[dynamic.support_scores(similarities).argmax()]
        return dynamic.bag_score(similarities) + static_scores[best], fine.poses[best]

    def _shortlist(self, region: Region, poses: np.ndarray, share: float) -> _Shortlist:
        """Step one picks a share of the poses, and step two scores those too."""
        windows = warp_region(region, poses, WINDOW)
        dynamic, static = self._dynamic.model, self._static
        similarities = dynamic.similarities(windows)
        scores = dynamic.lone_scores(similarities)
        chosen = np.argsort(-scores, kind='stable')[:math.ceil(share * len(poses))]
        static_scores = (static.lone_scores(static.similarities(windows[chosen]))
                         if self._options.two_step else np.zeros(len(chosen)))
        return _Shortlist(poses[chosen], similarities[chosen], scores[chosen], static_scores)

    def _retrain(self, image: np.ndarray, pose: np.ndarray) -> Generator[None, None, Classifier]:
        memory = self._memory
        memory.add(*draw_bags(image, pose * CONTEXT, self._rng, 1, NEGATIVES_A_LESSON))
        return train(memory.dictionary_sources(), memory.positive, memory.negative)
