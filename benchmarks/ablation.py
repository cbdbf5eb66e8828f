"""Score `fused` without each of its parts: python -m benchmarks.ablation SEQUENCES."""

import argparse
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np

from sparse_tracker_ros import create_tracker
from sparse_tracker_ros.appearance import aligner, correlation_filter, memory
from sparse_tracker_ros.appearance import proposer as detector
from sparse_tracker_ros.evaluation.datasets.sequences import Sequence, find_sequences
from sparse_tracker_ros.evaluation.long_term.episodes import Episode, make_episodes
from sparse_tracker_ros.evaluation.one_pass import summarise, summarise_long_term
from sparse_tracker_ros.evaluation.processes import spread
from sparse_tracker_ros.evaluation.reports.tables import markdown_table, number
from sparse_tracker_ros.evaluation.runs import Run, run_tracker
from sparse_tracker_ros.kernels.histograms import intersections
from sparse_tracker_ros.methods import fused
from sparse_tracker_ros.tracking import distractors as rivals

# Between what other things and the target usually get, so that the odds keep their scale.
NEUTRAL_SIMILARITY = 0.55


def _without_sparse_similarity(*arguments: np.ndarray) -> np.ndarray:
    shared = intersections(*arguments)
    shared[:, 0] = NEUTRAL_SIMILARITY
    return shared


# What to replace, and whether the part is meant to matter in the long-term test.
PARTS = {
    'Nothing': (None, True),
    'Sparse model': ((memory, 'intersections', _without_sparse_similarity), True),
    'Watch for rivals': ((rivals.Rivals, 'watch', lambda *_: None), True),
    'Alignment': ((aligner.Aligner, 'align', lambda self, image, pose, boldness: pose), False),
    'First frame in alignment': ((aligner, 'FIRST_FRAME_WEIGHT', 0.0), False),
    'Zoom prediction': ((fused, 'ZOOM_MOMENTUM', 0.0), False),
    'Colour in the search': ((detector, 'COLOUR_WEIGHT', 0.0), False),
    'Group lasso on the filter': ((correlation_filter, 'SPARSITY', 0.0), False),
    'Second and third peaks': ((fused, 'PEAKS', 1), False),
}


def run_parts(clip: Sequence | Episode) -> dict[str, Run]:
    frames, runs = list(clip.frames()), {}
    for part, (replacement, is_long_term) in PARTS.items():
        if is_long_term or isinstance(clip, Sequence):
            with patch.object(*replacement) if replacement else nullcontext():
                runs[part] = run_tracker(create_tracker(), frames, clip.truth[0])
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('sequences', type=Path)
    parser.add_argument('--jobs', type=int, default=2)
    arguments = parser.parse_args()
    sequences = find_sequences(arguments.sequences)
    episodes = [each for sequence in sequences for each in make_episodes(sequence, sequences)]
    clips = sequences + episodes
    runs = dict(spread(run_parts, clips, arguments.jobs))
    rows = []
    for part, (_, is_long_term) in PARTS.items():
        scores = summarise({clip: [runs[clip][part]] for clip in sequences})['overall']
        if is_long_term:
            episode_runs = {clip: [runs[clip][part]] for clip in episodes}
            scores |= {f'long {key}': value
                       for key, value in summarise_long_term(episode_runs)['overall'].items()}
        rows.append([part, *(number(scores.get(key, np.nan), '.3f') for key in (
            'success_auc', 'precision', 'confidence_auc', 'long absent_lost',
            'long back_on_target', 'long back_wrong'))])
    print(markdown_table(['Without', 'AUC', 'Precision', 'Confidence AUC', 'Absent lost',
                          'Back on target', 'Back on something else'], rows))


if __name__ == '__main__':
    main()
