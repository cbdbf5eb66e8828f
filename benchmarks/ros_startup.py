"""Seconds from starting the node until a client sees its init service.

Each start is from a copy of the package. For the last, the copy has no cache and is mounted
read-only, and the home is inside it.
"""

import argparse
from pathlib import Path
import shutil
from tempfile import TemporaryDirectory
import time

from rclpy.node import Node

from benchmarks import ros_rig as rig
import sparse_tracker_ros
from sparse_tracker_ros.evaluation.reports.tables import markdown_table
from sparse_tracker_ros.ros.tools.init_client import InitClient
from sparse_tracker_ros.tracking import DEFAULT_TRACKER, TRACKERS

UNSET = ['NUMBA_CACHE_DIR', 'ROS_HOME', 'ROS_LOG_DIR', 'XDG_CACHE_HOME']
READ_ONLY = ['unshare', '--map-root-user', '--mount', 'sh', '-c',
             'mount --bind -o ro "$HOME" "$HOME" && cd "$HOME" && exec "$@"', 'sh']


def install(folder: Path) -> Path:
    shutil.copytree(Path(sparse_tracker_ros.__file__).parent, folder / 'sparse_tracker_ros',
                    ignore=shutil.ignore_patterns('__pycache__'))
    return folder


def seconds_to_ready(bench: Node, tracker: str, folder: Path, prefix: list[str]) -> str:
    namespace = f'/at{time.monotonic_ns()}'
    client = InitClient(bench, f'{namespace}/sparse_tracker')
    command = rig.node_command(rig.TRACKER, f'__ns:={namespace}', tracker=tracker)
    began = time.monotonic()
    with rig.child(['env', *(f'--unset={name}' for name in UNSET), *prefix, *command,
                    '--log-level', 'error'], {'HOME': str(folder)}, cwd=folder) as node:
        while not client.is_ready():
            if node.poll() is not None or time.monotonic() - began > rig.START_SECONDS:
                return 'did not start'
            rig.wait(0.02)
        return f'{time.monotonic() - began:.1f}'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--trackers', nargs='+', choices=TRACKERS, default=[DEFAULT_TRACKER])
    rows = []
    with rig.bench() as bench:
        for tracker in parser.parse_args().trackers:
            with TemporaryDirectory() as scratch:
                writable, locked = install(Path(scratch, 'a')), install(Path(scratch, 'b'))
                rows.append([tracker, *(
                    seconds_to_ready(bench, tracker, folder, prefix) for folder, prefix
                    in [(writable, []), (writable, []), (locked, READ_ONLY)])])
    print(markdown_table(['Tracker', 'Cold, s', 'Warm, s', 'Read-only, no home, s'], rows))


if __name__ == '__main__':
    main()
