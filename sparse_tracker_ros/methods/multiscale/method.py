"""A discriminative global model times a generative multi-scale local model.

From "Object Tracking by a Combination of Discriminative Global and Generative Multi-Scale Local
Models", Information 8(2), 43, 2017. docs/multiscale.md lists the choices and the departures.
"""

from collections.abc import Generator
from dataclasses import dataclass, replace
import math

import numpy as np

from sparse_tracker_ros.appearance.local_histograms import HistogramSettings, LocalHistograms
from sparse_tracker_ros.kernels.warp import Region, warp_region, warp_windows
from sparse_tracker_ros.methods.method import PoseMethod
from sparse_tracker_ros.methods.multiscale.global_templates import GlobalTemplates, train
from sparse_tracker_ros.methods.particles import (
    Draws,
    MatchHistory,
    MotionOptions,
    best_of_halves,
    draw_moves,
    moved,
    shifted,
)
from sparse_tracker_ros.methods.threads import Training, Workers
from sparse_tracker_ros.options import option

WINDOW = (32, 32)
CONTEXT = np.array([1, 1, 1.25, 1.25, 1, 1])  # Windows take in the target's outline.
FOREGROUND_COUNT, BACKGROUND_COUNT = 50, 200
RECENT_FOREGROUND_COUNT, FOREGROUND_PERIOD = 25, 3
FIRST_FRAME_WEIGHT = 0.3
TEMPLATE_RATE = 0.04
LEARNING_GATE = 0.6

# A third of the particles are drawn around the best of the others, with this share of the spread.
REFINEMENT = np.array([0.15, 0.15, 1.8, 1.8, 0, 0])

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


class Multiscale(PoseMethod):
    """Takes the particle with the highest likelihood (Eq. 11 and 13)."""

    Options = MultiscaleOptions

    def __init__(self, options: MultiscaleOptions, image: np.ndarray, pose: np.ndarray,
                 rng: np.random.Generator, threads: int) -> None:
        self._options, self._rng, self._workers = options, rng, Workers(threads)
        pose = pose * CONTEXT
        offsets = draw_moves(rng, np.ones(6), FOREGROUND_COUNT)[:, :2]
        self._foreground = warp_windows(image, shifted(pose, offsets), WINDOW)
        self._global = Training(self._workers, self._train_global(image, pose))

        settings = HistogramSettings() if options.exact else CAPPED_CODES
        if not options.multiple_scales:
            settings = replace(settings, patch_sizes=(6,))
        self._local = LocalHistograms(self._foreground[0], rng, settings)
        self._first = self._local.template(self._local.encode(self._foreground[:1]))
        self._template = [histograms.copy() for histograms in self._first]
        self._stages = _stage_patches(self._local.corners)
        self._history = MatchHistory(LEARNING_GATE)
        self._likelihood, self._start = 0.0, pose
        self._doubtful_move = np.zeros(2)
        self._lessons = 0

    def locate(self, image: np.ndarray, pose: np.ndarray, steps: float) -> np.ndarray:
        """Search twice over, with half of the particles each, and take the better answer."""
        self._start = pose
        spread = self._options.spread(pose, steps)
        half = self._options.particles // 2
        # An occluder drags the box along with it, so one half stays where the match was last good.
        halves = [Draws(moved(centre * CONTEXT, draw_moves(self._rng, spread, half - half // 3)),
                        draw_moves(self._rng, spread * REFINEMENT, half // 3))
                  for centre in (pose, shifted(pose, -self._doubtful_move[None])[0])]
        self._likelihood, best = best_of_halves(self._search, halves, image, WINDOW, self._workers)
        return best / CONTEXT

    def learn(self, image: np.ndarray, pose: np.ndarray) -> None:
        """Section 5: refresh the global templates, and the template histograms by Eq. 14."""
        if not self._history.admits(self._likelihood):
            self._doubtful_move += (pose - self._start)[:2]
            return
        self._doubtful_move[:] = 0
        pose = pose * CONTEXT
        window = warp_windows(image, pose[None], WINDOW)
        self._global.advance(lambda: self._train_global(image, pose))
        self._lessons += 1
        turn, wait = divmod(self._lessons, FOREGROUND_PERIOD)
        if not wait:
            self._foreground[-1 - turn % RECENT_FOREGROUND_COUNT] = window[0]

        coded = self._local.encode(window)
        for scale, current in enumerate(self._local.template(coded)):
            clean = self._local.settings.outlier_residual > coded.residuals(scale).T
            goal = current + FIRST_FRAME_WEIGHT * (self._first[scale] - current)
            self._template[scale] += np.float32(TEMPLATE_RATE) * clean * (
                goal - self._template[scale])

    def _search(self, region: Region, draws: Draws) -> tuple[float, np.ndarray]:
        best, _, confidence = self._best(region, draws.poses, use_global=True)
        # H has seen no window of a wrong size, and given a say in it, lets the box swell.
        best, similarity, _ = self._best(region, moved(best, draws.refinements), use_global=False)
        return similarity * confidence, best

    def _best(self, region: Region, poses: np.ndarray,
              use_global: bool) -> tuple[np.ndarray, float, float]:
        """Return the pose with the highest likelihood L·H (Eq. 13), its L and its H."""
        windows = warp_region(region, poses, WINDOW)
        similarity, confidence, scored = np.zeros(len(poses)), np.ones(len(poses)), 0.0
        for stage, (patches, (share, kept)) in enumerate(zip(self._stages, STAGES, strict=True)):
            if stage == 1 and use_global:
                confidence = self._global.model.confidence(windows)
            coded = self._local.encode(windows, patches)
            similarity += (share - scored) * self._local.similarity(coded, self._template)
            scored = share
            count = len(poses) if self._options.exact else math.ceil(kept * len(poses))
            best = np.argsort(-similarity * confidence, kind='stable')[:max(count, 1)]
            poses, windows = poses[best], windows[best]
            similarity, confidence = similarity[best], confidence[best]
        return poses[0], float(similarity[0]), float(confidence[0])

    def _train_global(self, image: np.ndarray,
                      pose: np.ndarray) -> Generator[None, None, GlobalTemplates]:
        """Section 2.1: draw background windows at least a quarter of the box away on each axis."""
        draws = self._rng.standard_normal((BACKGROUND_COUNT, 2))
        poses = shifted(pose, np.copysign(np.clip(np.abs(draws), 0.25, 2), draws) * pose[2:4])
        return train(self._foreground.copy(), warp_windows(image, poses, WINDOW),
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
