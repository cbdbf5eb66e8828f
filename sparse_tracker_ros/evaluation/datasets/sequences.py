"""Find sequences: a video or images, beside a ground-truth file for each target."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
import re

import numpy as np

from sparse_tracker_ros.evaluation.datasets.corners import refuse_corners
from sparse_tracker_ros.evaluation.datasets.folders import choose, find_labels
from sparse_tracker_ros.evaluation.datasets.ground_truth import (
    is_from_a_benchmark,
    read_ground_truth,
)
from sparse_tracker_ros.evaluation.datasets.visibility import obscured_frames, plainly_visible
from sparse_tracker_ros.media.files import entry_named
from sparse_tracker_ros.media.stated_rate import stated_rate
from sparse_tracker_ros.media.video import VideoReader

_TRUTH_NAME = re.compile(r'(?i)groundtruth(?:_rect)?(\.\d+|_[^.]+)?\.(?:txt|csv|tsv)')

# OTB's own download labels only part of these clips: (name, images, rows) -> the first image
# and the first row that the benchmark scores, counted from 0.
_OTB_RANGES = {
    ('David', 770, 471): (299, 0),
    ('Diving', 231, 215): (0, 0),
    ('Football1', 81, 74): (0, 0),
    ('Freeman3', 474, 460): (0, 0),
    ('Freeman4', 297, 283): (0, 0),
    ('Tiger1', 354, 354): (5, 5),
}


@dataclass(frozen=True, eq=False)
class Sequence:
    """One target in one clip.

    Attributes:
        truth: A 0-based box for each frame, with shape (frames, 4); NaN where the target is
            absent, which it is not in the first.
        truth_file: The ground-truth file, which lies in the clip's folder.
        size: The width and height of the images.
        first_frame: How many of the clip's frames come before the first row of `truth`.
        dt: The seconds between frames, where the data set states a rate.
        obscured: The first and last row of each stretch in which the target is partly hidden.
    """

    name: str
    truth: np.ndarray
    truth_file: Path
    size: tuple[int, int]
    first_frame: int = 0
    dt: float | None = None
    obscured: tuple[tuple[int, int], ...] = ()

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def folder(self) -> Path:
        """Where the clip is."""
        return self.truth_file.parent

    @property
    def visible(self) -> np.ndarray:
        """Whether the target is plainly visible in each frame."""
        return plainly_visible(self.truth, self.size, self.obscured)

    def frames(self) -> Iterator[np.ndarray]:
        """Yield the BGR image for each row of `truth`."""
        images = VideoReader(self.folder).images(self.first_frame + len(self))
        return islice(images, self.first_frame, None)


def find_sequences(path: str | Path, names: Iterable[str] = ()) -> list[Sequence]:
    """Return the targets in one sequence's folder, or in a folder of them, in order of name.

    `names` keeps only those targets, in any letter case. Jogging means Jogging.1 and Jogging.2.
    """
    files = find_truth_files(path)
    if not files:
        advice = '; unpack the zip files first' if any(Path(path).glob('*.zip')) else ''
        raise ValueError(f'found no groundtruth_rect.txt with boxes in or below {path}{advice}')
    clips = {name: file.parent.name for name, file in files.items()}
    return [_load(name, files[name]) for name in choose(clips, names)]


def find_truth_files(path: str | Path) -> dict[str, Path]:
    """Return each target's ground-truth file in or below `path`, by the target's name."""
    return find_labels(path, _targets)


def _targets(folder: Path) -> list[tuple[str, Path]]:
    # OTB's Human4 has an empty first target.
    files = [(match[1] or '', entry) for entry in sorted(folder.iterdir())
             if (match := _TRUTH_NAME.fullmatch(entry.name)) and not _is_blank(entry)]
    # VOT names several targets groundtruth_<name>.txt. Elsewhere, such a file is someone's copy.
    if not entry_named(folder, 'sequence'):
        files = [(label, file) for label, file in files if not label.startswith('_')]
    return [(folder.name + ('.' + label[1:] if label and len(files) > 1 else ''), file)
            for label, file in files]


def _is_blank(file: Path) -> bool:
    return file.stat().st_size < 8 and not file.read_bytes().strip()


def _load(name: str, file: Path) -> Sequence:
    truth = read_ground_truth(file)
    reader = VideoReader(file.parent)
    count = reader.frame_count or 0
    first_frame = 0
    if (name, count, len(truth)) in _OTB_RANGES:
        first_frame, first_row = _OTB_RANGES[name, count, len(truth)]
        truth = truth[first_row:]
    elif count != len(truth):
        # Some containers only estimate their length.
        count = reader.count_frames()
        if count != len(truth):
            raise ValueError(f'{file} has {len(truth)} boxes, but its clip has {count} frames'
                             + ('; a test set keeps its labels back' if len(truth) == 1 else ''))
    labelled = np.flatnonzero(~np.isnan(truth[:, 0]))
    if len(labelled) < 2:
        raise ValueError(f'{file} needs a box on at least two frames')
    size, rate = reader.image_size(), stated_rate(file.parent)
    if not is_from_a_benchmark(file):
        refuse_corners(file, truth, size)
    return Sequence(name, truth[labelled[0]:], file, size, first_frame + int(labelled[0]),
                    1 / rate if rate else None, obscured_frames(name, len(truth)))
