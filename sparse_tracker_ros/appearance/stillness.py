"""Fades what stands still out of the view of a target that moves."""

from collections import deque

import numpy as np

from sparse_tracker_ros.appearance.view import View
from sparse_tracker_ros.frame import Frame, ramp
from sparse_tracker_ros.kernels.change import still_and_moving
from sparse_tracker_ros.tuning import Tuning


class Stillness:
    """Compares each view with one from a moment before, allowing for the camera's motion.

    Strong edges behind a walker, or a pattern on the lens, otherwise hold the box back.
    """

    def __init__(self, view: View, tuning: Tuning) -> None:
        self._tuning = tuning
        # Oldest first: an age in seconds of learning, grey pixels, and where those now lie.
        self._past = deque([(0.0, view.fine_grey, view.fine_to_image())])
        offsets = np.abs(np.arange(view.side) - (view.side - 1) / 2)
        box = (offsets <= view.cells[0] / 2 + 1) & (offsets[:, None] <= view.cells[1] / 2 + 0.5)
        self._box_excess = (box / box.sum() - ~box / (~box).sum()).astype(np.float32).ravel()

    def advance(self, frame: Frame) -> None:
        for _, _, to_image in self._past:
            to_image[:2] = frame.camera_motion @ to_image

    def faded(self, taper: np.ndarray, view: View) -> np.ndarray:
        """Return the cells' weights, which change only if the box moves more than the rest."""
        tuning, (_, before, to_image) = self._tuning, self._past[0]
        still, moving = still_and_moving(view.fine_grey, view.fine_to_image(), before, to_image,
                                         tuning.still_slack, tuning.still_noise)
        excess = float(moving.ravel() @ self._box_excess)
        fade = tuning.still_fade * ramp(excess, tuning.still_gate)
        return taper * (1 - np.float32(fade) * still) if fade else taper

    def learn(self, view: View, age: float) -> None:
        self._past.append((age, view.fine_grey, view.fine_to_image()))
        while age - self._past[0][0] > self._tuning.still_seconds - 0.05:
            self._past.popleft()
