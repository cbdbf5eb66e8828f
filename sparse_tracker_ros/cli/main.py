"""`sparse_tracker track | evaluate | benchmark`."""

from __future__ import annotations

from argparse import Namespace
from concurrent.futures import BrokenExecutor
import logging
import os
from pathlib import Path
import signal
import sys

import cv2

from sparse_tracker_ros import create_tracker
from sparse_tracker_ros.cli.arguments import build_parser, tracker_options
from sparse_tracker_ros.cli.track import open_source, track
from sparse_tracker_ros.evaluation.contenders import Contender
from sparse_tracker_ros.evaluation.datasets.sequences import Sequence, find_sequences
from sparse_tracker_ros.evaluation.long_term.episodes import (
    MIN_CLIP_FRAMES,
    Episode,
    make_episodes,
)
from sparse_tracker_ros.evaluation.one_pass import run_all, summarise, summarise_long_term
from sparse_tracker_ros.evaluation.peers import PEERS, why_unavailable
from sparse_tracker_ros.evaluation.processes import use_one_thread
from sparse_tracker_ros.evaluation.reports import report
from sparse_tracker_ros.evaluation.timing import time_trackers, timing_table
from sparse_tracker_ros.media.video import VideoReader
from sparse_tracker_ros.tracking import DEFAULT_TRACKER, TRACKERS

_log = logging.getLogger(__name__)


def main(argv: list[str] | None = None) -> int:
    """Run one command and return its exit code."""
    arguments = build_parser().parse_args(argv)
    logging.basicConfig(format='sparse_tracker: %(message)s')
    # We report a file that cannot be read; the decoders would bury that line under their own.
    os.environ.setdefault('OPENCV_FFMPEG_LOGLEVEL', '-8')
    getattr(cv2.utils, 'logging', cv2).setLogLevel(0)
    os.environ.setdefault('OPENCV_LOG_LEVEL', 'SILENT')  # The same, for the workers.
    use_one_thread()
    # Finish the video and stop the workers on SIGTERM too.
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        {'track': _track, 'evaluate': _evaluate, 'benchmark': _benchmark}[arguments.command](
            arguments)
    except KeyboardInterrupt:
        print('sparse_tracker: interrupted', file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants. Python would complain at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, BrokenExecutor, cv2.error) as error:
        print('sparse_tracker: error:', *str(error).split(), file=sys.stderr)
        return 1
    finally:
        signal.signal(signal.SIGTERM, handler)
    return 0


def _track(arguments: Namespace) -> None:
    name = arguments.tracker
    tracker = create_tracker(name, seed=arguments.seed, threads=arguments.threads,
                             **tracker_options(arguments, [name])[name])
    source = open_source(arguments.source, arguments.topic)
    _prepare_outputs([arguments.output, arguments.video], source.files)
    track(source, tracker, arguments.box, arguments.output, arguments.video)


def _evaluate(arguments: Namespace) -> None:
    contenders = _contenders(arguments, arguments.trackers or [DEFAULT_TRACKER],
                             threads=arguments.threads)
    sequences = find_sequences(arguments.path, arguments.targets)
    _prepare_outputs([arguments.json, arguments.plots and arguments.plots / 'success.png'],
                     _files_of(sequences))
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


def _benchmark(arguments: Namespace) -> None:
    names = arguments.trackers or [*TRACKERS, *_available_peers(arguments.weights)]
    contenders = _contenders(arguments, names)
    sequences = find_sequences(arguments.path, arguments.targets)
    _prepare_outputs([arguments.json], _files_of(sequences))
    rows = time_trackers(sequences, contenders, arguments.seed, arguments.frames)
    frames = sum(len(sequence.truth[:arguments.frames]) for sequence in sequences)
    try:
        print(f'Targets: {len(sequences)}. Frames: {frames}. '
              f'OpenCV {cv2.__version__}, one thread.\n\n{timing_table(rows)}', flush=True)
    finally:
        if arguments.json:
            report.write_json(arguments.json,
                              {'opencv': cv2.__version__, 'frames': frames, 'trackers': rows})


def _contenders(arguments: Namespace, names: list[str], **shared: int) -> list[Contender]:
    return [Contender(name, weights=arguments.weights) if name in PEERS
            else Contender(name, options | shared)
            for name, options in tracker_options(arguments, names).items()]


def _available_peers(weights: Path | None) -> list[str]:
    reasons = {name: why_unavailable(name, weights) for name in PEERS}
    for reason in filter(None, reasons.values()):
        _log.warning(f'left out: {reason}')
    return [name for name, reason in reasons.items() if reason is None]


def _episodes(sequences: list[Sequence], scenes: list[Sequence]) -> list[Episode]:
    made = {sequence.name: make_episodes(sequence, scenes) for sequence in sequences}
    if short := [name for name, episodes in made.items() if not episodes]:
        reason = (f'the long-term test needs {MIN_CLIP_FRAMES} frames in a row with a target, '
                  f'and there are fewer in {", ".join(short)}')
        if len(short) == len(made):
            raise ValueError(reason)
        _log.warning(f'left out: {reason}')
    return [episode for episodes in made.values() for episode in episodes]


def _files_of(sequences: list[Sequence]) -> list[Path]:
    return [file for sequence in sequences
            for file in (sequence.truth_file, *VideoReader(sequence.folder).files)]


def _prepare_outputs(outputs: list[Path | None], inputs: list[Path]) -> None:
    """Find out before the work, not after it, that a file cannot or must not be written."""
    taken = {path.resolve() for path in inputs}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise ValueError(f'{path} is already an input or output of this command')
        taken.add(path.resolve())
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise ValueError(f'cannot write a file at {path}')
