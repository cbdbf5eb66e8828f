"""The arguments that the commands share. Trackers' options come from their dataclasses."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from sparse_tracker_ros.evaluation.contenders import Contender
from sparse_tracker_ros.evaluation.peers import PEERS
from sparse_tracker_ros.options import Option, RunOptions, describe
from sparse_tracker_ros.tracking import TRACKERS

SEED, THREADS = describe(RunOptions)
_SWITCHES = {'true': True, 'false': False}


class Parser(argparse.ArgumentParser):
    """Reports an error in one line."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f'{self.prog}: error: {message}\n')


def add_options(parser: Any, *options: Option, only_if_given: bool = False) -> None:
    """Add a flag for each option."""
    for option in options:
        notes = [] if option.low is None else [f'From {option.low} to {option.high}.']
        notes += [] if option.default is None else [f'Default: {str(option.default).lower()}.']
        parser.add_argument(
            f'--{option.name}', type=reader_of(option),
            default=argparse.SUPPRESS if only_if_given else option.default,
            metavar={bool: 'true|false', int: 'N', float: 'X'}[option.type],
            help=' '.join([option.doc, *notes]).replace('%', '%%'))


def add_tracker_options(parser: argparse.ArgumentParser) -> None:
    """Add `--<tracker>.<option>` for every option of every tracker."""
    for name, method in TRACKERS.items():
        add_options(parser.add_argument_group(f'options of {name}'),
                    *(option._replace(name=f'{name}.{option.name}')
                      for option in describe(method.Options)), only_if_given=True)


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


def add_comparison(parser: argparse.ArgumentParser, default_trackers: str) -> None:
    """Add the arguments that choose clips and trackers."""
    names = [*TRACKERS, *PEERS]
    parser.add_argument('path', metavar='PATH', help='A labelled sequence, or a folder of them.')
    parser.add_argument('--trackers', '--tracker', nargs='+', action='extend', choices=names,
                        metavar='NAME',
                        help=f'Any of {", ".join(names)}. Default: {default_trackers}.')
    parser.add_argument('--targets', nargs='+', action='extend', default=[], metavar='NAME',
                        help='Only these targets, such as Car4 or Jogging.2.')
    parser.add_argument('--weights', type=Path, metavar='FOLDER',
                        help="NanoTrack's and VitTrack's ONNX files.")
    parser.add_argument('--json', type=Path, metavar='FILE', help='Also save the results as JSON.')


def contenders_of(arguments: argparse.Namespace, names: list[str],
                  **shared: int) -> list[Contender]:
    """Return the trackers in `names`, each with its options or its weights."""
    return [Contender(name, weights=arguments.weights) if name in PEERS
            else Contender(name, options | shared)
            for name, options in tracker_options(arguments, names).items()]


def reader_of(option: Option) -> Callable[[str], Any]:
    """Return argparse's `type` for an option."""
    return reporting(partial(_read, option))


def reporting(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """Make argparse show a ValueError's message, which it otherwise replaces with its own."""
    def read(text: str) -> Any:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None
    return read


def _read(option: Option, text: str) -> Any:
    try:
        value = _SWITCHES[text.lower()] if option.type is bool else option.type(text)
    except (KeyError, ValueError):
        value = text  # The option's own check then says what is allowed.
    return option.checked(value)
