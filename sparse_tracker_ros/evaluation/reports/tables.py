"""Markdown tables that also line up in a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
import math
import re


def number(value: float, style: str) -> str:
    """Format a measure, which is NaN where there was nothing to measure."""
    return '-' if math.isnan(value) else format(value, style)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table with its first column to the left and the others to the right."""
    # Rows carry the names of users' folders.
    cells = [list(header), *([re.sub(r'([|<\[\\])', r'\\\1', cell) for cell in row]
                             for row in rows)]
    first, *others = (max(3, *map(len, column)) for column in zip(*cells))
    cells.insert(1, ['-' * first, *('-' * (width - 1) + ':' for width in others)])
    return '\n'.join(
        '| ' + ' | '.join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) + ' |'
        for row in cells)
