"""The particles of both papers: a Gaussian random walk of the pose, searched in two halves."""

from collections.abc import Callable
from dataclasses import dataclass, field
import math
from typing import Any, NamedTuple

import numpy as np

from sparse_tracker_ros.appearance.poses import size_of
from sparse_tracker_ros.kernels.jit import kernel
from sparse_tracker_ros.kernels.warp import HEIGHT, WIDTH, Region, X, Y, grey_region
from sparse_tracker_ros.methods.threads import Workers
from sparse_tracker_ros.options import TrackerOptions, option


@dataclass(frozen=True)
class MotionOptions(TrackerOptions):
    """How far the target may move in one frame, as standard deviations."""

    position_noise: float = option(
        9.0, 'Spread of the particles in x and y, in pixels a frame.', 0.0, 1000.0)
    position_share: float = option(
        0.08, "The same as a share of the target's size; the larger of the two is used.", 0.0, 2.0)
    scale_noise: float = option(
        0.01, 'Spread of the particles in size, as a share of it a frame.', 0.0, 0.2)
    aspect_noise: float = option(
        0.004, 'Spread of the particles in height alone, as a share of it a frame.', 0.0, 0.2)

    def spread(self, pose: np.ndarray, steps: float) -> np.ndarray:
        """Return the deviations of x, y, scale, aspect, angle and skew after `steps` frames."""
        position = max(self.position_noise, self.position_share * size_of(pose))
        return math.sqrt(steps) * np.array(
            [position, position, self.scale_noise, self.aspect_noise, *self.turn_noise()])

    def turn_noise(self) -> tuple[float, float]:
        """Return the deviations of angle and skew."""
        return 0.0, 0.0


def motion_default(name: str, default: float) -> Any:
    """Declare one of `MotionOptions` again in a subclass, with another default."""
    return field(default=default, metadata=MotionOptions.__dataclass_fields__[name].metadata)


def draw_moves(rng: np.random.Generator, spread: np.ndarray, count: int) -> np.ndarray:
    """Return `count` random moves. The first is no move at all, so that a still target stays."""
    moves = rng.standard_normal((count, 6)) * spread
    moves[0] = 0
    return moves


def shifted(pose: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return the pose moved by each (x, y) offset."""
    poses = np.tile(pose, (len(offsets), 1))
    poses[:, :2] += offsets
    return poses


@kernel
def moved(pose: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Return the pose after each move."""
    poses = np.empty((len(moves), 6))
    for index in range(len(moves)):
        for part in range(6):
            poses[index, part] = pose[part] + moves[index, part]
        poses[index, WIDTH] = pose[WIDTH] * math.exp(moves[index, 2])
        poses[index, HEIGHT] = pose[HEIGHT] * math.exp(moves[index, 2] + moves[index, 3])
    return poses


class Draws(NamedTuple):
    """Half of a frame's particles: poses, and the moves to try from the best of them."""

    poses: np.ndarray
    refinements: np.ndarray


def best_of_halves(search: Callable[[Region, Draws], tuple[float, np.ndarray]],
                   halves: list[Draws], image: np.ndarray, shape: tuple[int, int],
                   workers: Workers) -> tuple[float, np.ndarray]:
    """Search each half for a (score, pose), on windows of `shape`, and return the higher."""
    poses = np.concatenate([draws.poses for draws in halves])
    reach = np.abs(np.concatenate([draws.refinements for draws in halves])[:, :2]).max(0)
    for axis in (X, Y):
        poses[poses[:, axis].argmin(), axis] -= reach[axis]
        poses[poses[:, axis].argmax(), axis] += reach[axis]
    region = grey_region(image, poses, shape)
    return max(workers.both(lambda draws: search(region, draws), halves), key=lambda end: end[0])


class MatchHistory:
    """Tells whether a frame's best score is about as good as those of recent frames."""

    SETTLING_FRAMES = 10  # Scores start far above their usual level.
    RATE = 0.05

    def __init__(self, least_share: float) -> None:
        self._least_share = least_share
        self._frames = 0
        self._usual = 0.0

    def admits(self, score: float) -> bool:
        """Record a score, and return whether it is fit to learn from."""
        fit = self._frames < self.SETTLING_FRAMES or score >= self._least_share * self._usual
        self._usual += max(self.RATE, 2 / (self._frames + 2)) * (score - self._usual)
        self._frames += 1
        return fit
