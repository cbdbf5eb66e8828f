"""Read the frames of a ROS 2 bag through `rosbags`, with no ROS installed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
import logging
from pathlib import Path
from typing import Any

from sparse_tracker_ros.media.encodings import ImageDecoder
from sparse_tracker_ros.media.video import DEFAULT_RATE, TimedImage, files_in

_STORAGE_SUFFIXES = ('.db3', '.mcap')
_IMAGE_TYPES = ('sensor_msgs/msg/Image', 'sensor_msgs/msg/CompressedImage')

_log = logging.getLogger(__name__)


def is_bag(path: Path) -> bool:
    """Return whether `path` is a bag's folder, or one of its MCAP or SQLite files."""
    if path.is_dir():
        return bool(files_in(path, (*_STORAGE_SUFFIXES, '.zstd')))
    return path.exists() and path.suffix.lower() in _STORAGE_SUFFIXES


class BagReader:
    """The grey or BGR frames of one image topic, timed by their stamps. See `VideoReader`."""

    def __init__(self, path: Path, topic: str | None = None) -> None:
        try:
            from rosbags import rosbag2, typesys
        except ImportError:
            raise ValueError('reading a bag needs rosbags: pip install rosbags') from None
        self._path = path
        self._reader = rosbag2.Reader
        # The two image types are the same in every distribution.
        self._types = typesys.get_typestore(typesys.Stores.LATEST)
        self.files = list(path.iterdir()) if path.is_dir() else [path]
        # A bag may have been left, or copied, without its metadata.
        is_whole = path.is_file() or (path / 'metadata.yaml').exists()
        self._parts = [path] if is_whole else files_in(path, _STORAGE_SUFFIXES)
        counts: dict[str, int] = {}
        seconds = 0.0
        for part in self._parts:
            with self._opened(part) as reader:
                seconds += reader.duration / 1e9
                for each in reader.connections:
                    if each.msgtype in _IMAGE_TYPES and each.msgcount:
                        counts[each.topic] = counts.get(each.topic, 0) + each.msgcount
        self._topic = self._choose(topic, list(counts))
        self.frame_count = counts[self._topic]
        is_timed = self.frame_count > 1 and seconds > 1e-3
        self.rate = (self.frame_count - 1) / seconds if is_timed else DEFAULT_RATE

    def __iter__(self) -> Iterator[TimedImage]:
        decoder, faults, first_fault = ImageDecoder(), 0, ''
        for recorded, message in self._messages():
            try:
                image = decoder.decode(message)
            except ValueError as error:
                faults, first_fault = faults + 1, first_fault or str(error)
                continue
            stamp = message.header.stamp
            yield TimedImage(stamp.sec + stamp.nanosec / 1e9 or recorded / 1e9, image)
        if faults >= self.frame_count:
            raise ValueError(f'no image on {self._topic} can be read: {first_fault}')
        if faults:
            _log.warning(f'skipped {faults} of the images on {self._topic}: {first_fault}')

    def _choose(self, wanted: str | None, topics: list[str]) -> str:
        if not topics:
            raise ValueError(f'{self._path} holds no Image or CompressedImage messages')
        matches = [topic for topic in topics
                   if wanted is None or topic.strip('/') == wanted.strip('/')]
        if len(matches) != 1:
            fault = f'no images on {wanted}' if wanted else 'several image topics'
            raise ValueError(f'{self._path} has {fault}; give --topic one of {", ".join(topics)}')
        return matches[0]

    def _messages(self) -> Iterator[tuple[int, Any]]:
        for part in self._parts:
            with self._opened(part) as reader:
                connections = [each for each in reader.connections
                               if each.topic == self._topic and each.msgtype in _IMAGE_TYPES]
                # To rosbags, no connections means all of them.
                for each, recorded, data in reader.messages(connections) if connections else ():
                    yield recorded, self._types.deserialize_cdr(data, each.msgtype)

    @contextmanager
    def _opened(self, part: Path) -> Iterator[Any]:
        try:
            with self._reader(part) as reader:
                yield reader
        except Exception as error:  # Each storage and compression library raises its own kinds.
            raise ValueError(f'cannot read the bag {part}: {error}') from None
