"""Multiple-instance learning on local sparse codes, with a dynamic and a static classifier.

From Xie, Tan, Chen, Zhang and He, "Multiple instance learning tracking method with local sparse
representation", IET Computer Vision, 2013. docs/mil.md lists the choices and the departures.
"""

from collections.abc import Generator
from dataclasses import dataclass
import math
from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.appearance.model import AppearanceModel
from sparse_tracker_ros.appearance.observation import Observation, Prediction
from sparse_tracker_ros.appearance.warps import size_of
from sparse_tracker_ros.frame import DEFAULT_DT, Frame
from sparse_tracker_ros.kernels.warp import Region, padded, warp_region
from sparse_tracker_ros.methods.method import Method
from sparse_tracker_ros.methods.mil.bags import NEGATIVES_AN_UPDATE, BagMemory, draw_bags
from sparse_tracker_ros.methods.mil.classifier import WINDOW, Classifier, train
from sparse_tracker_ros.methods.mil.tuning import MilTuning
from sparse_tracker_ros.methods.particles import (
    Draws,
    MotionOptions,
    best_of_halves,
    draw_moves,
    frame_generator,
    motion_default,
    moved,
)
from sparse_tracker_ros.methods.threads import Training, Workers
from sparse_tracker_ros.options import RunOptions, option

FIRST_POSITIVES, FIRST_NEGATIVES = 6, 72
FINAL_BAG_SIZE = 2


@dataclass(frozen=True)
class MilOptions(MotionOptions):
    """The options of the `mil` tracker."""

    position_noise: float = motion_default('position_noise', 2.5)
    position_share: float = motion_default('position_share', 0.06)
    scale_noise: float = motion_default('scale_noise', 0.02)
    rotation_noise: float = option(
        0.02, 'Spread of the particles in angle, in radians in 1/30 s.', 0.0, 0.5)
    skew_noise: float = option(0.001, 'Spread of the particles in skew, in 1/30 s.', 0.0, 0.1)
    particles: int = option(600, 'Candidate windows a frame.', 12, 10000)
    two_step: bool = option(
        True, "Let the first frame's classifier judge the adaptive one's best candidates.")

    def turn_noise(self) -> tuple[float, float]:
        return self.rotation_noise, self.skew_noise


class _Shortlist(NamedTuple):
    """The dynamic classifier's best candidates, best first."""

    warps: np.ndarray
    similarities: np.ndarray
    dynamic_scores: np.ndarray
    static_scores: np.ndarray


class Mil(Method):
    """The algorithm of the paper's figure 3."""

    Options = MilOptions
    TUNING = MilTuning()

    def __init__(self, frame: Frame, warp: np.ndarray, options: MilOptions, tuning: MilTuning,
                 run: RunOptions) -> None:
        self._options, self._tuning, self._seed = options, tuning, run.seed
        self._rng, self._workers = frame_generator(run.seed, frame), Workers(run.threads)
        positive, negative = draw_bags(frame.image, padded(warp, tuning.context), self._rng,
                                       FIRST_POSITIVES, FIRST_NEGATIVES)
        self._dynamic = Training(self._workers, train(positive[0, :1], positive, negative))
        self._static = self._dynamic.model
        self._memory = BagMemory(positive, negative)
        self._last_number, self._last_warp = frame.number, warp

    def observe(self, frame: Frame, prediction: Prediction,
                appearance: AppearanceModel) -> list[Observation]:
        """Search twice over, with half of the particles each, and take the better answer."""
        tuning, warp, rng = self._tuning, prediction.warp, frame_generator(self._seed, frame)
        spread = self._options.spread(warp, frame.dt)
        half = self._options.particles // 2
        step = self._options.spread(warp, DEFAULT_DT)[0]
        reach = tuning.leap_reach * size_of(warp) / (step + 1e-9)
        halves = []
        for start in (warp, self._unmoved(frame, warp)):
            moves = draw_moves(rng, spread, half - half // 3)
            moves[-(len(moves) // 3):, :2] *= min(max(reach, 1.0), tuning.leap)
            halves.append(Draws(moved(padded(start, tuning.context), moves),
                                draw_moves(rng, spread * tuning.refinement, half // 3)))
        _, best = best_of_halves(self._search, halves, frame.image, WINDOW, self._workers)
        warp = warp + tuning.response * (padded(best, 1 / tuning.context) - warp)
        found = appearance.judge(frame, warp, prediction.absence)
        if self._options.recover and found.odds < tuning.second_opinion_below:
            # The dynamic classifier learns a misplaced box in a few updates, and then holds it
            # there. Only a model that searches on its own can bring the box back.
            other, = appearance.find(frame, prediction, 1)
            if other.odds > found.odds + tuning.second_opinion_lead:
                return [found, other]
        return [found]

    def learn(self, frame: Frame, observation: Observation) -> None:
        """Line 11: rebuild the dynamic dictionary and classifier, every 0.1 s."""
        self._last_number, self._last_warp = frame.number, observation.warp
        self._dynamic.advance(
            frame.evidence_seconds, lambda: self._retrain(frame.image, observation.warp))

    def _unmoved(self, frame: Frame, predicted: np.ndarray) -> np.ndarray:
        """Return the last frame's result if it was learnt, and otherwise the prediction.

        A camera that pans with the target jolts the prediction, while the target stays put.
        """
        is_fresh = frame.number == self._last_number + 1 and not frame.is_resized
        return self._last_warp if is_fresh else predicted

    def _search(self, region: Region, draws: Draws) -> tuple[float, np.ndarray]:
        """Lines 7 to 10: return the best bag's score (Eq. 8) and support instance (Eq. 11)."""
        tuning = self._tuning
        rough = self._shortlist(region, draws.warps, tuning.shortlists[0])
        # An occluder that stays put soon scores higher than the target ever did. So among the
        # places that the dynamic classifier accepts, the static one decides.
        scores = np.minimum(rough.dynamic_scores, tuning.accepted_score) + rough.static_scores
        scores[0] += tuning.veto_margin

        warps = moved(rough.warps[scores.argmax()], draws.refinements)
        fine = self._shortlist(region, warps, tuning.shortlists[1])
        static_scores = tuning.static_weight * fine.static_scores
        bag = np.argsort(-fine.dynamic_scores - static_scores, kind='stable')[:FINAL_BAG_SIZE]
        dynamic, similarities = self._dynamic.model, fine.similarities[bag]
        best = bag[dynamic.support_scores(similarities).argmax()]
        return dynamic.bag_score(similarities) + static_scores[best], fine.warps[best]

    def _shortlist(self, region: Region, warps: np.ndarray, share: float) -> _Shortlist:
        """Step one picks a share of the warps, and step two scores those too."""
        windows = warp_region(region, warps, WINDOW)
        dynamic, static = self._dynamic.model, self._static
        similarities = self._workers.rows(dynamic.similarities, windows)
        scores = dynamic.lone_scores(similarities)
        chosen = np.argsort(-scores, kind='stable')[:math.ceil(share * len(warps))]
        static_scores = (static.lone_scores(static.similarities(windows[chosen]))
                         if self._options.two_step else np.zeros(len(chosen)))
        return _Shortlist(warps[chosen], similarities[chosen], scores[chosen], static_scores)

    def _retrain(self, image: np.ndarray, warp: np.ndarray) -> Generator[None, None, Classifier]:
        memory = self._memory
        warp = padded(warp, self._tuning.context)
        memory.add(*draw_bags(image, warp, self._rng, 1, NEGATIVES_AN_UPDATE))
        return train(memory.dictionary_sources(), memory.positive, memory.negative)
