"""The long-term test's measures: does a tracker know when it is lost, and does it come back."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from sparse_tracker_ros.evaluation.long_term.episodes import (
    LEAD_FRAMES,
    LOOK_ALIKE_STARTS,
    Episode,
)
from sparse_tracker_ros.evaluation.metrics import (
    LOOSE_OVERLAP,
    OFF_TARGET_OVERLAP,
    ON_TARGET_OVERLAP,
    overlaps,
)
from sparse_tracker_ros.evaluation.runs import Run

# Half a second at 30 Hz.
GRACE_FRAMES = 15
PROMPT_FRAMES = 3


def score_episodes(results: Iterable[tuple[Episode, Run]]) -> dict[str, float]:
    """Return each measure as a mean over all the episodes' frames that it concerns.

    absent_lost: Absent frames reported lost.
    frames_until_lost: Absent frames that pass before the first such report, for each episode.
    lost_within_3: Episodes with such a report in their first three absent frames.
    back_on_target: Frames, from half a second after the return, tracked with IoU > 0.5.
    back_loosely: The same with IoU > 0.3.
    back_wrong: The same with IoU < 0.1, which is a claim to see something else.
    visible_lost: Plainly visible frames reported lost, before the target goes and from half a
        second after its return.
    visible_lost_before: The same, only before it goes.
    """
    outcomes = [_outcomes(episode, run) for episode, run in results]
    pooled = {name: np.concatenate([outcome[name] for outcome in outcomes])
              for name in outcomes[0]}
    return {name: float(values.mean()) if len(values) else np.nan
            for name, values in pooled.items()}


def _outcomes(episode: Episode, run: Run) -> dict[str, np.ndarray]:
    frame = np.arange(len(episode))
    before = (frame > 0) & (frame < LEAD_FRAMES)
    after = frame >= episode.return_frame + GRACE_FRAMES
    frame_overlaps, tracking = overlaps(run.boxes, episode.truth)[after], ~run.lost[after]
    absent_lost = run.lost[episode.absent]
    delay = np.argmax(np.append(absent_lost, True))
    return {
        'absent_lost': absent_lost,
        'frames_until_lost': np.array([delay]),
        'lost_within_3': np.array([delay < PROMPT_FRAMES]),
        'back_on_target': tracking & (frame_overlaps > ON_TARGET_OVERLAP),
        'back_loosely': tracking & (frame_overlaps > LOOSE_OVERLAP),
        'back_wrong': tracking & (frame_overlaps < OFF_TARGET_OVERLAP),
        'visible_lost': run.lost[episode.visible & (before | after)],
        'visible_lost_before': run.lost[episode.visible & before],
    }


def score_groups(results: list[tuple[Episode, Run]]) -> dict[str, dict[str, float]]:
    """Score each scenario, each appearance on return, the true look-alikes, and everything."""
    groups: dict[str, list[tuple[Episode, Run]]] = {}
    for episode, run in results:
        groups.setdefault(episode.scenario, []).append((episode, run))
    for episode, run in sorted(results, key=lambda result: result[0].appearance):
        groups.setdefault(f'returns {episode.appearance}', []).append((episode, run))
    for episode, run in results:
        if episode.scenario == 'look-alike' and episode.sequence.name in LOOK_ALIKE_STARTS:
            groups.setdefault(episode.name, []).append((episode, run))
    groups['all'] = results
    return {name: score_episodes(members) for name, members in groups.items()}
