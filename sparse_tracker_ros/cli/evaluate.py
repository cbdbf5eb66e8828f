"""Score trackers against ground truth."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
import logging
import os
from pathlib import Path

from sparse_tracker_ros.cli.arguments import (
    SEED,
    THREADS,
    add_comparison,
    add_options,
    contenders_of,
    reader_of,
)
from sparse_tracker_ros.cli.outputs import prepare_outputs
from sparse_tracker_ros.evaluation.datasets.sequences import Sequence, find_sequences
from sparse_tracker_ros.evaluation.long_term.episodes import (
    MIN_CLIP_FRAMES,
    Episode,
    make_episodes,
)
from sparse_tracker_ros.evaluation.one_pass import run_all, summarise, summarise_long_term
from sparse_tracker_ros.evaluation.reports import report
from sparse_tracker_ros.options import Option
from sparse_tracker_ros.tracking import DEFAULT_TRACKER

OPERANDS = 'PATH'

_JOBS = Option('jobs', int, os.cpu_count() or 1, 1, 1024, 'Processes to run at once.')

_log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add_comparison(parser, DEFAULT_TRACKER)
    parser.add_argument('--seeds', '--seed', nargs='+', type=reader_of(SEED),
                        default=[SEED.default], metavar='N',
                        help=f'Average over these seeds. Default: {SEED.default}.')
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument('--plots', type=Path, metavar='FOLDER',
                      help='Save success, precision and per-frame error plots.')
    kind.add_argument('--long-term', action='store_true',
                      help='Take each target away in five ways, then bring it back elsewhere.')
    add_options(parser, _JOBS, THREADS)


def run(arguments: Namespace) -> None:
    contenders = contenders_of(arguments, arguments.trackers or [DEFAULT_TRACKER],
                               threads=arguments.threads)
    sequences = find_sequences(arguments.path, arguments.targets)
    prepare_outputs([arguments.json, arguments.plots and arguments.plots / 'success.png'],
                    (file for each in sequences for file in each.files))
    seeds = list(dict.fromkeys(arguments.seeds))
    workers = max(1, arguments.jobs // arguments.threads)
    if arguments.long_term:
        # Other scenes come from the whole folder, so that --targets changes no episode.
        scenes = find_sequences(arguments.path) if arguments.targets else sequences
        episode_runs = run_all(_episodes(sequences, scenes), contenders, seeds, workers)
        summaries = {name: summarise_long_term(runs) for name, runs in episode_runs.items()}
        tables = report.evaluation_tables(summaries, 'groups', report.LONG_TERM_COLUMNS)
    else:
        results = run_all(sequences, contenders, seeds, workers)
        summaries = {name: summarise(runs) for name, runs in results.items()}
        tables = report.evaluation_tables(summaries, 'targets', report.ONE_PASS_COLUMNS)
    try:
        print(tables, flush=True)
    finally:  # A closed pipe must not cost the files.
        if arguments.json:
            report.write_json(arguments.json, {'seeds': seeds, 'trackers': {
                each.name: {'options': each.options, **summaries[each.name]}
                for each in contenders}})
        if arguments.plots:
            from sparse_tracker_ros.evaluation.reports.plots import save_plots  # Slow to import.
            save_plots(results, arguments.plots)


def _episodes(sequences: list[Sequence], scenes: list[Sequence]) -> list[Episode]:
    made = {sequence.name: make_episodes(sequence, scenes) for sequence in sequences}
    if short := [name for name, episodes in made.items() if not episodes]:
        reason = (f'the long-term test needs {MIN_CLIP_FRAMES} frames in a row with a target, '
                  f'and there are fewer in {", ".join(short)}')
        if len(short) == len(made):
            raise ValueError(reason)
        _log.warning(f'left out: {reason}')
    return [episode for episodes in made.values() for episode in episodes]
