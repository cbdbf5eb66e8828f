"""Read a text file of numbers, as benchmarks ship it and as people and spreadsheets save it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
import csv
from dataclasses import dataclass, field
import math
from pathlib import Path
import re
from typing import TypeVar

MAX_FILE_BYTES = 64 * 2**20
MAX_LINE_LENGTH = 10_000
MAX_VALUE = 1e6

BOX = ('x', 'y', 'width', 'height')
_BOX_ALIASES = {'left': 'x', 'top': 'y', 'w': 'width', 'h': 'height'}
_OTHER_CONVENTIONS = {'x2', 'xmax', 'x_max', 'right', 'cx', 'x_center', 'center_x', 'centre_x'}
_NO_VALUE = {'', 'na', 'n/a', 'nan', 'none', 'null'}
# A spreadsheet's #N/A or #REF! is a bad value, not a comment.
_COMMENT = re.compile(r'(^|\s)#(?!N/A|[A-Z/0]+[!?]).*')
_WORD = re.compile(r"""[^\s,;|`"'()\[\]]+""")
_THOUSANDS = re.compile(r'[1-9],\d{3}')

Row = dict[str, str]
Parsed = TypeVar('Parsed')


@dataclass(frozen=True)
class Layout:
    """A file's columns.

    Attributes:
        forms: Each set of columns that a row may have, told apart by their number. A header
            that names all of one form's columns may give them in any order, among others.
        aliases: Other names that a header may use.
    """

    forms: tuple[tuple[str, ...], ...]
    aliases: Mapping[str, str] = field(default_factory=dict)


def read_rows(path: Path, layout: Layout, parse: Callable[[Row], Parsed]) -> Iterator[Parsed]:
    """Yield `parse` of each row's cells, by their columns' names.

    Titles, a header, comments and empty rows are skipped. Anything unclear raises a ValueError
    that names its line.
    """
    forms, has_rows = layout.forms, False
    for line_number, line in enumerate(read_text(path).split('\n'), start=1):
        try:
            if len(line) > MAX_LINE_LENGTH:
                raise ValueError(f'it is longer than {MAX_LINE_LENGTH} characters')
            text = _COMMENT.sub('', line) if '#' in line else line
            if not has_rows and _is_heading(text):
                names = _column_names(line, layout)
                forms = (names,) if names else forms
            elif _WORD.search(text):
                has_rows = True
                yield parse(_cells(text, forms))
        except ValueError as error:
            raise ValueError(f'{path}, line {line_number}: {error}') from None


def read_text(path: Path) -> str:
    """Return the text of a file of labels."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f'{path} is larger than {MAX_FILE_BYTES // 2**20} MB')
    text = path.read_text(encoding='utf-8-sig', errors='replace')
    if '\0' in text:
        raise ValueError(f'{path} is not UTF-8 text; save it as UTF-8')
    return text


def number(row: Row, name: str) -> float:
    """Return a cell's value, which is NaN if it is empty or says that there is none."""
    cell = row[name]
    value = _number(cell)
    if value is None or abs(value) > MAX_VALUE:
        raise ValueError(f'{name} is {cell[:40]!r}, which is not a number up to {MAX_VALUE:.0f}')
    if ',' in cell and _THOUSANDS.fullmatch(cell):
        raise ValueError(f'{cell} could be thousands or a fraction; '
                         'write it with a decimal point, or with no separator')
    return value


def whole_number(row: Row, name: str, least: int) -> int:
    """Return a cell that counts something."""
    value = number(row, name)
    if not (value >= least and value.is_integer()):
        raise ValueError(f'{name} is {row[name][:40]!r}, which is not a whole number from {least}')
    return int(value)


def box_of(row: Row) -> list[float]:
    """Return a row's x, y, width and height, or four NaNs if it marks an absent target."""
    values = [number(row, name) for name in BOX]
    empty = [name for name in BOX if not row[name]]
    if 0 < len(empty) < len(BOX):
        raise ValueError(f'{empty[0]} is empty')
    width, height = values[2:]
    if any(map(math.isnan, values)) or width == 0 or height == 0 or values == [-1] * 4:
        return [math.nan] * 4
    if width < 0 or height < 0:
        raise ValueError(f'the size {width:g}x{height:g} is negative; '
                         'write NaN or 0 for an absent target')
    return values


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(',', '.'))
    except ValueError:
        return math.nan if cell.lower() in _NO_VALUE else None


def _readings(line: str) -> Iterator[list[str]]:
    """Yield the line's cells by each separator, the comma late as it may be a decimal mark."""
    for separator in ';|\t ,':
        if separator in line:
            text = line.strip() if separator == ' ' else line
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            cells = [cell.strip(' \t,\'"()[]') for cell in cells]
            if separator != ' ' or all(cell and _number(cell) is not None for cell in cells):
                yield cells
    yield [cell.strip('\'"') for cell in re.split(r'\s*[,;|]\s*|\s+', line.strip(' \t()[]'))]


def _is_heading(line: str) -> bool:
    """Tell a title or header from a row, even from a row with one mistyped number."""
    values = [_number(word) for word in _WORD.findall(line)]
    return not values or (None in values and len(values) - values.count(None) < 3)


def _column_names(line: str, layout: Layout) -> tuple[str, ...] | None:
    """Return the column names in a header, or None if the line does not name the layout's."""
    # A comment counts only if it says nothing else.
    is_comment = line.lstrip().startswith('#')
    line = re.sub(r' ?[(\[]\w*[)\]]', '', line.lower()).lstrip('# ')  # Units, as in "x (px)".
    aliases = {**_BOX_ALIASES, **layout.aliases}
    for cells in _readings(line):
        names = tuple(aliases.get(cell, cell) for cell in cells)
        if any(set(form) <= set(names) and not (is_comment and len(names) > len(form))
               for form in layout.forms):
            return names
        if len(names) >= len(BOX) and _OTHER_CONVENTIONS & set(names):
            raise ValueError('the header names corners or a centre; give x, y, width, height')
    return None


def _cells(line: str, forms: tuple[tuple[str, ...], ...]) -> Row:
    for cells in _readings(line):
        for names in forms:
            if len(cells) >= len(names) and not any(cells[len(names):]):
                return dict(zip(names, cells))
    raise ValueError(f'expected {len(forms[0])} values ({", ".join(forms[0])}), '
                     f'found {len(cells)}')
