"""The entry point of every ROS executable, which it tells apart by the command's name."""

from importlib import import_module
import os
from pathlib import Path
import signal
import sys


def main() -> None:
    # Imports take a second, and a stop during them would be a traceback. Nothing needs tidying.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    name = Path(sys.argv[0]).name
    folder = 'ros' if name == 'tracker_node' else 'ros.tools'
    try:
        executable = import_module(f'sparse_tracker_ros.{folder}.{name}')
    except ModuleNotFoundError as error:
        sys.exit(f'error: {error}. Source ROS 2, and build the package as docs/install.md says')
    executable.main()
