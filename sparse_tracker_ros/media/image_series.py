"""Find the frames among a folder's images, and put them in the order in which they were taken."""

from __future__ import annotations

from collections import Counter
from decimal import Decimal
import logging
from pathlib import Path
import re

import cv2
import numpy as np

from sparse_tracker_ros.media.files import natural_key

IMAGE_SUFFIXES = ('.bmp', '.jpeg', '.jpg', '.pgm', '.png', '.ppm', '.tif', '.tiff', '.webp')

_NUMBER = re.compile(r'\d+(?:\.\d+)*')
_LAST_DECIMAL = re.compile(r'(.*?)(\d+)\.(\d+)(\D*)')
_NOT_A_PICTURE = re.compile(r'depth|disp|mask|seg|label|conf|normal|flow')
_MAX_CAMERAS = 8
_SECONDS_APART = (1e-3, 10)

_log = logging.getLogger(__name__)


def read_image(path: Path) -> np.ndarray:
    """Return an 8- or 16-bit BGR image."""
    data = np.frombuffer(path.read_bytes(), np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH) if data.size else None
    if image is None or image.dtype not in (np.uint8, np.uint16):
        raise ValueError(f'{path} is not an 8- or 16-bit image that OpenCV can read')
    return image


def one_series(images: list[Path]) -> list[Path]:
    """Return the images that are one camera's frames, or raise ValueError if that is unclear."""
    everything = _by_pattern(images)
    series = {pattern: paths for pattern, paths in everything.items() if len(paths) > 1}
    # Names that share no pattern, such as a.png and b.png, are one series.
    if len(everything) == 1 or 2 * sum(map(len, series.values())) <= len(images):
        return images
    chosen = [pattern for pattern in series
              if not _NOT_A_PICTURE.search(pattern.lower())] or list(series)
    if len(chosen) > 1:  # Depth has 16 bits, whatever its name.
        chosen = [each for each in chosen if read_image(series[each][0]).itemsize == 1] or chosen
    folder = images[0].parent
    if len(chosen) > 1:
        raise ValueError(f'{folder} holds several series of images ({", ".join(chosen[:4])}); '
                         f"keep one to a folder, or give track a pattern: '{folder / chosen[0]}'")
    others = [pattern if len(paths) > 1 else paths[0].name
              for pattern, paths in everything.items() if pattern != chosen[0]]
    _log.warning(f'reading {folder / chosen[0]}, and not {", ".join(others[:4])}')
    return series[chosen[0]]


def in_order(images: list[Path]) -> list[Path]:
    """Sort by the numbers in the names, whether 100.067 is a time or 1.10 follows 1.9."""
    counted = sorted(images, key=lambda path: natural_key(path.name))
    parts = {path: match for path in images if (match := _LAST_DECIMAL.fullmatch(path.stem))}
    if not parts:
        return counted

    def value(path: Path) -> tuple[list[int | str], Decimal]:
        if path not in parts:
            return natural_key(path.stem), Decimal(0)
        before, whole, fraction, after = parts[path].groups()
        return natural_key(before + whole + after), Decimal(f'0.{fraction}')

    timed = sorted(counted, key=value)
    fractions = [match[3] for match in parts.values() if match[3] != '0']
    if timed == counted or len({len(each) for each in fractions}) == 1:
        return timed
    # A counter, like a stamp's nanoseconds, never starts with 0. A bare decimal never ends in 0.
    is_decimal = any(each.startswith('0') for each in fractions)
    is_counter = any(each.endswith('0') for each in fractions)
    if is_decimal and is_counter:
        one, other = next(pair for pair in zip(timed, counted) if pair[0] != pair[1])
        raise ValueError(f'cannot tell whether {one} or {other.name} comes first; '
                         'give every name the same number of digits')
    has_nanoseconds = not is_decimal and max(map(len, fractions)) == 9
    return counted if is_counter or has_nanoseconds else timed


def times_in_names(images: list[Path]) -> list[float] | None:
    """Return each image's seconds from the first, if the names are times and nothing else."""
    stems = [path.stem for path in images]
    if all(re.fullmatch(r'\d{19}', stem) for stem in stems):
        stamps = [Decimal(stem) / 10**9 for stem in stems]
    elif all(re.fullmatch(r'\d+(\.\d+)?', stem) for stem in stems) and '.' in ''.join(stems):
        stamps = [Decimal(stem) for stem in stems]
    else:
        return None
    times = [float(stamp - stamps[0]) for stamp in stamps]
    gaps = np.diff(times)
    low, high = _SECONDS_APART
    return times if len(gaps) and gaps.min() > 0 and low <= np.median(gaps) <= high else None


def _by_pattern(images: list[Path]) -> dict[str, list[Path]]:
    """Group images by their names with a * for each number that changes from frame to frame."""
    groups: dict[str, list[Path]] = {}
    for path in images:
        groups.setdefault(_NUMBER.sub('*', path.stem.lower()), []).append(path)
    patterns: dict[str, list[Path]] = {}
    for paths in groups.values():
        cameras = _camera_fields([_NUMBER.findall(path.stem) for path in paths])
        shares_stems = len({path.stem for path in paths}) < len(paths)
        suffixes = Counter(path.suffix for path in paths)
        for path in paths:
            texts = _NUMBER.split(paths[0].stem)
            fields = [number if index in cameras else '*'
                      for index, number in enumerate(_NUMBER.findall(path.stem))]
            suffix = path.suffix if shares_stems or len(suffixes) == 1 else '.*'
            pattern = ''.join(map(''.join, zip(texts, [*fields, suffix])))
            patterns.setdefault(pattern, []).append(path)
    return patterns


def _camera_fields(numbers: list[list[str]]) -> set[int]:
    """Return which of the names' numbers tell cameras apart, as in cam0_17 and 17_1.

    Such a number has a few values, and each comes with the same values of the other numbers.
    """
    fields = set()
    for index, column in enumerate(zip(*numbers)):
        cameras = len(set(column))
        frames = len({(*row[:index], *row[index + 1:]) for row in numbers})
        if 1 < cameras < min(frames, _MAX_CAMERAS + 1) and cameras * frames < 1.1 * len(numbers):
            fields.add(index)
    return fields
