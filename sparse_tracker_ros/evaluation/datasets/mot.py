"""Read MOTChallenge folders: a video or img1/, with everyone's boxes in gt/gt.txt."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
import logging
import math
from pathlib import Path

import numpy as np

from sparse_tracker_ros.evaluation.datasets.corners import refuse_corners
from sparse_tracker_ros.evaluation.datasets.folders import find_labels, printable
from sparse_tracker_ros.evaluation.datasets.rows import (
    BOX,
    Layout,
    Row,
    box_of,
    number,
    read_rows,
    whole_number,
)
from sparse_tracker_ros.media.files import entry_named
from sparse_tracker_ros.media.stated_rate import stated_rate
from sparse_tracker_ros.media.video import VideoReader

# One person in one frame. Frames and boxes count from 0.
LABEL = np.dtype([('frame', int), ('person', int), ('box', float, 4), ('scored', bool),
                  ('visibility', float)])

_COLUMNS = ('frame', 'id', *BOX, 'scored', 'class', 'visibility')
# MOT16 and later have nine columns. MOT15 has ten, the last three a place in the world.
_LAYOUT = Layout(
    (*(_COLUMNS[:count] for count in (6, 7, 8, 9)), (*_COLUMNS[:7], 'x3d', 'y3d', 'z3d')),
    {'bb_left': 'x', 'bb_top': 'y', 'bb_width': 'width', 'bb_height': 'height', 'conf': 'scored',
     'confidence': 'scored', 'flag': 'scored', 'vis': 'visibility', 'track_id': 'id',
     'frame_id': 'frame'})
_COVER_GRID = 32

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class MotClip:
    """A clip in which everyone is labelled.

    Attributes:
        labels: An array of `LABEL`, in order of frame.
        size: The width and height of the images.
        rate: Frames a second.
        is_reversed: Whether it plays backwards, in which case frame 0 is the recording's last.
    """

    name: str
    folder: Path
    labels: np.ndarray
    size: tuple[int, int]
    rate: float
    length: int
    is_reversed: bool = False

    def labels_of(self, person: int) -> np.ndarray:
        """Return one person's labels."""
        return self.labels[self.labels['person'] == person]

    def labels_in(self, frame: int) -> np.ndarray:
        """Return everyone's labels in one frame."""
        return self.labels[self._frame_starts[frame]:self._frame_starts[frame + 1]]

    def frame_number(self, frame: int) -> int:
        """Return the number that gt.txt gives a frame."""
        return self.length - frame if self.is_reversed else frame + 1

    def reversed(self) -> MotClip:
        """Return the clip played backwards."""
        labels = self.labels[::-1].copy()
        labels['frame'] = self.length - 1 - labels['frame']
        return replace(self, labels=labels, is_reversed=not self.is_reversed)

    def frames(self) -> Iterator[np.ndarray]:
        """Yield the BGR images."""
        return VideoReader(self.folder).images(self.length, self.is_reversed)

    @cached_property
    def _frame_starts(self) -> np.ndarray:
        return np.searchsorted(self.labels['frame'], np.arange(self.length + 1))


def find_mot_labels(path: str | Path) -> dict[str, Path]:
    """Return each gt/gt.txt in or below `path`, by the name of its clip."""
    def labels_in(folder: Path) -> list[tuple[str, Path]]:
        inner = entry_named(folder, 'gt')
        file = inner and entry_named(inner, 'gt.txt')
        return [(folder.name, file)] if file else []
    return find_labels(path, labels_in)


def load_mot_clip(file: Path) -> MotClip:
    """Return the clip that a gt/gt.txt labels."""
    folder = file.parents[1]
    labels, reader = _read_labels(file), VideoReader(folder)
    last = int(labels['frame'][-1]) + 1
    length = last if reader.frame_count == last else reader.count_frames()
    if last > length:
        raise ValueError(f'{file} labels frame {last}, but its clip has {length} frames')
    rate = stated_rate(folder)
    if rate is None:
        _log.warning(f'{folder.name} has no seqinfo.ini with a frameRate; '
                     f'taking {reader.rate:g} frames a second')
    clip = MotClip(printable(folder.name), folder, labels, reader.image_size(),
                   rate or reader.rate, length)
    refuse_corners(file, labels['box'], clip.size)
    # DanceTrack, SportsMOT and labelling tools fill the column with ones.
    if not (labels['visibility'] < 1).any():
        labels['visibility'] = math.nan
    for index in np.flatnonzero(np.isnan(labels['visibility'])):
        labels['visibility'][index] = _visibility(
            labels['box'][index], clip.labels_in(labels['frame'][index])['box'], clip.size)
    return clip


def _read_labels(file: Path) -> np.ndarray:
    columns: list[str] = []

    def parse(row: Row) -> tuple[int, int, list[float], bool, float]:
        columns[:] = columns or row
        if len(row) != len(columns):
            raise ValueError(f'expected {len(columns)} values as above, found {len(row)}')
        x, y, width, height = box_of(row)
        visibility = number(row, 'visibility') if 'visibility' in row else math.nan
        if visibility > 1.001:
            raise ValueError(f'visibility is {visibility:g}, which is not a share from 0 to 1')
        return (whole_number(row, 'frame', 1) - 1, whole_number(row, 'id', 0),
                [x - 1, y - 1, width, height], 'scored' not in row or number(row, 'scored') != 0,
                visibility if visibility >= 0 else math.nan)

    labels = np.fromiter(read_rows(file, _LAYOUT, parse), LABEL)
    labels = labels[~np.isnan(labels['box'][:, 0])]
    if not len(labels):
        raise ValueError(f'{file} has no boxes')
    labels = labels[np.lexsort((labels['person'], labels['frame']))]
    twice = labels[1:][(np.diff(labels['frame']) == 0) & (np.diff(labels['person']) == 0)]
    if len(twice):
        raise ValueError(f'{file} has two rows for id {twice["person"][0]} '
                         f'in frame {twice["frame"][0] + 1}')
    return labels


def _visibility(box: np.ndarray, everyone: np.ndarray, size: tuple[int, int]) -> float:
    """Return the share of a box that is in the image and behind nobody whose feet are lower."""
    nearer = everyone[everyone[:, 1] + everyone[:, 3] > box[1] + box[3]]
    regions = np.vstack([(0, 0, *size), nearer])[:, :, None]
    points = box[:2, None] + box[2:, None] * (np.arange(_COVER_GRID) + 0.5) / _COVER_GRID
    within = (points >= regions[:, :2]) & (points < regions[:, :2] + regions[:, 2:])
    covers = within[:, 0, :, None] & within[:, 1, None, :]
    return float((covers[0] & ~covers[1:].any(axis=0)).mean())
