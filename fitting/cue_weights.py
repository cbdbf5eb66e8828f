"""Refit the cues' weights on folders of labelled clips: python -m fitting.cue_weights CLIPS...

The true boxes steer the appearance model through each clip, so that it never learns a wrong one.
Its candidates on the target are the positives. Those off it, with the best of the neighbours and
of a tile now and then, are the negatives. Learning pauses at intervals, which gives the examples
for a target that has been away.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
import json
import os
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from sparse_tracker_ros.appearance.cues import WEIGHTS_FILE, Cues, CueWeights
from sparse_tracker_ros.appearance.model import AppearanceModel
from sparse_tracker_ros.appearance.warps import box_of, confined, warp_of
from sparse_tracker_ros.evaluation.datasets.sequences import Sequence, find_sequences
from sparse_tracker_ros.evaluation.metrics import OFF_TARGET_OVERLAP, ON_TARGET_OVERLAP
from sparse_tracker_ros.evaluation.processes import spread, use_one_thread
from sparse_tracker_ros.frame import DEFAULT_DT, Ticker, checked_image
from sparse_tracker_ros.geometry import Box, overlap
from sparse_tracker_ros.tracking.camera import Camera
from sparse_tracker_ros.tracking.motion import MotionModel
from sparse_tracker_ros.tuning import Tuning

TUNING = replace(Tuning(), judging_period=0.0, sure_odds=np.inf)
MAX_FRAMES = 450  # So that a long clip counts for no more than a few short ones.
TILE_PERIOD = 0.25
PAUSE_PERIOD, PAUSE_SECONDS = 3.0, 1.0
RESTART_SECONDS = 0.7
# `Tuning`'s thresholds are on a scale that puts the median positive and negative here.
ANCHORS = {'in_sight': (7.4, -7.0), 'after_absence': (6.1, -3.2)}


def examples_in(clip: Sequence) -> Iterator[tuple[bool, bool, Cues]]:
    """Yield whether the target had been away, whether a candidate is it, and its cues."""
    camera, tiles, dt = Camera(), Ticker(TILE_PERIOD), clip.dt or DEFAULT_DT
    unlearnt = missed = np.inf
    frames = zip(clip.frames(), map(Box._make, clip.truth), clip.visible)
    for number, (image, truth, is_visible) in enumerate(islice(frames, MAX_FRAMES)):
        frame = camera.frame(checked_image(image), dt)
        if missed > RESTART_SECONDS:
            if is_visible:
                model = AppearanceModel(frame, warp_of(truth), TUNING)
                motion, unlearnt, missed = MotionModel(warp_of(truth), TUNING), 0.0, 0.0
            continue
        unlearnt += dt
        is_away = unlearnt > TUNING.absence_seconds
        model.advance(frame)
        found = model.find(frame, motion.predict(frame)._replace(absence=float(is_away)), 2)
        best = max(found, key=lambda each: overlap(box_of(each.warp), truth))
        others = [each for each in found if each is not best] + [model.neighbour(frame, best)]
        if tiles.advance(dt):
            others.append(model.scan(frame, best.warp, (1.0,), float(is_away), skip=best.warp))
        for each in (best, *others):
            if overlap(box_of(each.warp), truth) < OFF_TARGET_OVERLAP:
                yield is_away, False, each.cues
        if is_visible and overlap(box_of(best.warp), truth) > ON_TARGET_OVERLAP:
            yield is_away, True, best.cues
            motion.correct(best.warp, 1.0)
            missed = 0.0
            if number * dt % PAUSE_PERIOD < PAUSE_PERIOD - PAUSE_SECONDS:
                model.learn(frame, best)
                unlearnt = 0.0
        else:
            missed += dt * is_visible
            if np.isfinite(truth).all():
                motion.restart(confined(warp_of(truth), frame.size))


def collect(clip: Sequence) -> np.ndarray:
    rows = [(is_away, is_target, *cues) for is_away, is_target, cues in examples_in(clip)]
    return np.reshape(rows, (-1, 2 + len(Cues._fields)))


def fit(cues: np.ndarray, is_target: np.ndarray, anchors: tuple[float, float]) -> np.ndarray:
    """Return logistic weights, bias last, scaled and shifted onto the anchors."""
    if is_target.all() or not is_target.any():
        raise SystemExit(f'too few examples: give clips longer than {PAUSE_PERIOD:g} s')
    slopes = LogisticRegression(C=10, max_iter=1000).fit(cues[:, :-1], is_target).coef_[0]
    positive, negative = (np.median(cues[rows, :-1] @ slopes) for rows in (is_target, ~is_target))
    scale = (anchors[0] - anchors[1]) / (positive - negative)
    return np.append(scale * slopes, anchors[0] - scale * positive)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('folders', nargs='+', type=Path, metavar='CLIPS')
    parser.add_argument('--targets', nargs='+', default=[], help='only these, in one folder')
    parser.add_argument('--output', type=Path, default=WEIGHTS_FILE)
    parser.add_argument('--jobs', type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    use_one_thread()
    clips = [clip for folder in arguments.folders
             for clip in find_sequences(folder, arguments.targets)]
    collected = dict(spread(collect, clips, arguments.jobs))
    table = np.concatenate([collected[clip] for clip in clips])
    fitted, before = {}, CueWeights()
    for is_away, (name, anchors) in enumerate(ANCHORS.items()):
        rows = table[table[:, 0] == is_away]
        cues, is_target = rows[:, 2:], rows[:, 1] > 0
        fitted[name] = fit(cues, is_target, anchors)
        scores = {'before': before.odds(cues, is_away), 'after': cues @ fitted[name]}
        for label, odds in scores.items():
            print(f'{name}, {label}: ROC AUC {roc_auc_score(is_target, odds):.4f}, median odds '
                  f'{np.median(odds[is_target]):.1f} and {np.median(odds[~is_target]):.1f}')
    # Midway between the classes, so that ignoring a cue favours neither.
    fitted['means'] = np.mean([table[table[:, 1] == side, 2:].mean(0) for side in (0, 1)], axis=0)
    named = {name: dict(zip(Cues._fields, row.round(2).tolist())) for name, row in fitted.items()}
    arguments.output.write_text(json.dumps(named, indent=2) + '\n', encoding='utf-8')


if __name__ == '__main__':
    main()
