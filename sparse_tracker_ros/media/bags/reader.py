"""Read the frames of a ROS 2 bag. Its metadata may be missing, and its files cut short."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
import logging
from pathlib import Path
import re
from typing import TYPE_CHECKING

from sparse_tracker_ros.media.encodings import ImageDecoder
from sparse_tracker_ros.media.files import files_in
from sparse_tracker_ros.media.video import DEFAULT_RATE, TimedImage

if TYPE_CHECKING:
    from sparse_tracker_ros.media.bags.storage import Storage

STORAGE_SUFFIXES = tuple(kind + packing for kind in ('.db3', '.mcap')
                         for packing in ('', '.zstd', '.zst'))
# The recording's name, then the number that it gives each file when it is split.
_PART = re.compile(r'(?is)((.*?)(?:_\d+)?\.(?:db3|mcap))(?:\.zstd?)?')

_log = logging.getLogger(__name__)


def is_bag(path: Path) -> bool:
    """Return whether `path` is a bag's folder, or one of its MCAP or SQLite files."""
    if path.is_dir():
        return bool(files_in(path, STORAGE_SUFFIXES))
    return path.exists() and path.name.lower().endswith(STORAGE_SUFFIXES)


class BagReader:
    """The grey or BGR frames of one image topic, timed by their stamps. See `VideoReader`."""

    def __init__(self, path: Path, topic: str | None = None) -> None:
        try:
            from rosbags import typesys

            from sparse_tracker_ros.media.bags.storage import Storage
        except ImportError:
            raise ValueError('reading a bag needs rosbags: pip install -U rosbags') from None
        self._path = path
        # The two image types are the same in every distribution.
        self._types = typesys.get_typestore(typesys.Stores.LATEST)
        self.files = files_in(path, STORAGE_SUFFIXES) if path.is_dir() else [path]
        # A recorder that is stopped while it compresses a file leaves it in both forms.
        self._parts: list[Storage] = [
            max(map(Storage, forms), key=lambda part: part.counts.total())
            for forms in (_parts_in(path, self.files) if path.is_dir() else [[path]])]
        counts = sum((part.counts for part in self._parts), Counter[str]())
        self._topic = self._choose(topic, list(counts))
        self.frame_count = counts[self._topic]
        seconds = sum(part.seconds for part in self._parts)
        is_timed = self.frame_count > 1 and seconds > 1e-3
        self.rate = (self.frame_count - 1) / seconds if is_timed else DEFAULT_RATE

    def __iter__(self) -> Iterator[TimedImage]:
        decoder, read, faults, first_fault = ImageDecoder(), 0, 0, ''
        for stored in (each for part in self._parts for each in part.messages(self._topic)):
            try:
                message = self._types.deserialize_cdr(stored.data, stored.type)
                image = decoder.decode(message)
            except Exception as error:  # Damaged bytes raise many kinds in rosbags.
                faults, first_fault = faults + 1, first_fault or str(error) or 'it is damaged'
                continue
            read += 1
            stamp = message.header.stamp  # type: ignore[attr-defined,unused-ignore]
            yield TimedImage(stamp.sec + stamp.nanosec / 1e9 or stored.recorded / 1e9, image)
        if not read:
            raise ValueError(f'no image on {self._topic} can be read: '
                             f'{first_fault or "the bag is damaged"}')
        if faults:
            _log.warning(f'skipped {faults} of the images on {self._topic}: {first_fault}')

    def _choose(self, wanted: str | None, topics: list[str]) -> str:
        if not topics:
            if broken := [part.path for part in self._parts if not part.is_whole]:
                raise ValueError(f'cannot read the bag {broken[0]}: it is damaged, or is not a '
                                 'ROS 2 bag, and holds no whole image')
            raise ValueError(f'{self._path} holds no Image or CompressedImage messages')
        matches = [topic for topic in topics
                   if wanted is None or topic.strip('/') == wanted.strip('/')]
        if len(matches) != 1:
            fault = f'no images on {wanted}' if wanted else 'several image topics'
            raise ValueError(f'{self._path} has {fault}; give --topic one of {", ".join(topics)}')
        return matches[0]


def _parts_in(folder: Path, files: list[Path]) -> list[list[Path]]:
    """Return the files of each part of the folder's recording, in order.

    The metadata, which may be stale or damaged, only tells them from other recordings' files.
    """
    metadata = folder / 'metadata.yaml'
    text = metadata.read_text(encoding='utf-8', errors='replace') if metadata.is_file() else ''
    listed = re.findall(r"""(?m)^\s*- ['"]?(?:[^:\n]*/)?([^:/\n]+\.(?:db3|mcap))""", text)
    names = {path: match for path in files if (match := _PART.fullmatch(path.name))}
    found = list(dict.fromkeys(match[2] for match in names.values()))
    wanted = dict.fromkeys(match[2] for name in listed
                           if (match := _PART.fullmatch(name)) and match[2] in found)
    if not wanted and len(found) > 1:
        raise ValueError(f'{folder} holds several recordings ({", ".join(found[:4])}); '
                         'give one of its files, or keep each recording in a folder of its own')
    parts: dict[str, list[Path]] = {}
    for recording in wanted or found:
        for path, match in names.items():
            if match[2] == recording:
                parts.setdefault(match[1], []).append(path)
    if wanted and (missing := [name for name in listed if name not in parts]):
        _log.warning(f'{folder} lacks {", ".join(missing)}; reading the rest')
    return list(parts.values())
