"""Read OTB-style ground truth: one 1-based `x y width height` row a frame."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from sparse_tracker_ros.evaluation.datasets.rows import BOX, Layout, box_of, read_rows


def read_ground_truth(path: Path) -> np.ndarray:
    """Return the file's boxes, 0-based, with shape (frames, 4) and NaN where there is none."""
    return np.reshape(list(read_rows(path, Layout((BOX,)), box_of)), (-1, 4)) - (1, 1, 0, 0)
