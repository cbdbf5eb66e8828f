"""Run trackers and seeds over clips, and sum up how they did."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeVar

import numpy as np
from tqdm import tqdm

from sparse_tracker_ros.evaluation import metrics
from sparse_tracker_ros.evaluation.contenders import Contender, by_seed
from sparse_tracker_ros.evaluation.datasets.sequences import Sequence
from sparse_tracker_ros.evaluation.long_term.episodes import Episode
from sparse_tracker_ros.evaluation.long_term.measures import score_episodes, score_groups
from sparse_tracker_ros.evaluation.processes import spread
from sparse_tracker_ros.evaluation.runs import Run, run_together

Clip = TypeVar('Clip', Sequence, Episode)


class _Job(NamedTuple):
    """Trackers share a job so that they share its decoding."""

    clip: Sequence | Episode
    seed: int
    contenders: list[Contender]


def _work(job: _Job) -> list[Run]:
    trackers = [contender.create(job.seed) for contender in job.contenders]
    try:
        return run_together(trackers, job.clip.frames(), job.clip.truth[0], job.clip.dt)
    except ValueError as error:
        raise ValueError(f'{job.clip.name}: {error}') from None


def run_all(clips: list[Clip], contenders: list[Contender], seeds: list[int],
            workers: int) -> dict[str, dict[Clip, list[Run]]]:
    """Return each tracker's runs on each clip: one for each seed, or just one for a peer."""
    teams = by_seed(contenders, seeds)
    jobs = [_Job(clip, seed, team) for clip in sorted(clips, key=len, reverse=True)
            for seed, team in teams.items()]
    runs = {}
    with tqdm(total=sum(len(job.clip) for job in jobs), unit='frame', disable=None) as progress:
        for job, answers in spread(_work, jobs, workers):
            for contender, run in zip(job.contenders, answers):
                runs[contender.name, job.clip, job.seed] = run
            progress.update(len(job.clip))
    return {contender.name: {clip: [runs[contender.name, clip, seed]
                                    for seed, team in teams.items() if contender in team]
                             for clip in clips}
            for contender in contenders}


def _summary(runs: dict[Sequence, list[Run]]) -> dict[str, Any]:
    pairs = [(sequence, run) for sequence in runs for run in runs[sequence]]
    scores = [metrics.score(run, sequence.truth) for sequence, run in pairs]
    summary: dict[str, Any] = metrics.mean_scores(scores)
    visible_lost = np.concatenate([run.lost[sequence.visible] for sequence, run in pairs])
    aucs = np.reshape([score['success_auc'] for score in scores], (len(runs), -1))
    return summary | {
        'frame_rate': 1000 / summary['update_ms'],
        'visible_lost': float(visible_lost.mean()) if len(visible_lost) else np.nan,
        'confidence_auc': metrics.confidence_auc((run, sequence.truth) for sequence, run in pairs),
        'success_auc_by_seed': aucs.mean(axis=0).tolist(),
        'frames': sum(map(len, runs)),
    }


def summarise(runs: dict[Sequence, list[Run]]) -> dict[str, Any]:
    """Return one tracker's measures, for each target and overall."""
    return {'targets': {sequence.name: _summary({sequence: runs[sequence]}) for sequence in runs},
            'overall': _summary(runs)}


def summarise_long_term(runs: dict[Episode, list[Run]]) -> dict[str, Any]:
    """Return one tracker's long-term measures, for each episode, each group and overall."""
    groups = score_groups([(episode, run) for episode in runs for run in runs[episode]])
    overall = groups.pop('all')
    episodes = {episode.name: score_episodes((episode, run) for run in runs[episode])
                for episode in runs}
    return {'episodes': episodes, 'groups': groups, 'overall': overall}
