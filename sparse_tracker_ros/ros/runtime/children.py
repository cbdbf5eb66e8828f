"""Run nodes as child processes of a checkout, where there may be no `ros2 launch`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
import json
import os
import subprocess
import sys
from typing import Any


def node_command(module: str, *remaps: str, **parameters: object) -> list[str]:
    """Return the command that runs a module as a node. A remap is `from:=to`."""
    command = [sys.executable, '-m', module, '--ros-args']
    for remap in remaps:
        command += ['-r', remap]
    for name, value in parameters.items():
        # ROS reads a value as YAML, so an unquoted file name could become a number or a list.
        command += ['-p', f'{name}:={json.dumps(value, ensure_ascii=False)}']
    return command


@contextmanager
def child(command: Sequence[str], environment: Mapping[str, str] | None = None,
          **popen_options: Any) -> Iterator[subprocess.Popen]:
    """Run a command for the length of the block, with `environment` added to this process's."""
    with subprocess.Popen(
            command, env={**os.environ, **(environment or {})}, **popen_options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
