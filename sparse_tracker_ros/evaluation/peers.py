"""OpenCV's trackers behind our interface, to be scored and timed beside ours."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np

from sparse_tracker_ros import Box, Result, State
from sparse_tracker_ros.geometry import checked_box
from sparse_tracker_ros.media.files import plain_name

# Our name -> OpenCV's class, and the pattern of the ONNX file for each of its parameters.
PEERS: dict[str, tuple[str, dict[str, str]]] = {
    'csrt': ('TrackerCSRT', {}),
    'kcf': ('TrackerKCF', {}),
    'opencv-mil': ('TrackerMIL', {}),
    'nano': ('TrackerNano', {'backbone': '*backbone*.onnx', 'neckhead': '*head*.onnx'}),
    'vit': ('TrackerVit', {'net': '*vit*.onnx'}),
}
# On a smaller box, OpenCV's MIL can look for a feature that fits for ever.
_MIN_MIL_SIDE = 6


def why_unavailable(name: str, weights: Path | None) -> str | None:
    """Return what the peer needs before it can run, or None if it has everything."""
    class_name, patterns = PEERS[name]
    if not hasattr(cv2, f'{class_name}_create'):
        return (f'{name} is not in this OpenCV {cv2.__version__}; '
                'a current opencv-contrib-python-headless has it')
    for pattern in patterns.values():
        if weights is None or len(list(weights.glob(pattern))) != 1:
            return f'{name} needs --weights, a folder with one {pattern}'
    return None


class Peer:
    """One of `PEERS`. While it reports failure it is lost, and keeps its last box."""

    def __init__(self, name: str, weights: Path | None = None) -> None:
        if reason := why_unavailable(name, weights):
            raise ValueError(reason)
        self._name = name
        class_name, patterns = PEERS[name]
        arguments = []
        try:
            with ExitStack() as names:
                if patterns and weights:
                    parameters = getattr(cv2, f'{class_name}_Params')()
                    for parameter, pattern in patterns.items():
                        file = names.enter_context(plain_name(next(weights.glob(pattern))))
                        setattr(parameters, parameter, file)
                    arguments.append(parameters)
                self._tracker = getattr(cv2, f'{class_name}_create')(*arguments)
        except cv2.error as error:
            raise ValueError(f'{name} cannot load its weights in {weights}: {error}') from None

    def init(self, image: np.ndarray, box: Box) -> None:
        """Start on `box`, rounded to whole pixels."""
        self._box = checked_box(box, image.shape[1], image.shape[0])
        if self._name == 'opencv-mil' and min(self._box[2:]) < _MIN_MIL_SIDE:
            raise ValueError(f'{self._name} needs a box of {_MIN_MIL_SIDE} pixels a side')
        try:
            self._tracker.init(image, tuple(round(value) for value in self._box))
        except cv2.error as error:
            raise ValueError(f'{self._name} cannot start on {self._box}: {error}') from None

    def update(self, image: np.ndarray, dt: float | None = None) -> Result:
        """Follow the target into the next frame. OpenCV's trackers have no use for `dt`."""
        # Under a covered lens, VitTrack's box can grow until its crops fill the memory.
        has_run_away = max(self._box[2:]) > 4 * max(image.shape[:2])
        try:
            found, box = (False, ()) if has_run_away else self._tracker.update(image)
        except cv2.error:  # Some assert once their box has left the image.
            found = False
        confidence = float(found)
        if found:
            self._box = Box(*map(float, box))
            if PEERS[self._name][1]:  # Only the networks give a score.
                confidence = float(np.clip(self._tracker.getTrackingScore(), 0, 1))
        return Result(self._box, self._box.corners, confidence,
                      State.TRACKING if found else State.LOST)
