"""The command line's grammar. Trackers' options come from their dataclasses."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial
import os
from pathlib import Path
import re
from typing import Any, NoReturn

from sparse_tracker_ros.evaluation.peers import PEERS
from sparse_tracker_ros.geometry import parse_box
from sparse_tracker_ros.options import Option, RunOptions, describe
from sparse_tracker_ros.tracking import DEFAULT_TRACKER, TRACKERS

_SEED, _THREADS = describe(RunOptions)
_JOBS = Option('jobs', int, os.cpu_count() or 1, 1, 1024, 'Processes to run at once.')
_FRAMES = Option('frames', int, None, 2, 10**9, 'Use only the first N frames of each clip.')
_SWITCHES = {'true': True, 'false': False}


class _Parser(argparse.ArgumentParser):

    def error(self, message: str) -> NoReturn:
        self.exit(2, f'{self.prog}: error: {message}\n')


def build_parser() -> argparse.ArgumentParser:
    """Return the parser for `track`, `evaluate` and `benchmark`."""
    parser = _Parser(prog='sparse_tracker',
                     description='Track, score and time on recordings, with no ROS needed.')
    commands = parser.add_subparsers(dest='command', required=True)

    def command(name: str, summary: str, operand: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary,
                                   usage=f'sparse_tracker {name} {operand} [options]',
                                   prog=f'sparse_tracker {name}')

    track = command('track', 'Follow a target through a recording, and write a CSV.',
                    'SOURCE --box X,Y,W,H')
    # Otherwise argparse takes a box such as -10,20,50,60 for an option.
    track._negative_number_matcher = re.compile(r'-[\d.]')
    track.add_argument('source', metavar='SOURCE',
                       help='A video, a folder of images, a ROS 2 bag, or a webcam number.')
    track.add_argument('--box', required=True, type=_reporting(parse_box), metavar='X,Y,W,H',
                       help='The target in the first frame, in pixels from the top-left, from 0.')
    track.add_argument('-o', '--output', type=Path, metavar='FILE',
                       help='The CSV file. Default: standard output.')
    track.add_argument('--video', type=Path, metavar='FILE', help='Also save an annotated video.')
    track.add_argument('--topic', help="The bag's image topic, if it has several.")
    track.add_argument('--tracker', choices=TRACKERS, default=DEFAULT_TRACKER,
                       help=f'Default: {DEFAULT_TRACKER}.')
    _add_options(track, _SEED, _THREADS)

    evaluate = command('evaluate', 'Score trackers against ground truth.', 'PATH')
    _add_comparison(evaluate, DEFAULT_TRACKER)
    evaluate.add_argument('--seeds', '--seed', nargs='+', type=_reporting(partial(_read, _SEED)),
                          default=[_SEED.default], metavar='N',
                          help=f'Average over these seeds. Default: {_SEED.default}.')
    kind = evaluate.add_mutually_exclusive_group()
    kind.add_argument('--plots', type=Path, metavar='FOLDER',
                      help='Save success, precision and per-frame error plots.')
    kind.add_argument('--long-term', action='store_true',
                      help='Take each target away in five ways, then bring it back elsewhere.')
    _add_options(evaluate, _JOBS, _THREADS)

    benchmark = command('benchmark', "Time our trackers beside OpenCV's, on one thread.", 'PATH')
    _add_comparison(benchmark, 'all that can run')
    _add_options(benchmark, _FRAMES, _SEED)

    for each in (track, evaluate, benchmark):
        for name, method in TRACKERS.items():
            _add_options(each.add_argument_group(f'options of {name}'),
                         *(option._replace(name=f'{name}.{option.name}')
                           for option in describe(method.Options)), only_if_given=True)
    return parser


def tracker_options(arguments: argparse.Namespace, names: list[str]) -> dict[str, dict[str, Any]]:
    """Return the options that were given for each of the trackers in `names`."""
    options: dict[str, dict[str, Any]] = {name: {} for name in names}
    for flag, value in vars(arguments).items():
        name, _, option = flag.partition('.')
        if option and name not in options:
            raise ValueError(f'--{flag} has no effect unless you add --tracker {name}')
        if option:
            options[name][option] = value
    return options


def _add_comparison(parser: argparse.ArgumentParser, default_trackers: str) -> None:
    names = [*TRACKERS, *PEERS]
    parser.add_argument('path', metavar='PATH', help='An OTB-style sequence, or a folder of them.')
    parser.add_argument('--trackers', '--tracker', nargs='+', action='extend', choices=names,
                        metavar='NAME',
                        help=f'Any of {", ".join(names)}. Default: {default_trackers}.')
    parser.add_argument('--targets', nargs='+', action='extend', default=[], metavar='NAME',
                        help='Only these targets, such as Car4 or Jogging.2.')
    parser.add_argument('--weights', type=Path, metavar='FOLDER',
                        help="NanoTrack's and VitTrack's ONNX files.")
    parser.add_argument('--json', type=Path, metavar='FILE', help='Also save the results as JSON.')


def _add_options(parser: Any, *options: Option, only_if_given: bool = False) -> None:
    for option in options:
        notes = [] if option.low is None else [f'From {option.low} to {option.high}.']
        notes += [] if option.default is None else [f'Default: {str(option.default).lower()}.']
        parser.add_argument(
            f'--{option.name}', type=_reporting(partial(_read, option)),
            default=argparse.SUPPRESS if only_if_given else option.default,
            metavar={bool: 'true|false', int: 'N', float: 'X'}[option.type],
            help=' '.join([option.doc, *notes]).replace('%', '%%'))


def _read(option: Option, text: str) -> Any:
    try:
        value = _SWITCHES[text.lower()] if option.type is bool else option.type(text)
    except (KeyError, ValueError):
        value = text  # The option's own check then says what is allowed.
    return option.checked(value)


def _reporting(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """Make argparse show a ValueError's message, which it otherwise replaces with its own."""
    def reporting(text: str) -> Any:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None
    return reporting
