"""Keep a command's outputs off its inputs."""

from __future__ import annotations

from collections.abc import Iterable
import os
from pathlib import Path


def prepare_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Find out before the work, not after it, that a file cannot or must not be written."""
    taken = {path.resolve() for path in inputs}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise ValueError(f'{path} is already an input or output of this command')
        taken.add(path.resolve())
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise ValueError(f'cannot write a file at {path}')
