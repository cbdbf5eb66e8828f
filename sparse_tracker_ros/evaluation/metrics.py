"""The one-pass measures of the Object Tracking Benchmark (Wu, Lim and Yang, TPAMI 2015)."""

from __future__ import annotations

from collections.abc import Iterable
import math

import numpy as np

from sparse_tracker_ros.evaluation.runs import Run
from sparse_tracker_ros.geometry import overlap

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
ERROR_THRESHOLDS = np.arange(51)
PRECISION_PIXELS = 20
ON_TARGET_OVERLAP = 0.5
LOOSE_OVERLAP = 0.3
OFF_TARGET_OVERLAP = 0.1


def is_present(truth: np.ndarray) -> np.ndarray:
    """Return whether each frame has a target."""
    return ~np.isnan(truth[:, 0])


def overlaps(boxes: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return each frame's intersection over union, which is 0 where the target is absent."""
    # Rounding can put two equal boxes above the last threshold.
    return np.minimum(overlap(boxes, truth), 1.0)


def is_wrong(run: Run, truth: np.ndarray) -> np.ndarray:
    """Return whether each frame is tracking something else, as it is if the target is absent."""
    return ~run.lost & (overlaps(run.boxes, truth) < OFF_TARGET_OVERLAP)


def centre_errors(boxes: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return each frame's distance between centres, which is NaN where the target is absent."""
    difference = boxes - truth
    return np.linalg.norm(difference[:, :2] + difference[:, 2:] / 2, axis=1)


def success_curve(frame_overlaps: np.ndarray) -> np.ndarray:
    """Return the share of frames whose overlap is above each of `OVERLAP_THRESHOLDS`."""
    return (frame_overlaps[:, None] > OVERLAP_THRESHOLDS).mean(axis=0)


def curves(run: Run, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the success curve, and the share of frames within each of `ERROR_THRESHOLDS`."""
    present = is_present(truth)
    errors = centre_errors(run.boxes, truth)[present]
    return (success_curve(overlaps(run.boxes, truth)[present]),
            (errors[:, None] <= ERROR_THRESHOLDS).mean(axis=0))


def score(run: Run, truth: np.ndarray) -> dict[str, float]:
    """Return one run's measures, over the frames that have a target.

    The box counts whatever the state, except in the `_lost_as_miss` measures; the first of them
    is the published AUC. `wrong` is a share of all frames, with or without a target.
    """
    present = is_present(truth)
    frame_overlaps = overlaps(run.boxes, truth)[present]
    errors = centre_errors(run.boxes, truth)[present]
    lost = run.lost[present]
    return {
        'success_auc': float(success_curve(frame_overlaps).mean()),
        'precision': float(np.mean(errors <= PRECISION_PIXELS)),
        'mean_overlap': float(frame_overlaps.mean()),
        'centre_error': float(errors.mean()),
        'success_rate': float(np.mean(frame_overlaps > ON_TARGET_OVERLAP)),
        'success_auc_lost_as_miss': float(success_curve(frame_overlaps * ~lost).mean()),
        'precision_lost_as_miss': float(np.mean((errors <= PRECISION_PIXELS) & ~lost)),
        'wrong': float(is_wrong(run, truth).mean()),
        'lost_share': float(lost.mean()),
        'update_ms': float(run.seconds[1:].mean() * 1000),
    }


def mean_scores(scores: Iterable[dict[str, float]]) -> dict[str, float]:
    """Average each measure where it is defined. A long clip counts no more than a short one."""
    rows = list(scores)
    defined = {name: [row[name] for row in rows if not math.isnan(row[name])] for name in rows[0]}
    return {name: float(np.mean(values or math.nan)) for name, values in defined.items()}


def confidence_auc(runs: Iterable[tuple[Run, np.ndarray]]) -> float:
    """Return how well confidence tells frames on target from frames off it, as a ROC AUC.

    It pools every update of the (run, truth) pairs, and is NaN without frames of both kinds.
    """
    pairs = [(overlaps(run.boxes, truth)[1:], run.confidences[1:]) for run, truth in runs]
    frame_overlaps, confidences = np.concatenate(pairs, axis=1)
    on, off = frame_overlaps > ON_TARGET_OVERLAP, frame_overlaps < OFF_TARGET_OVERLAP
    if not (on.any() and off.any()):
        return math.nan
    from sklearn.metrics import roc_auc_score  # Slow to import, and `track` has no use for it.
    return float(roc_auc_score(on[on | off], confidences[on | off]))
