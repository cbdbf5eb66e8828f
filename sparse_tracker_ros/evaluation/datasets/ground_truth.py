"""Read one target's ground truth, a row for each frame, as OTB, LaSOT, GOT-10k and VOT ship it."""

from __future__ import annotations

import math
from pathlib import Path
import re

import numpy as np

from sparse_tracker_ros.evaluation.datasets.rows import (
    BOX,
    Layout,
    Row,
    box_of,
    number,
    read_rows,
    read_text,
)
from sparse_tracker_ros.media.files import entry_named

# LaSOT's and GOT-10k's files with a number for each frame, and the number that means absent.
ABSENCE_FILES = {'full_occlusion.txt': 1, 'out_of_view.txt': 1, 'absence.label': 1,
                 'cover.label': 0}

_VOT_FILES = ('sequence', 'camera_motion.tag', 'camera_motion.label')
_POLYGON = ('x1', 'y1', 'x2', 'y2', 'x3', 'y3', 'x4', 'y4')
_MASK = re.compile(r'(?m)^m\d+,')
_ABSENT = [math.nan] * 4


def read_ground_truth(path: Path) -> np.ndarray:
    """Return the file's boxes, 0-based, with shape (frames, 4) and NaN where there is no target.

    A polygon or a mask gives the upright box around it. VOT counts pixels from 0, and the others
    from 1.
    """
    marks = {file: absent for name, absent in ABSENCE_FILES.items()
             if (file := entry_named(path.parent, name))}
    is_vot = any(entry_named(path.parent, name) for name in _VOT_FILES)
    if _MASK.search(text := read_text(path)):
        boxes, is_vot = _mask_boxes(path, text), True
    else:
        # VOT marks a frame that has no region with a single number.
        layout = Layout((BOX, _POLYGON, ('code',)) if is_vot else (BOX, _POLYGON))
        rows = list(read_rows(path, layout, lambda row: (_box(row, bool(marks)), 'x' not in row)))
        boxes = np.reshape([box for box, _ in rows], (-1, 4))
        is_vot |= any(is_polygon for _, is_polygon in rows)
    for file, absent in marks.items():
        boxes[_marked(file, absent, len(boxes))] = math.nan
    return boxes if is_vot else boxes - (1, 1, 0, 0)


def is_from_a_benchmark(path: Path) -> bool:
    """Return whether the labels lie beside the side files of LaSOT, GOT-10k or VOT."""
    return any(entry_named(path.parent, name) for name in (*ABSENCE_FILES, *_VOT_FILES))


def _box(row: Row, is_benchmark: bool) -> list[float]:
    if 'x' in row:
        # A few of LaSOT's sizes are negative. Its toolkit leaves those frames out.
        if is_benchmark and min(number(row, 'width'), number(row, 'height')) < 0:
            return _ABSENT
        return box_of(row)
    if 'code' in row:
        number(row, 'code')
        return _ABSENT
    points = np.reshape([number(row, name) for name in _POLYGON], (4, 2))
    if np.isnan(points).any() or np.ptp(points) == 0:
        return _ABSENT
    (x, y), (next_x, next_y) = points.T, np.roll(points, -1, axis=0).T
    sides = np.roll(points, -1, axis=0) - points
    lengths = np.hypot(*sides.T)
    # Other tables of eight columns make a sliver or a bow tie.
    if abs(x @ next_y - y @ next_x) <= 0.25 * lengths @ np.roll(lengths, 1):
        raise ValueError('expected 4 values (x, y, width, height), or the 4 corners of a box in '
                         'turn; these 8 are neither')
    return [*points.min(axis=0), *np.ptp(points, axis=0)]


def _mask_boxes(path: Path, text: str) -> np.ndarray:
    boxes = []
    for line_number, line in enumerate(text.split('\n'), start=1):
        try:
            boxes += [_mask_box(line.strip())] if line.strip() else []
        except (ValueError, OverflowError):
            raise ValueError(f"{path}, line {line_number}: expected one of VOT's masks, "
                             'm then x, y, width, height and run lengths') from None
    return np.array(boxes, float)


def _mask_box(line: str) -> list[float]:
    """Return the box around a mask, given as a region and its runs of 0s and 1s, row by row."""
    if not line.startswith('m'):
        float(line)  # A frame with no region is a single number.
        return _ABSENT
    x, y, width, height, *runs = np.array(line[1:].split(','), int)
    if min(width, height, *runs) < 0 or sum(runs) > width * height:
        raise ValueError
    edges = np.cumsum(runs[:len(runs) // 2 * 2], dtype=int).reshape(-1, 2)
    edges = edges[edges[:, 1] > edges[:, 0]]
    if not len(edges):
        return _ABSENT
    rows, columns = np.divmod(edges - (0, 1), width)
    columns[rows[:, 0] < rows[:, 1]] = 0, width - 1
    return [x + columns.min(), y + rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]


def _marked(file: Path, absent: int, frames: int) -> np.ndarray:
    """Return whether a file of one number for each frame marks each as having no target."""
    words = re.findall(r'[^\s,;]+', read_text(file))
    if bad := next((word for word in words if not re.fullmatch(r'\d(\.0*)?', word)), None):
        raise ValueError(f'{file} should hold one digit for each frame, not {bad[:40]!r}')
    if len(words) != frames:
        raise ValueError(f'{file} has {len(words)} values, but its ground truth has {frames} rows')
    marked = np.array(words, float) == absent
    # Some of GOT-10k's cover.label files were never filled in.
    return marked & ~(marked.all() & (absent == 0))
