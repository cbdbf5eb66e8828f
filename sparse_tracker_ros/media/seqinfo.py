"""Read the frame rate that a data set states beside a clip, in MOTChallenge's seqinfo.ini."""

from __future__ import annotations

from pathlib import Path
import re

NAME = 'seqinfo.ini'
RATES = (0.01, 10_000)


def stated_rate(folder: Path) -> float | None:
    """Return the frames a second in the folder's seqinfo.ini, or None if it states none."""
    path = folder / NAME
    text = path.read_text(encoding='utf-8-sig', errors='replace') if path.is_file() else ''
    line = re.search(r'(?im)^[ \t]*frameRate[ \t]*[=:]([^\n;#]*)', text)
    if line is None:
        return None
    value = line[1].strip().replace(',', '.')
    if not (re.fullmatch(r'\d+\.?\d*', value) and RATES[0] <= float(value) <= RATES[1]):
        raise ValueError(f'{path}: frameRate must be a number from {RATES[0]} to {RATES[1]}, '
                         f'not {value[:40]!r}')
    return float(value)
