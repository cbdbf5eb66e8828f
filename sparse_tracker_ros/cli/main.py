"""`sparse_tracker track | evaluate | benchmark`."""

from __future__ import annotations

from argparse import ArgumentParser
from concurrent.futures import BrokenExecutor
import logging
import os
import signal
import sys

import cv2

from sparse_tracker_ros.cli import benchmark, evaluate, track
from sparse_tracker_ros.cli.arguments import Parser, add_tracker_options
from sparse_tracker_ros.evaluation.datasets.folders import printable
from sparse_tracker_ros.evaluation.processes import use_one_thread

_COMMANDS = {'track': track, 'evaluate': evaluate, 'benchmark': benchmark}


def build_parser() -> ArgumentParser:
    """Return the parser for every command."""
    parser = Parser(prog='sparse_tracker',
                    description='Track, score and time on recordings, with no ROS needed.')
    commands = parser.add_subparsers(dest='command', required=True)
    for name, module in _COMMANDS.items():
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, prog=f'sparse_tracker {name}',
            usage=f'sparse_tracker {name} {module.OPERANDS} [options]')
        module.add_arguments(command)
        add_tracker_options(command)
    return parser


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
        _COMMANDS[arguments.command].run(arguments)
    except KeyboardInterrupt:
        print('sparse_tracker: interrupted', file=sys.stderr)
        return 130
    except BrokenPipeError:
        _drop_unwritten_output()  # The reader, such as `head`, has all that it wants.
    except (ValueError, OSError, BrokenExecutor, cv2.error) as error:
        print('sparse_tracker: error:', *printable(str(error)).split(), file=sys.stderr)
        _drop_unwritten_output()
        return 1
    finally:
        signal.signal(signal.SIGTERM, handler)
    return 0


def _drop_unwritten_output() -> None:
    """Python would try it again at exit, then complain and change the exit code."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
