"""The public tracker: checks its input, and runs one method on each frame."""

from collections.abc import Iterable
import math
from numbers import Real

import numpy as np

from sparse_tracker_ros.appearance.poses import pose_of
from sparse_tracker_ros.geometry import MAX_IMAGE_SIDE, checked_box
from sparse_tracker_ros.methods.method import Method
from sparse_tracker_ros.options import RunOptions, TrackerOptions
from sparse_tracker_ros.result import Result
from sparse_tracker_ros.tracking.track import Target

NOMINAL_RATE = 30.0
MAX_STEPS = 8.0


class Tracker:
    """Tracks one target. Build it with `create_tracker`."""

    def __init__(self, method: type[Method], options: TrackerOptions, run: RunOptions) -> None:
        self.options = options
        self._method = method
        self._run = run
        self._target: Target | None = None

    def init(self, image: np.ndarray, box: Iterable[float]) -> None:
        """Start on the target in `box`. A refused call leaves the current target alone."""
        image = _checked_image(image)
        pose = pose_of(checked_box(box, image.shape[1], image.shape[0]))
        rng = np.random.default_rng(self._run.seed)
        method = self._method(self.options, image, pose, rng, self._run.threads)
        self._target = Target(method, image, pose, self.options.recover)

    def update(self, image: np.ndarray, dt: float | None = None) -> Result:
        """Find the target in the next frame, which comes `dt` seconds after the last one."""
        if self._target is None:
            raise ValueError('there is no target yet: call init(image, box) before update')
        return self._target.update(_checked_image(image), _steps(dt))

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that no later call stalls."""
        scratch = Tracker(self._method, self.options, self._run)
        scene = np.random.default_rng(0).integers(0, 256, (96, 96, 3), dtype=np.uint8)
        scratch.init(scene, (32, 32, 32, 32))
        for image in [scene] * 6 + [np.zeros_like(scene)] * 4 + [scene] * 2:
            scratch.update(image)


def _checked_image(image: np.ndarray) -> np.ndarray:
    """Return the image as the kernels take it: contiguous, with 1 or 3 channels."""
    if not isinstance(image, np.ndarray):
        raise ValueError(f'the image must be a NumPy array, not {type(image).__name__}')
    if image.dtype != np.uint8:
        raise ValueError(f'the image must be uint8, not {image.dtype}: scale it to 0..255')
    if image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ValueError(f'the image must be grey, BGR or BGRA, not shaped {image.shape}')
    rows, columns = image.shape[:2]
    if not (1 <= rows <= MAX_IMAGE_SIDE and 1 <= columns <= MAX_IMAGE_SIDE):
        raise ValueError(
            f'the image must be 1 to {MAX_IMAGE_SIDE} pixels a side, not {columns}x{rows}')
    return np.ascontiguousarray(np.atleast_3d(image)[:, :, :3])


def _steps(dt: float | None) -> float:
    """Return how many nominal frames `dt` spans, within what a local search can cover."""
    if dt is None:
        return 1.0
    if not isinstance(dt, Real) or not 0 <= dt < math.inf:
        raise ValueError(f'dt must be a finite number of seconds, 0 or more, not {dt!r}')
    return max(float(min(dt, MAX_STEPS / NOMINAL_RATE)) * NOMINAL_RATE, 1.0)
