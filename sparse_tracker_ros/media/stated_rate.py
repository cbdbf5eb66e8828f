"""Read the frame rate that a data set states beside a clip."""

from __future__ import annotations

from pathlib import Path
import re

from sparse_tracker_ros.media.files import entry_named

# The file and the key in which MOTChallenge, VOT and GOT-10k state it.
RATE_KEYS = {'seqinfo.ini': 'frameRate', 'sequence': 'fps', 'meta_info.ini': 'anno_fps'}
RATES = (0.01, 10_000)


def stated_rate(folder: Path) -> float | None:
    """Return the frames a second of the clip in `folder`, or None if nothing there states it."""
    for name, key in RATE_KEYS.items():
        path = entry_named(folder, name)
        if path is None or not path.is_file():
            continue
        text = path.read_text(encoding='utf-8-sig', errors='replace')
        if line := re.search(rf'(?im)^[ \t]*{key}[ \t]*[=:]([^\n;#]*)', text):
            value = re.fullmatch(r'(?i)(\d+\.?\d*) ?(hz|fps)?', line[1].strip().replace(',', '.'))
            if value is None or not RATES[0] <= float(value[1]) <= RATES[1]:
                raise ValueError(f'{path}: {key} must be a number from {RATES[0]} to {RATES[1]}, '
                                 f'not {line[1].strip()[:40]!r}')
            return float(value[1])
    return None
