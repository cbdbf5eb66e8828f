"""Read OTB-style ground truth: one 1-based `x y width height` row a frame."""

from __future__ import annotations

import math
from pathlib import Path
import re

import numpy as np

MAX_FILE_BYTES = 64 * 2**20
MAX_COORDINATE = 1e6

_COLUMNS = ('x', 'y', 'width', 'height')
_ALIASES = {'left': 'x', 'top': 'y', 'w': 'width', 'h': 'height'}
_OTHER_CONVENTIONS = {'x2', 'xmax', 'x_max', 'right', 'cx', 'x_center', 'center_x', 'centre_x'}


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
            if not boxes and _is_heading(line):
                names = _column_names(line) or names
            elif fields := _split(line.partition('#')[0], len(names)):
                boxes.append(_box(fields, names))
        except ValueError as error:
            raise ValueError(f'{path}, line {number}: {error}') from None
    return np.array(boxes, float).reshape(-1, 4)


def _words(line: str) -> list[str]:
    return re.findall(r"""[^\s,;|"'()\[\]]+""", line)


def _number(field: str) -> float | None:
    try:
        return float(field.replace(',', '.'))
    except ValueError:
        return None


def _is_heading(line: str) -> bool:
    """Tell a title or header from a row, even from a row with one mistyped number."""
    values = [_number(word) for word in _words(line)]
    return line.lstrip().startswith('#') or (
        None in values and len(values) - values.count(None) < 3)


def _column_names(line: str) -> list[str] | None:
    """Return the column names in a header, or None if the line does not name a box's."""
    line = re.sub(r'[(\[]\w*[)\]]', '', line.lower())  # Units, as in "x (px)".
    if line.lstrip().startswith('#') and len(_words(line.replace('#', ' '))) != len(_COLUMNS):
        return None
    names = [_ALIASES.get(word, word) for word in _words(line.replace('#', ' '))]
    if set(_COLUMNS) <= set(names):
        return names
    if len(names) >= len(_COLUMNS) and _OTHER_CONVENTIONS & set(names):
        raise ValueError('the header names corners or a centre; give x, y, width, height')
    return None


def _split(line: str, count: int) -> list[str]:
    words = _words(line)
    if len(words) <= count:
        return words
    # Too many numbers, unless the commas are decimal marks, as in 12,5;40;31,25;60.
    fields = re.findall(r"""[^\s;|"']+""", line)
    if len(fields) != count or any(re.search(r'^,|,$', field) for field in fields):
        return words
    with_comma = [field for field in fields if ',' in field]
    if with_comma and all(re.fullmatch(r'[1-9],\d{3}', field) for field in with_comma):
        raise ValueError(f'{with_comma[0]} could be thousands or a fraction; '
                         'write it with a decimal point, or with no separator')
    return fields


def _box(fields: list[str], names: list[str]) -> list[float]:
    if len(fields) != len(names):
        raise ValueError(f'expected {len(names)} values ({", ".join(names)}), '
                         f'found {len(fields)}')
    values = []
    for name in _COLUMNS:
        field = fields[names.index(name)]
        value = _number(field)
        if value is None or abs(value) > MAX_COORDINATE:
            raise ValueError(f'{name} is {field[:40]!r}, which is not a number of pixels')
        values.append(value)
    x, y, width, height = values
    if any(map(math.isnan, values)) or width == 0 or height == 0 or values == [-1] * 4:
        return [math.nan] * 4
    if width < 0 or height < 0:
        raise ValueError(f'the size {width:g}x{height:g} is negative; '
                         'write NaN or 0 for an absent target')
    return [x - 1, y - 1, width, height]
