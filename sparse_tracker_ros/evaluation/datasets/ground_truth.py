"""Read OTB-style ground truth: one 1-based `x y width height` row a frame."""

from __future__ import annotations

from collections.abc import Iterator
import csv
import math
from pathlib import Path
import re

import numpy as np

MAX_FILE_BYTES = 64 * 2**20
MAX_LINE_LENGTH = 10_000
MAX_COORDINATE = 1e6

_COLUMNS = ('x', 'y', 'width', 'height')
_ALIASES = {'left': 'x', 'top': 'y', 'w': 'width', 'h': 'height'}
_OTHER_CONVENTIONS = {'x2', 'xmax', 'x_max', 'right', 'cx', 'x_center', 'center_x', 'centre_x'}
_NO_VALUE = {'', 'na', 'n/a', 'nan', 'none', 'null'}
# A spreadsheet's #N/A or #REF! is a bad value, not a comment.
_COMMENT = re.compile(r'(^|\s)#(?!N/A|[A-Z/0]+[!?]).*')


def read_ground_truth(path: Path) -> np.ndarray:
    """Return the file's boxes, 0-based, with shape (frames, 4) and NaN where there is no target.

    Titles, a header, comments and empty rows are skipped. A header that names x, y, width and
    height picks those columns. Anything unclear raises a ValueError that names its line.
    """
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f'{path} is larger than {MAX_FILE_BYTES // 2**20} MB')
    text = path.read_text(encoding='utf-8-sig', errors='replace')
    if '\0' in text:
        raise ValueError(f'{path} is not UTF-8 text; save it as UTF-8')
    names = list(_COLUMNS)
    boxes: list[list[float]] = []
    for number, line in enumerate(text.split('\n'), start=1):
        try:
            if len(line) > MAX_LINE_LENGTH:
                raise ValueError(f'it is longer than {MAX_LINE_LENGTH} characters')
            row = _COMMENT.sub('', line)
            if not boxes and _is_heading(row):
                names = _column_names(line) or names
            elif _words(row):
                boxes.append(_box(_fields(row, names), names))
        except ValueError as error:
            raise ValueError(f'{path}, line {number}: {error}') from None
    return np.array(boxes, float).reshape(-1, 4)


def _words(line: str) -> list[str]:
    return re.findall(r"""[^\s,;|"'()\[\]]+""", line)


def _number(field: str) -> float | None:
    try:
        return math.nan if field.lower() in _NO_VALUE else float(field.replace(',', '.'))
    except ValueError:
        return None


def _readings(line: str) -> Iterator[list[str]]:
    """Yield the line's cells by each separator, the comma late as it may be a decimal mark."""
    for separator in ';|\t,':
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        yield [cell.strip(' \t,\'"()[]') for cell in cells]
    yield [cell.strip('\'"') for cell in re.split(r'\s*[,;|]\s*|\s+', line.strip(' \t()[]'))]


def _is_heading(line: str) -> bool:
    """Tell a title or header from a row, even from a row with one mistyped number."""
    values = [_number(word) for word in _words(line)]
    return not values or (None in values and len(values) - values.count(None) < 3)


def _column_names(line: str) -> list[str] | None:
    """Return the column names in a header, or None if the line does not name a box's."""
    # A comment counts only if it says nothing else.
    is_comment = line.lstrip().startswith('#')
    line = re.sub(r' ?[(\[]\w*[)\]]', '', line.lower()).lstrip('# ')  # Units, as in "x (px)".
    for cells in _readings(line):
        names = [_ALIASES.get(cell, cell) for cell in cells]
        if set(_COLUMNS) <= set(names) and not (is_comment and len(names) > len(_COLUMNS)):
            return names
        if len(names) >= len(_COLUMNS) and _OTHER_CONVENTIONS & set(names):
            raise ValueError('the header names corners or a centre; give x, y, width, height')
    return None


def _fields(line: str, names: list[str]) -> list[str]:
    for cells in _readings(line):
        if len(cells) >= len(names) and not any(cells[len(names):]):
            return cells
    raise ValueError(f'expected {len(names)} values ({", ".join(names)}), found {len(cells)}')


def _box(fields: list[str], names: list[str]) -> list[float]:
    values, empty = [], []
    for name in _COLUMNS:
        field = fields[names.index(name)]
        value = _number(field)
        if value is None or abs(value) > MAX_COORDINATE:
            raise ValueError(f'{name} is {field[:40]!r}, which is not a number of pixels')
        if re.fullmatch(r'[1-9],\d{3}', field):
            raise ValueError(f'{field} could be thousands or a fraction; '
                             'write it with a decimal point, or with no separator')
        values.append(value)
        empty += [] if field else [name]
    if 0 < len(empty) < len(_COLUMNS):
        raise ValueError(f'{empty[0]} is empty')
    x, y, width, height = values
    if any(map(math.isnan, values)) or width == 0 or height == 0 or values == [-1] * 4:
        return [math.nan] * 4
    if width < 0 or height < 0:
        raise ValueError(f'the size {width:g}x{height:g} is negative; '
                         'write NaN or 0 for an absent target')
    return [x - 1, y - 1, width, height]
