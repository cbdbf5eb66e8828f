"""A discriminative global model times a generative multi-scale local model.

From "Object Tracking by a Combination of Discriminative Global and Generative Multi-Scale Local
Models", Information 8(2), 43, 2017. docs/multiscale.md lists the choices and the departures.
"""

from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import partial
import math

import numpy as np

from sparse_tracker_ros.appearance.local_histograms import HistogramSettings, LocalHistograms
from sparse_tracker_ros.appearance.model import AppearanceModel
from sparse_tracker_ros.appearance.observation import Observation, Prediction
from sparse_tracker_ros.frame import Frame, Ticker, blend_rate
from sparse_tracker_ros.kernels.warp import Region, padded, warp_region, warp_windows
from sparse_tracker_ros.methods.method import Method
from sparse_tracker_ros.methods.multiscale.global_templates import GlobalTemplates, train
from sparse_tracker_ros.methods.multiscale.tuning import MultiscaleTuning
from sparse_tracker_ros.methods.particles import (
    Draws,
    MatchHistory,
    MotionOptions,
    best_of_halves,
    draw_moves,
    frame_generator,
    moved,
    shifted,
)
from sparse_tracker_ros.methods.threads import Training, Workers
from sparse_tracker_ros.options import RunOptions, option

WINDOW = (32, 32)
FOREGROUND_COUNT, BACKGROUND_COUNT = 50, 200
RECENT_FOREGROUND_COUNT = 25

# What `exact` turns off. A stage scores the patches up to a share of them all, and then keeps a
# share of the candidates.
CAPPED_CODES = HistogramSettings(max_atoms=5, outlier_residual=0.1)  # Few atoms explain less.
MAX_PIXELS = 96
STAGES = ((0.03, 0.15), (0.14, 0.13), (1.0, 0.0))


@dataclass(frozen=True)
class MultiscaleOptions(MotionOptions):
    """The options of the `multiscale` tracker."""

    particles: int = option(300, 'Candidate windows a frame.', 12, 2000)
    multiple_scales: bool = option(True, 'Use patches of 4, 6 and 9 pixels, and not of 6 alone.')
    exact: bool = option(
        False, 'Solve every problem in full for every particle: the slow reference.')


class Multiscale(Method):
    """Takes the particle with the highest likelihood (Eq. 11 and 13)."""

    Options = MultiscaleOptions
    TUNING = MultiscaleTuning()

    def __init__(self, frame: Frame, warp: np.ndarray, options: MultiscaleOptions,
                 tuning: MultiscaleTuning, run: RunOptions) -> None:
        self._options, self._tuning, self._seed = options, tuning, run.seed
        self._rng = rng = frame_generator(run.seed, frame)
        self._workers = Workers(run.threads)
        image, warp = frame.image, padded(warp, tuning.context)
        offsets = draw_moves(rng, np.ones(6), FOREGROUND_COUNT)[:, :2]
        self._foreground = warp_windows(image, shifted(warp, offsets), WINDOW)
        self._global = Training(self._workers, self._train_global(image, warp))

        settings = HistogramSettings() if options.exact else CAPPED_CODES
        if not options.multiple_scales:
            settings = replace(settings, patch_sizes=(6,))
        self._local = LocalHistograms(self._foreground[0], rng, settings)
        self._first = self._local.template(self._local.encode(self._foreground[:1]))
        self._template = [histograms.copy() for histograms in self._first]
        self._stages = _stage_patches(self._local.corners)
        self._history = MatchHistory(tuning.learning_gate)
        self._template_turns, self._replaced = Ticker(tuning.template_period), 0

    def observe(self, frame: Frame, prediction: Prediction,
                appearance: AppearanceModel) -> list[Observation]:
        """Search twice over, with half of the particles each, and take the better answer."""
        tuning, rng = self._tuning, frame_generator(self._seed, frame)
        spread = self._options.spread(prediction.warp, frame.dt)
        warp, half = padded(prediction.warp, tuning.context), self._options.particles // 2
        # An occluder drags the box along with it, so one half keeps to the filter's estimate.
        halves = [Draws(moved(centre, draw_moves(rng, spread, half - half // 3)),
                        draw_moves(rng, spread * tuning.refinement, half // 3))
                  for centre in (warp, np.array([*prediction.centre, *warp[2:]]))]
        likelihood, best = best_of_halves(self._search, halves, frame.image, WINDOW, self._workers)
        found = appearance.judge(frame, padded(best, 1 / tuning.context), prediction.absence)
        return [found._replace(method_score=likelihood)]

    def learn(self, frame: Frame, observation: Observation) -> None:
        """Section 5: refresh the global templates, and the template histograms by Eq. 14."""
        tuning, seconds = self._tuning, frame.evidence_seconds
        if not self._history.admits(observation.method_score, seconds):
            return
        warp = padded(observation.warp, tuning.context)
        self._global.advance(seconds, lambda: self._train_global(frame.image, warp))
        if turns := self._template_turns.advance(seconds):
            self._update_templates(warp_windows(frame.image, warp[None], WINDOW), turns)

    def _update_templates(self, window: np.ndarray, turns: int) -> None:
        tuning = self._tuning
        for _ in range(turns):
            self._replaced += 1
            self._foreground[-1 - self._replaced % RECENT_FOREGROUND_COUNT] = window[0]

        rate = np.float32(blend_rate(turns * tuning.template_period, tuning.template_memory))
        coded = self._local.encode(window)
        for scale, current in enumerate(self._local.template(coded)):
            clean = self._local.settings.outlier_residual > coded.residuals(scale).T
            goal = current + tuning.template_first_frame * (self._first[scale] - current)
            self._template[scale] += rate * clean * (goal - self._template[scale])

    def _search(self, region: Region, draws: Draws) -> tuple[float, np.ndarray]:
        best, _, confidence = self._best(region, draws.warps, is_rough=True)
        # H has seen no window of a wrong size, and given a say in it, lets the box swell.
        best, similarity, _ = self._best(region, moved(best, draws.refinements), is_rough=False)
        return similarity * confidence, best

    def _best(self, region: Region, warps: np.ndarray,
              is_rough: bool) -> tuple[np.ndarray, float, float]:
        """Return the warp with the highest likelihood L·H (Eq. 13), its L and its H.

        A rough winner is only a place to refine from, so it is chosen without the last stage.
        """
        stages = list(zip(self._stages, STAGES, strict=True))
        if is_rough and not self._options.exact:
            stages.pop()
        windows = warp_region(region, warps, WINDOW)
        similarity, confidence, scored = np.zeros(len(warps)), np.ones(len(warps)), 0.0
        for stage, (patches, (share, kept)) in enumerate(stages):
            if stage == 1 and is_rough:
                confidence = self._global.model.confidence(windows, self._tuning.confidence_scale)
            similarity += (share - scored) * self._workers.rows(
                partial(self._similarity, patches), windows)
            scored = share
            count = len(warps) if self._options.exact else math.ceil(kept * len(warps))
            best = np.argsort(-similarity * confidence, kind='stable')[:max(count, 1)]
            warps, windows = warps[best], windows[best]
            similarity, confidence = similarity[best], confidence[best]
        return warps[0], float(similarity[0]), float(confidence[0])

    def _similarity(self, patches: list[np.ndarray], windows: np.ndarray) -> np.ndarray:
        return self._local.similarity(self._local.encode(windows, patches), self._template)

    def _train_global(self, image: np.ndarray,
                      warp: np.ndarray) -> Generator[None, None, GlobalTemplates]:
        """Section 2.1: draw background windows at least a quarter of the box away on each axis."""
        draws = self._rng.standard_normal((BACKGROUND_COUNT, 2))
        warps = shifted(warp, np.copysign(np.clip(np.abs(draws), 0.25, 2), draws) * warp[2:4])
        return train(self._foreground.copy(), warp_windows(image, warps, WINDOW),
                     None if self._options.exact else MAX_PIXELS)


def _stage_patches(corners: list[np.ndarray]) -> list[list[np.ndarray]]:
    """Split each scale's patches among the stages, so that each stage covers the window evenly."""
    orders = []
    for grid in corners:
        # Farthest first, from the centre, and slow to take the rim, which is mostly background.
        inwardness = 1 + np.minimum(grid, grid.max() - grid).min(1).clip(0, 4)
        order = [int(np.abs(grid - grid.max() / 2).sum(1).argmin())]
        distances = np.full(len(grid), np.inf)
        while len(order) < len(grid):
            distances = np.minimum(distances, ((grid - grid[order[-1]])**2).sum(1))
            order.append(int((distances * inwardness).argmax()))
        ends = [round(share * len(grid)) for share, _ in STAGES[:-1]]
        orders.append(np.split(np.array(order), ends))
    return [list(stage) for stage in zip(*orders, strict=True)]
