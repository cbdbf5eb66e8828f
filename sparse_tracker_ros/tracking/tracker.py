"""The public tracker: checks its input, and takes one track through each frame."""

from collections.abc import Iterable
import math
from numbers import Real

import numpy as np

from sparse_tracker_ros.appearance.model import AppearanceModel
from sparse_tracker_ros.appearance.warps import box_of, warp_of
from sparse_tracker_ros.frame import DEFAULT_DT, checked_image
from sparse_tracker_ros.geometry import checked_box
from sparse_tracker_ros.methods.method import Method
from sparse_tracker_ros.options import RunOptions, TrackerOptions
from sparse_tracker_ros.result import Result, State
from sparse_tracker_ros.tracking.camera import Camera
from sparse_tracker_ros.tracking.motion import MotionModel
from sparse_tracker_ros.tracking.track import Track
from sparse_tracker_ros.tuning import Tuning


class Tracker:
    """Tracks one target. Build it with `create_tracker`."""

    def __init__(self, method: type[Method], options: TrackerOptions, run: RunOptions,
                 tuning: Tuning) -> None:
        self.options = options
        self._method, self._run, self._tuning = method, run, tuning
        self._track: Track | None = None

    def init(self, image: np.ndarray, box: Iterable[float]) -> None:
        """Start on the target in `box`. A refused call leaves the current target alone."""
        image = checked_image(image)
        warp = warp_of(checked_box(box, image.shape[1], image.shape[0]))
        camera, tuning = Camera(self._tuning.camera_motion), self._tuning
        frame = camera.frame(image, 0.0)
        self._track = Track(
            self._method(frame, warp, self.options, tuning, self._run),
            AppearanceModel(frame, warp, tuning), MotionModel(warp, tuning), tuning,
            self.options.recover)
        self._camera, self._in_sight = camera, [box_of(warp)]

    def update(self, image: np.ndarray, dt: float | None = None) -> Result:
        """Find the target in the next frame, which comes `dt` seconds after the last one."""
        if self._track is None:
            raise ValueError('there is no target yet: call init(image, box) before update')
        frame = self._camera.frame(checked_image(image), _checked_dt(dt), self._in_sight)
        self._track.predict(frame)
        result = self._track.commit(frame, self._track.observe(frame))
        self._in_sight = [result.box] if result.state == State.TRACKING else []
        return result

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that no later call stalls."""
        scratch = Tracker(self._method, self.options, self._run, self._tuning)
        scene = np.random.default_rng(0).integers(0, 256, (96, 96, 3), dtype=np.uint8)
        scratch.init(scene, (32, 32, 32, 32))
        panned = np.roll(scene, 1, axis=1)
        for image in [scene, panned] * 4 + [np.zeros_like(scene)] * 4 + [scene] * 2:
            scratch.update(image)


def _checked_dt(dt: float | None) -> float:
    if dt is None:
        return DEFAULT_DT
    if not isinstance(dt, Real) or not 0 <= dt < math.inf:
        raise ValueError(f'dt must be a finite number of seconds, 0 or more, not {dt!r}')
    return float(dt)
