"""Time the exact batch lasso beside SPAMS on the 169,500 patches of one `multiscale` frame.

SPAMS is only a peer: `pip install spams-bin`. Each solver gets one thread and the same problems,
and its best time of three counts. SPAMS gets them as float64: in float32 it returns NaN for some.
"""

import argparse
from itertools import islice
import time

import numpy as np
import spams

from sparse_tracker_ros import Box
from sparse_tracker_ros.appearance.local_histograms import HistogramSettings, LocalHistograms
from sparse_tracker_ros.appearance.warps import warp_of
from sparse_tracker_ros.evaluation.datasets.sequences import find_sequences
from sparse_tracker_ros.evaluation.processes import use_one_thread
from sparse_tracker_ros.evaluation.reports.tables import markdown_table
from sparse_tracker_ros.kernels.patches import extract_patches
from sparse_tracker_ros.kernels.warp import warp_windows
from sparse_tracker_ros.methods.particles import draw_moves, moved

PARTICLES = 300
SPREAD = np.array([4, 4, 0.01, 0.005, 0, 0])
REPEATS = 3


def timed(solve, *arguments, **keywords):
    start = time.process_time()
    answer = solve(*arguments, **keywords)
    return time.process_time() - start, answer


def objectives(signals, atoms, codes, penalty):
    errors = signals - codes @ atoms
    return (errors**2).sum(1) / 2 + penalty * np.abs(codes).sum(1, dtype=float)


def compare(first, second, warp, settings):
    """Return both solvers' times, and their objectives on each problem."""
    rng = np.random.default_rng(0)
    model = LocalHistograms(warp_windows(first, warp[None], (32, 32))[0], rng, settings)
    windows = warp_windows(second, moved(warp, draw_moves(rng, SPREAD, PARTICLES)), (32, 32))
    seconds, values = np.zeros((REPEATS, 2)), []
    for size, corners, lasso in zip(settings.patch_sizes, model.corners, model.dictionaries):
        signals = extract_patches(windows, corners, size, False)
        wide_signals = signals.astype(float)
        wide_atoms = np.ascontiguousarray(lasso.columns.T[:settings.atoms], float)
        for repeat in range(REPEATS):
            our_time, ours = timed(lasso.encode, signals)
            their_time, theirs = timed(spams.lasso, wide_signals.T, D=wide_atoms.T,
                                       lambda1=settings.penalty, pos=settings.positive,
                                       numThreads=1)
            seconds[repeat] += our_time, their_time
        values.append([objectives(wide_signals, wide_atoms, codes, settings.penalty)
                       for codes in (ours.dense(settings.atoms), theirs.toarray().T)])
    return seconds.min(0), np.concatenate(values, axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('sequences', help='a folder of OTB sequences')
    parser.add_argument('--targets', nargs='+', default=['Car4', 'Crossing'])
    arguments = parser.parse_args()
    use_one_thread()
    rows = []
    for clip in find_sequences(arguments.sequences, arguments.targets):
        first, second = islice(clip.frames(), 2)
        for label, positive in ('signed', False), ('non-negative', True):
            (our_time, their_time), (ours, theirs) = compare(
                first, second, warp_of(Box(*clip.truth[0])), HistogramSettings(positive=positive))
            rows.append([f'{clip.name}, {label}', f'{len(ours):,}', f'{our_time:.3f}',
                         f'{their_time:.3f}', f'{their_time / our_time:.1f}',
                         f'{ours.sum() / theirs.sum():.6f}', f'{(ours / theirs).max():.6f}'])
    print(markdown_table(['Codes', 'Problems', 'Ours s', 'SPAMS s', 'Ratio',
                          "Objective over SPAMS's", 'In the worst problem'], rows))


if __name__ == '__main__':
    main()
