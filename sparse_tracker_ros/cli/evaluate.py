"""Score trackers against ground truth."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
import logging
import os
from pathlib import Path
from typing import Any

from sparse_tracker_ros.cli.arguments import (
    SEED,
    THREADS,
    add_comparison,
    add_options,
    contenders_of,
    reader_of,
)
from sparse_tracker_ros.cli.outputs import prepare_reports
from sparse_tracker_ros.evaluation.datasets.mot import find_mot_labels
from sparse_tracker_ros.evaluation.datasets.sequences import (
    Sequence,
    find_sequences,
    find_truth_files,
)
from sparse_tracker_ros.evaluation.follow.episodes import find_episodes
from sparse_tracker_ros.evaluation.follow.measures import summarise_follow
from sparse_tracker_ros.evaluation.follow.playing import run_episodes
from sparse_tracker_ros.evaluation.follow.variants import VARIANTS, vary
from sparse_tracker_ros.evaluation.long_term.episodes import (
    MIN_CLIP_FRAMES,
    Episode,
    make_episodes,
)
from sparse_tracker_ros.evaluation.one_pass import run_all, summarise, summarise_long_term
from sparse_tracker_ros.evaluation.reports import report
from sparse_tracker_ros.evaluation.reports.contact_sheets import save_contact_sheets, sheet_path
from sparse_tracker_ros.evaluation.reports.plots import plot_paths, save_plots
from sparse_tracker_ros.media.files import writing_to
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
                      help='Save success, precision and per-frame error plots or, in the follow '
                           'test, a contact sheet of each stray.')
    kind.add_argument('--long-term', action='store_true',
                      help='Take each target away in five ways, then bring it back elsewhere.')
    parser.add_argument('--variants', nargs='*', choices=VARIANTS, metavar='NAME',
                        help=f"Vary the follow test's episodes: any of {', '.join(VARIANTS)}. "
                             'With no name, all of them.')
    add_options(parser, _JOBS, THREADS)


def run(arguments: Namespace) -> None:
    evaluation = _Evaluation(arguments)
    people = find_mot_labels(arguments.path)
    if people and not find_truth_files(arguments.path):
        if arguments.long_term:
            raise ValueError('--long-term is for sequences of one target, not MOTChallenge clips')
        evaluation.follow(people)
        return
    if arguments.variants is not None:
        raise ValueError('--variants is for the follow test, on MOTChallenge folders alone')
    if people:
        _log.warning(f'left out: {", ".join(people)}; give their own folder for the follow test')
    if arguments.long_term:
        evaluation.long_term()
    else:
        evaluation.one_pass()


class _Evaluation:
    """The three tests, with the trackers and outputs that the arguments ask for."""

    def __init__(self, arguments: Namespace) -> None:
        self._arguments = arguments
        self._plots: Path | None = arguments.plots
        self._contenders = contenders_of(arguments, arguments.trackers or [DEFAULT_TRACKER],
                                         threads=arguments.threads)
        self._seeds = list(dict.fromkeys(arguments.seeds))
        self._workers = max(1, arguments.jobs // arguments.threads)

    def one_pass(self) -> None:
        sequences = find_sequences(self._arguments.path, self._arguments.targets)
        self._prepare(lambda folder: plot_paths(folder, sequences))
        results = run_all(sequences, self._contenders, self._seeds, self._workers)
        summaries = {name: summarise(runs) for name, runs in results.items()}
        try:
            self._report(summaries, ['targets'], report.ONE_PASS_COLUMNS)
        finally:
            if self._plots:
                save_plots(results, self._plots)

    def long_term(self) -> None:
        sequences = find_sequences(self._arguments.path, self._arguments.targets)
        # Other scenes come from the whole folder, so that --targets changes no episode.
        scenes = find_sequences(self._arguments.path) if self._arguments.targets else sequences
        self._prepare(lambda folder: [])
        results = run_all(_long_term_episodes(sequences, scenes), self._contenders, self._seeds,
                          self._workers)
        self._report({name: summarise_long_term(runs) for name, runs in results.items()},
                     ['groups'], report.LONG_TERM_COLUMNS)

    def follow(self, files: dict[str, Path]) -> None:
        episodes = find_episodes(files, self._arguments.targets)
        variants = self._arguments.variants
        if variants is not None:
            episodes = vary(episodes, variants or VARIANTS)
            if not episodes:
                raise ValueError(f'no episode has a clear start in {", ".join(variants)}')
        self._prepare(lambda folder: [
            sheet_path(folder, contender.name, episode, seed) for contender in self._contenders
            for episode in episodes for seed in self._seeds])
        results = run_episodes(episodes, self._contenders, self._seeds, self._workers)
        try:
            self._report({name: summarise_follow(runs) for name, runs in results.items()},
                         ['clips'] if variants is None else ['clips', 'variants'],
                         report.FOLLOW_COLUMNS)
        finally:
            if self._plots:
                save_contact_sheets(results, self._seeds, self._plots)

    def _prepare(self, pictures: Callable[[Path], list[Path]]) -> None:
        prepare_reports(self._arguments.json, pictures(self._plots) if self._plots else [],
                        self._arguments.path, self._arguments.weights)

    def _report(self, summaries: dict[str, dict[str, Any]], parts: list[str],
                columns: report.Columns) -> None:
        try:
            with writing_to('standard output'):
                print(report.evaluation_tables(summaries, parts, columns), flush=True)
        finally:  # A closed pipe must not cost the files.
            if self._arguments.json:
                report.write_json(self._arguments.json, {'seeds': self._seeds, 'trackers': {
                    each.name: {'options': each.options, **summaries[each.name]}
                    for each in self._contenders}})


def _long_term_episodes(sequences: list[Sequence], scenes: list[Sequence]) -> list[Episode]:
    made = {sequence.name: make_episodes(sequence, scenes) for sequence in sequences}
    if short := [name for name, episodes in made.items() if not episodes]:
        reason = (f'the long-term test needs {MIN_CLIP_FRAMES} frames in a row with a target, '
                  f'and there are fewer in {", ".join(short)}')
        if len(short) == len(made):
            raise ValueError(reason)
        _log.warning(f'left out: {reason}')
    return [episode for episodes in made.values() for episode in episodes]
