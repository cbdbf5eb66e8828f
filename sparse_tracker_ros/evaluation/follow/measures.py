"""The follow test's measures: does a tracker hold its person, and does it ever take another."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from sparse_tracker_ros.evaluation.follow.episodes import FollowEpisode
from sparse_tracker_ros.evaluation.metrics import (
    LOOSE_OVERLAP,
    is_present,
    is_wrong,
    mean_scores,
    overlaps,
)
from sparse_tracker_ros.evaluation.runs import Run

IN_VIEW = 0.5
STRAY_SECONDS = 0.5


def wrong_frames(episode: FollowEpisode, run: Run) -> np.ndarray:
    """Return whether each frame is tracking something else, or anything once the person left."""
    truth = episode.truth
    return (is_wrong(run, truth) & is_present(truth)) | (~run.lost & episode.has_left)


def score(episode: FollowEpisode, run: Run) -> dict[str, float]:
    """Return one run's measures. The first frame, whose box was given, does not count.

    held: The share of frames with the person in view that are tracking them, at IoU 0.3 or more.
    wrong: The share of `wrong_frames`. A frame with no label counts only once the person has left.
    strayed: 1 if the wrong frames add up to `STRAY_SECONDS`, and otherwise 0.
    """
    truth, wrong = episode.truth, wrong_frames(episode, run)
    held = ~run.lost & (overlaps(run.boxes, truth) >= LOOSE_OVERLAP)
    return {
        'held': _share(held, episode.visibility > IN_VIEW),
        'wrong': _share(wrong, is_present(truth) | episode.has_left),
        'strayed': float(round(wrong.sum() * episode.dt, 9) >= STRAY_SECONDS),
    }


def _share(frames: np.ndarray, among: np.ndarray) -> float:
    counted = frames[1:][among[1:]]
    return float(counted.mean()) if len(counted) else math.nan


def summarise_follow(runs: dict[FollowEpisode, list[Run]]) -> dict[str, Any]:
    """Return one tracker's measures for each episode, clip and variant, and overall."""
    scores = {episode: mean_scores(score(episode, run) for run in runs[episode])
              for episode in runs}

    def mean(members: list[FollowEpisode]) -> dict[str, float]:
        return mean_scores(scores[episode] for episode in members) | {'episodes': len(members)}

    return {
        'episodes': {episode.name: scores[episode] | {
            'first': episode.clip.frame_number(episode.frames[0]),
            'last': episode.clip.frame_number(episode.frames[-1])} for episode in runs},
        'clips': {name: mean([episode for episode in runs if episode.clip.name == name])
                  for name in dict.fromkeys(episode.clip.name for episode in runs)},
        'variants': {name: mean([episode for episode in runs if episode.variant == name])
                     for name in dict.fromkeys(episode.variant for episode in runs)},
        'overall': mean(list(runs)),
    }
