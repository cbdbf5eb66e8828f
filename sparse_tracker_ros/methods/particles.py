"""The particles of both papers: a Gaussian random walk of the warp, searched in two halves."""

from collections.abc import Callable
from dataclasses import dataclass, field
import math
from typing import Any, NamedTuple

import numpy as np

from sparse_tracker_ros.appearance.warps import size_of
from sparse_tracker_ros.frame import DEFAULT_DT, Frame, blend_rate
from sparse_tracker_ros.kernels.jit import kernel
from sparse_tracker_ros.kernels.warp import HEIGHT, WIDTH, Region, X, Y, grey_region
from sparse_tracker_ros.methods.threads import Workers
from sparse_tracker_ros.options import TrackerOptions, option

MAX_WALK_SECONDS = 0.5  # Spread any wider, the particles would all miss the target.


@dataclass(frozen=True)
class MotionOptions(TrackerOptions):
    """How far the target may move in 1/30 s, as standard deviations."""

    position_noise: float = option(
        9.0, 'Spread of the particles in x and y, in pixels in 1/30 s.', 0.0, 1000.0)
    position_share: float = option(
        0.08, "The same as a share of the target's size; the larger of the two is used.", 0.0, 2.0)
    scale_noise: float = option(
        0.01, 'Spread of the particles in size, as a share of it in 1/30 s.', 0.0, 0.2)
    aspect_noise: float = option(
        0.004, 'Spread of the particles in height alone, as a share of it in 1/30 s.', 0.0, 0.2)

    def spread(self, warp: np.ndarray, dt: float) -> np.ndarray:
        """Return the deviations of x, y, scale, aspect, angle and skew after `dt` seconds."""
        position = max(self.position_noise, self.position_share * size_of(warp))
        return math.sqrt(min(dt, MAX_WALK_SECONDS) / DEFAULT_DT) * np.array(
            [position, position, self.scale_noise, self.aspect_noise, *self.turn_noise()])

    def turn_noise(self) -> tuple[float, float]:
        """Return the deviations of angle and skew."""
        return 0.0, 0.0


def motion_default(name: str, default: float) -> Any:
    """Declare one of `MotionOptions` again in a subclass, with another default."""
    return field(default=default, metadata=MotionOptions.__dataclass_fields__[name].metadata)


def frame_generator(seed: int, frame: Frame) -> np.random.Generator:
    """Return a frame's own random numbers, so that observing it changes nothing."""
    return np.random.default_rng([seed, frame.number])


def draw_moves(rng: np.random.Generator, spread: np.ndarray, count: int) -> np.ndarray:
    """Return `count` random moves. The first is no move at all, so that a still target stays."""
    moves = rng.standard_normal((count, 6)) * spread
    moves[0] = 0
    return moves


def shifted(warp: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return the warp moved by each (x, y) offset."""
    warps = np.tile(warp, (len(offsets), 1))
    warps[:, :2] += offsets
    return warps


@kernel
def moved(warp: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Return the warp after each move."""
    warps = np.empty((len(moves), 6))
    for index in range(len(moves)):
        for part in range(6):
            warps[index, part] = warp[part] + moves[index, part]
        warps[index, WIDTH] = warp[WIDTH] * math.exp(moves[index, 2])
        warps[index, HEIGHT] = warp[HEIGHT] * math.exp(moves[index, 2] + moves[index, 3])
    return warps


class Draws(NamedTuple):
    """Half of a frame's particles: warps, and the moves to try from the best of them."""

    warps: np.ndarray
    refinements: np.ndarray


def best_of_halves(search: Callable[[Region, Draws], tuple[float, np.ndarray]],
                   halves: list[Draws], image: np.ndarray, shape: tuple[int, int],
                   workers: Workers) -> tuple[float, np.ndarray]:
    """Search each half for a (score, warp), on windows of `shape`, and return the higher."""
    warps = np.concatenate([draws.warps for draws in halves])
    reach = np.abs(np.concatenate([draws.refinements for draws in halves])[:, :2]).max(0)
    for axis in (X, Y):
        warps[warps[:, axis].argmin(), axis] -= reach[axis]
        warps[warps[:, axis].argmax(), axis] += reach[axis]
    region = grey_region(image, warps, shape)
    return max(workers.both(lambda draws: search(region, draws), halves), key=lambda end: end[0])


class MatchHistory:
    """Tells whether a frame's best score is about as good as those of recent frames."""

    SETTLING_SECONDS = 0.32  # Scores start far above their usual level.
    MEMORY = 0.65

    def __init__(self, least_share: float) -> None:
        self._least_share = least_share
        self._age = self._usual = 0.0

    def admits(self, score: float, seconds: float) -> bool:
        """Record a score, and return whether it is fit to learn from."""
        fit = self._age < self.SETTLING_SECONDS or score >= self._least_share * self._usual
        self._usual += blend_rate(seconds, self.MEMORY, self._age / 2) * (score - self._usual)
        self._age += seconds
        return fit
