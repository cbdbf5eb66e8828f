"""Time our trackers beside OpenCV's, on one thread."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
import logging
from pathlib import Path

import cv2

from sparse_tracker_ros.cli.arguments import SEED, add_comparison, add_options, contenders_of
from sparse_tracker_ros.cli.outputs import prepare_reports
from sparse_tracker_ros.evaluation.datasets.sequences import find_sequences
from sparse_tracker_ros.evaluation.peers import PEERS, why_unavailable
from sparse_tracker_ros.evaluation.reports.report import write_json
from sparse_tracker_ros.evaluation.timing import time_trackers, timing_table
from sparse_tracker_ros.media.files import writing_to
from sparse_tracker_ros.options import Option
from sparse_tracker_ros.tracking import TRACKERS

OPERANDS = 'PATH'

_FRAMES = Option('frames', int, None, 2, 10**9, 'Use only the first N frames of each clip.')

_log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add_comparison(parser, 'all that can run')
    add_options(parser, _FRAMES, SEED)


def run(arguments: Namespace) -> None:
    names = arguments.trackers or [*TRACKERS, *_available_peers(arguments.weights)]
    contenders = contenders_of(arguments, names)
    sequences = find_sequences(arguments.path, arguments.targets)
    prepare_reports(arguments.json, [], arguments.path, arguments.weights)
    rows = time_trackers(sequences, contenders, arguments.seed, arguments.frames)
    frames = sum(len(sequence.truth[:arguments.frames]) for sequence in sequences)
    try:
        with writing_to('standard output'):
            print(f'Targets: {len(sequences)}. Frames: {frames}. '
                  f'OpenCV {cv2.__version__}, one thread.\n\n{timing_table(rows)}', flush=True)
    finally:
        if arguments.json:
            write_json(arguments.json,
                       {'opencv': cv2.__version__, 'frames': frames, 'trackers': rows})


def _available_peers(weights: Path | None) -> list[str]:
    reasons = {name: why_unavailable(name, weights) for name in PEERS}
    for reason in filter(None, reasons.values()):
        _log.warning(f'left out: {reason}')
    return [name for name, reason in reasons.items() if reason is None]
