"""Score `fused` without each of its parts: python -m benchmarks.ablation FOLDER..."""

import argparse
from dataclasses import replace
import os
from pathlib import Path

from sparse_tracker_ros.evaluation.contenders import Contender
from sparse_tracker_ros.evaluation.datasets.mot import find_mot_labels
from sparse_tracker_ros.evaluation.datasets.sequences import find_sequences
from sparse_tracker_ros.evaluation.follow.episodes import find_episodes
from sparse_tracker_ros.evaluation.follow.measures import summarise_follow
from sparse_tracker_ros.evaluation.follow.playing import run_episodes
from sparse_tracker_ros.evaluation.one_pass import run_all, summarise
from sparse_tracker_ros.evaluation.processes import use_one_thread
from sparse_tracker_ros.evaluation.reports.tables import markdown_table
from sparse_tracker_ros.methods.fused import Fused
from sparse_tracker_ros.options import RunOptions
from sparse_tracker_ros.tracking.tracker import Tracker

PARTS = {
    'Nothing': {},
    'Sparse cue': {'ignored_cues': ('sparse',)},
    'Alignment': {'align_steps': 0},
    'Outline': {'outline_speed': 0.0},
    'Foreground masks': {'filter_mask': 0.0, 'aligner_mask': 0.0, 'still_fade': 0.0},
    'Camera motion': {'camera_motion': False},
    'Caution in a crowd': {'crowd_odds': (1e3, 2e3)},
}


class Ablated(Contender):
    """`fused` without the part that it is named after."""

    def create(self, seed: int) -> Tracker:
        return Tracker(Fused, Fused.Options(), RunOptions(seed),
                       replace(Fused.TUNING, **PARTS[self.name]))


def scores_in(folder: Path, parts: list[Ablated], jobs: int) -> dict[str, list[float]]:
    """Return each measure's value for each part."""
    if people := find_mot_labels(folder):
        runs, summary = run_episodes(find_episodes(people), parts, [0], jobs), summarise_follow
        measures = {'held': 'held', 'wrong': 'wrong', 'strayed': 'strayed'}
    else:
        runs, summary = run_all(find_sequences(folder), parts, [0], jobs), summarise
        measures = {'published AUC': 'success_auc_lost_as_miss', 'wrong': 'wrong'}
    overall = [summary(runs[part.name])['overall'] for part in parts]
    return {f'{folder.name}: {label}': [scores[key] for scores in overall]
            for label, key in measures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('folders', nargs='+', type=Path, metavar='FOLDER')
    parser.add_argument('--parts', nargs='+', choices=PARTS, default=list(PARTS))
    parser.add_argument('--jobs', type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    use_one_thread()
    parts = [Ablated(name) for name in arguments.parts]
    columns = {label: values for folder in arguments.folders
               for label, values in scores_in(folder, parts, arguments.jobs).items()}
    print(markdown_table(['Without', *columns], (
        [part.name, *(f'{value:.3f}' for value in row)]
        for part, row in zip(parts, zip(*columns.values())))))


if __name__ == '__main__':
    main()
