"""What the trackers' benchmarks share: their arguments, and a steady measure of each frame."""

import argparse
from collections.abc import Callable, Iterable
import time
from typing import NamedTuple

import cv2
import numpy as np

from sparse_tracker_ros import Box, State, create_tracker
from sparse_tracker_ros.media.synthetic import SyntheticClip, photograph
from sparse_tracker_ros.tracking import TRACKERS

REPEATS = 3


class Timing(NamedTuple):
    """Milliseconds in `init` and in each `update`, and whether each update reported lost."""

    init: float
    updates: np.ndarray
    lost: np.ndarray


def parse_arguments(description: str | None, frames: int | None = None,
                    trackers: Iterable[str] = TRACKERS) -> argparse.Namespace:
    """Read --trackers and, if it has a default, --frames."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument('--trackers', nargs='+', choices=TRACKERS, default=list(trackers))
    if frames:
        parser.add_argument('--frames', type=int, default=frames)
    return parser.parse_args()


def time_frames(name: str, frame: Callable[[int], np.ndarray], box: Box, count: int) -> Timing:
    """Track `count` frames `REPEATS` times, and keep each frame's least processor time.

    The runs do the same work, so what differs between them is the machine's noise.
    """
    tracker = create_tracker(name)
    tracker.warm_up()
    seconds, lost = np.zeros((REPEATS, count)), np.zeros(count, bool)
    for repeat, index in np.ndindex(seconds.shape):
        image = frame(index)
        start = time.process_time()
        if index == 0:
            tracker.init(image, box)
        else:
            lost[index] = tracker.update(image).state == State.LOST
        seconds[repeat, index] = time.process_time() - start
    least = 1000 * seconds.min(axis=0)
    return Timing(least[0], least[1:], lost[1:])


def with_losses(clip: SyntheticClip) -> Callable[[int], np.ndarray]:
    """Return the clip's frames, with 15 of each 100 under a covered lens and 15 with no target."""
    covered = np.random.default_rng(0).integers(8, 20, clip.frame(0).shape, np.uint8)
    empty = cv2.resize(photograph('china.jpg'), clip.frame_size)

    def frame(index: int) -> np.ndarray:
        if 25 <= index % 100 < 40:
            return covered.copy()
        return empty.copy() if 65 <= index % 100 < 80 else clip.frame(index)
    return frame
