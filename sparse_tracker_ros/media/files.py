"""List files in order, name them so that OpenCV can open them, and write them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
import re
from tempfile import TemporaryDirectory


def natural_key(name: str) -> list[int | str]:
    """Return a sort key that puts frame2 before Frame10."""
    parts = re.split(r'(\d+)', name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """Return the folder's files that end in one of `suffixes`, in any case, in natural order."""
    # macOS leaves a hidden '._name.jpg' beside each file that it copies.
    paths = [path for path in folder.iterdir()
             if path.name.lower().endswith(suffixes) and not path.name.startswith('.')]
    return sorted(paths, key=lambda path: natural_key(path.name))


def entry_named(folder: Path, name: str) -> Path | None:
    """Return the file or folder of this lower-case name, in whatever case it was saved."""
    entries = sorted(folder.iterdir(), reverse=True) if folder.is_dir() else []
    return next((entry for entry in entries if entry.name.lower() == name), None)


@contextmanager
def plain_name(path: Path) -> Iterator[str]:
    """Give a name for `path` that a library cannot misread, for as long as it takes to open it.

    OpenCV crashes on a name that is not UTF-8. FFmpeg takes %d for a frame number, and the start
    of a relative name such as 12:30.mp4 for a protocol.
    """
    name = str(path.absolute())
    if name.isascii() and '%' not in name:
        yield name
        return
    with TemporaryDirectory() as folder:
        link = Path(folder, 'link' + re.sub(r'[^.a-zA-Z0-9]', '', path.suffix))
        link.symlink_to(name)
        yield str(link)


@contextmanager
def writing_to(name: object) -> Iterator[None]:
    """Name the output in the error of a failed write, as a full disk's does not."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OSError(f'cannot write {name}: {error.strerror or error}') from None


def write_file(path: Path, content: bytes) -> None:
    """Write a whole file."""
    with writing_to(path):
        path.write_bytes(content)
