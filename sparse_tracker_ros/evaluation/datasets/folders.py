"""Look for labelled clips in a folder and below it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
import os
from pathlib import Path

from sparse_tracker_ros.media.files import natural_key

_SEARCH_DEPTH = 3

# Gives the name and the file of each set of labels in one folder.
Labels = Callable[[Path], list[tuple[str, Path]]]


def find_labels(path: str | Path, labels_in: Labels) -> dict[str, Path]:
    """Return the files of labels in or below `path`, by name and in order of it."""
    root = Path(path).expanduser().resolve()
    if not root.is_dir():
        raise ValueError(f'{path} is not a folder' if root.exists() else f'{path} does not exist')
    found: dict[str, Path] = {}
    for name, file in _walk(root, labels_in, _SEARCH_DEPTH):
        if found.setdefault(name, file) != file:
            raise ValueError(f'{found[name]} and {file} both label a target named {name}')
    return {name: found[name] for name in sorted(found, key=natural_key)}


def choose(clips: dict[str, str], wanted: Iterable[str]) -> list[str]:
    """Return the targets that are wanted, by their own name or their clip's, in any letter case.

    `clips` gives each target's clip. To want none is to want all.
    """
    chosen = set()
    for name in map(printable, wanted):
        matches = {target for target, clip in clips.items()
                   if name.lower() in (target.lower(), printable(clip).lower())}
        if not matches:
            raise ValueError(f'there is no target named {name}; choose from {", ".join(clips)}')
        chosen |= matches
    return [target for target in clips if target in chosen or not chosen]


def printable(name: str) -> str:
    """Return a file's name with any bytes that are not UTF-8 spelt out, as in caf\\xe9."""
    return os.fsencode(name).decode(errors='backslashreplace')


def _walk(folder: Path, labels_in: Labels, depth: int) -> Iterator[tuple[str, Path]]:
    labels = labels_in(folder)
    yield from ((printable(name), file) for name, file in labels)
    if not labels and depth:
        for entry in sorted(folder.iterdir()):
            if entry.is_dir() and not entry.name.startswith('.'):
                yield from _walk(entry, labels_in, depth - 1)
