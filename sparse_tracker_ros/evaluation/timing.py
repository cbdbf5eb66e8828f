"""Time trackers side by side: same frames, one thread, in turns, with decoding left out."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from sparse_tracker_ros.evaluation.contenders import Contender
from sparse_tracker_ros.evaluation.datasets.sequences import Sequence
from sparse_tracker_ros.evaluation.one_pass import run_all, summarise
from sparse_tracker_ros.evaluation.reports.report import ONE_PASS_COLUMNS, measures_table

_ACCURACY = ('success_auc_lost_as_miss', 'wrong', 'success_auc', 'precision')
_COLUMNS = {
    **{key: ONE_PASS_COLUMNS[key] for key in _ACCURACY},
    'mean_ms': ('Mean ms', '.2f'),
    'p99_ms': ('99% ms', '.2f'),
    'p99_over_mean': ('99% / mean', '.1f'),
    'init_ms': ('Init ms', '.1f'),
}
_RATIO = 'speed_over_'


def time_trackers(sequences: list[Sequence], contenders: list[Contender], seed: int,
                  frames: int | None = None) -> dict[str, dict[str, float]]:
    """Return each tracker's accuracy, times and speed over each peer's, on the first `frames`."""
    clips = [replace(sequence, truth=sequence.truth[:frames]) for sequence in sequences]
    rows = {}
    for name, runs in run_all(clips, contenders, [seed], workers=1).items():
        overall = summarise(runs)['overall']
        updates = 1000 * np.concatenate([run.seconds[1:] for run, in runs.values()])
        mean, slow = float(updates.mean()), float(np.percentile(updates, 99))
        rows[name] = {
            **{key: overall[key] for key in _ACCURACY},
            'mean_ms': mean,
            'p99_ms': slow,
            'p99_over_mean': slow / mean,
            'init_ms': 1000 * float(np.mean([run.seconds[0] for run, in runs.values()])),
        }
    for peer in (contender.name for contender in contenders if contender.is_peer):
        for row in rows.values():
            row[_RATIO + peer] = rows[peer]['mean_ms'] / row['mean_ms']
    return rows


def timing_table(rows: dict[str, dict[str, float]]) -> str:
    """Return the table for `time_trackers`."""
    ratios = {key: (f'Speed / {key.removeprefix(_RATIO)}', '.2f')
              for key in next(iter(rows.values())) if key.startswith(_RATIO)}
    return measures_table('Tracker', rows, _COLUMNS | ratios)
