"""Keep a command's outputs off its inputs, and off the labels and side files that go with them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
import os
from pathlib import Path
import re

from sparse_tracker_ros.evaluation.datasets.ground_truth import ABSENCE_FILES, read_ground_truth
from sparse_tracker_ros.evaluation.datasets.mot import find_mot_labels
from sparse_tracker_ros.evaluation.datasets.sequences import find_truth_files
from sparse_tracker_ros.media.bags.reader import STORAGE_SUFFIXES
from sparse_tracker_ros.media.files import files_in
from sparse_tracker_ros.media.image_series import IMAGE_SUFFIXES
from sparse_tracker_ros.media.stated_rate import RATE_KEYS
from sparse_tracker_ros.media.video import IMAGE_FOLDERS, VIDEO_SUFFIXES

CSV_HEADER = 'frame,time,x,y,width,height,confidence,state'

_SIDE_FILES = {*ABSENCE_FILES, *RATE_KEYS, 'follow.csv', 'list.txt', 'metadata.yaml', 'nlp.txt'}
_SIDE_SUFFIXES = (*STORAGE_SUFFIXES, '-journal', '-shm', '-wal', '.label', '.tag', '.value')
_LABELS = re.compile(r'ground_?truth.*\.(txt|csv|tsv)|(gt|det)(_.*)?\.txt')
_INNER_FOLDERS = (*IMAGE_FOLDERS, 'depth', 'det', 'gt')


def prepare_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path],
                    clips: Iterable[Path] = ()) -> None:
    """Find out before the work, not after it, that a file cannot or must not be written.

    Besides `inputs`, the labels and side files of the `clips`, which are folders, are kept safe.
    """
    paths = list(filter(None, outputs))
    if not paths:
        return
    folders = [folder for clip in clips for folder in _folders_of(clip)]
    claimed: dict[object, Path] = {}
    for path in paths:
        # A terminal or /dev/null can take any number of outputs.
        if not path.is_char_device() and claimed.setdefault(_identity(path), path) is not path:
            raise _taken(path)
    if any(os.path.isfile(os.path.realpath(path)) for path in paths):
        for file in (*inputs, *(file for folder in folders for file in _side_files(folder))):
            if _identity(file) in claimed:
                raise _taken(claimed[_identity(file)])
    homes = {_identity(folder) for folder in folders}
    for path in paths:
        real = Path(os.path.realpath(path))
        if _identity(real.parent) in homes and _holds_labels(real):
            raise ValueError(f'{path} holds labels; choose another name, or remove it first')
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise ValueError(f'cannot write a file at {path}')


def prepare_reports(json: Path | None, pictures: list[Path], data_set: str,
                    weights: Path | None) -> None:
    """Do the same for a command that scores `data_set`, all of which is kept safe."""
    clips = {*(file.parent for file in find_truth_files(data_set).values()),
             *(file.parents[1] for file in find_mot_labels(data_set).values())}
    folders = [folder for clip in clips for folder in _folders_of(clip)]
    if pictures:
        wanted = _identity(pictures[0].parent)
        if any(_identity(folder) == wanted and _holds_frames(folder) for folder in folders):
            raise ValueError(f'pictures in {pictures[0].parent} would be taken for frames of the '
                             'clip there; give --plots another folder')

    def inputs() -> Iterator[Path]:
        yield from weights.glob('*.onnx') if weights else ()
        for folder in filter(_holds_frames, folders):
            yield from files_in(folder, IMAGE_SUFFIXES + VIDEO_SUFFIXES)

    prepare_outputs([json, *pictures], inputs(), [*clips, Path(data_set).expanduser()])


def _taken(path: Path) -> ValueError:
    return ValueError(f'{path} is already an input or output of this command, or goes with one')


def _identity(path: Path) -> object:
    """Return what all of a file's names have in common, through links of either kind."""
    # A name such as new/../old leads to a file as soon as its folder is made.
    name = path if os.path.exists(path) else os.path.realpath(path)
    try:
        status = os.stat(name)
    except OSError:
        return name
    return status.st_dev, status.st_ino


def _folders_of(clip: Path) -> list[Path]:
    """Return the folders of a clip, given its own or that of its images."""
    folders = []
    for folder in {clip.absolute(), clip.resolve()}:
        home = folder.parent if folder.name.lower() in _INNER_FOLDERS else folder
        folders += [home, *(entry for entry in _entries(home)
                            if entry.name.lower() in _INNER_FOLDERS and entry.is_dir())]
    return folders


def _entries(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if os.access(folder, os.R_OK) else []


def _side_files(folder: Path) -> Iterator[Path]:
    for entry in _entries(folder):
        name = entry.name.lower()
        if name in _SIDE_FILES or name.endswith(_SIDE_SUFFIXES) or _LABELS.fullmatch(name):
            yield entry


def _holds_frames(folder: Path) -> bool:
    """Return whether a clip's folder is where frames are looked for."""
    return not any((folder / name).is_dir() for name in IMAGE_FOLDERS)


def _holds_labels(file: Path) -> bool:
    """Return whether a file, under whatever name, is ground truth and not an earlier result."""
    if file.is_file() and file.suffix.lower() in ('.csv', '.tsv', '.txt'):
        with suppress(ValueError, OSError), file.open(errors='replace') as text:
            return CSV_HEADER not in text.readline(200) and len(read_ground_truth(file)) > 1
    return False
