"""Notice labels that give a box's far corner where its size should be."""

from __future__ import annotations

from pathlib import Path
import re

import numpy as np

from sparse_tracker_ros.evaluation.datasets.rows import read_text
from sparse_tracker_ros.evaluation.datasets.visibility import within_image

_MIN_MOTION_PIXELS = 2


def refuse_corners(file: Path, boxes: np.ndarray, size: tuple[int, int]) -> None:
    """Raise ValueError if the boxes of `file`, in images of `size`, are plainly x1, y1, x2, y2."""
    boxes = boxes[~np.isnan(boxes[:, 0])]
    near, far = boxes[:, :2], boxes[:, 2:]
    if len(boxes) < 2 or not within_image(np.hstack([near, far - near]), size).mean() > 0.5:
        return
    if (far <= near).any():
        return
    # A large target near the top-left also gets this far, so it takes one more sign.
    overhangs = within_image(boxes, size).mean() < 0.9
    spread = far.std(axis=0).sum()
    size_follows_place = (spread > _MIN_MOTION_PIXELS
                          and (far - near).std(axis=0).sum() < 0.6 * spread)
    is_named = bool(re.search(r'(?i)width|\bw\b', read_text(file)))
    if overhangs + size_follows_place > is_named:
        raise ValueError(f'{file} seems to give corners (x1, y1, x2, y2), not x, y, width, '
                         'height; convert it or, if these are sizes, name the columns in a header')
