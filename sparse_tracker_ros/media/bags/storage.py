"""One of a bag's MCAP or SQLite files: through `rosbags` if it is whole, or else recovered."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
import logging
from pathlib import Path
import shutil
import sqlite3
from tempfile import TemporaryDirectory

from rosbags.rosbag2 import Reader

from sparse_tracker_ros.media.bags import mcap_recovery, sqlite_recovery
from sparse_tracker_ros.media.bags.cut_files import ZSTD_MAGIC, CutFile, decompressed
from sparse_tracker_ros.media.bags.message import MAX_MESSAGE_BYTES, Stored
from sparse_tracker_ros.media.files import writing_to

IMAGE_TYPES = ('sensor_msgs/msg/Image', 'sensor_msgs/msg/CompressedImage')

_log = logging.getLogger(__name__)


class Storage:
    """The images in one file, which is never written to.

    Attributes:
        counts: The number of images on each topic.
        seconds: The time from the first message to the last.
        is_whole: Whether the file has its index.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.counts: Counter[str] = Counter()
        self.seconds = 0.0
        self._scratch = TemporaryDirectory()
        self._file = self._unpacked()
        try:
            self._read_index()
            self.is_whole = True
        except Exception:  # Each storage and compression library raises its own kinds.
            self.is_whole = False
            self._scan()

    def messages(self, topic: str) -> Iterator[Stored]:
        """Yield the topic's images, still serialised."""
        for message in self._messages(topic):
            # A bag may compress each message. CDR starts with a zero byte.
            if message.data.startswith(ZSTD_MAGIC):
                data = bytearray()
                for piece in decompressed([message.data], 'zstd'):
                    data += piece
                    if len(data) > MAX_MESSAGE_BYTES:
                        break
                message = message._replace(data=bytes(data))
            yield message

    def _unpacked(self) -> Path:
        """Return the file uncompressed and with its log applied, under a plain name."""
        is_mcap = '.mcap' in self.path.name.lower()[-len('.mcap.zstd'):]
        plain = Path(self._scratch.name, 'bag.mcap' if is_mcap else 'bag.db3')
        log = self.path.with_name(self.path.name + '-wal')
        with self.path.open('rb') as source, writing_to(f'a temporary copy in {plain.parents[1]}'):
            if source.read(len(ZSTD_MAGIC)) == ZSTD_MAGIC:
                file = CutFile(source)
                with plain.open('wb') as copy:
                    copy.writelines(decompressed(file.pieces(0, file.size), 'zstd'))
            elif log.is_file() and log.stat().st_size:
                # The newest messages are in the log, which SQLite moves into the file it opens.
                shutil.copyfile(self.path, plain)
                shutil.copyfile(log, f'{plain}-wal')
                with suppress(sqlite3.Error), closing(sqlite3.connect(plain)) as database:
                    database.execute('PRAGMA wal_checkpoint(TRUNCATE)')
            else:
                plain.symlink_to(self.path.absolute())
        return plain

    def _read_index(self) -> None:
        with self._file.open('rb') as file:
            header = file.read(sqlite_recovery.HEADER_BYTES)
        if header.startswith(sqlite_recovery.MAGIC):
            # SQLite would pass over the pages that were written after the header.
            pages = int.from_bytes(header[28:32], 'big')
            if pages * sqlite_recovery.page_size(header) != self._file.stat().st_size:
                raise ValueError('the header is out of date')
        with Reader(self._file) as reader:
            self.seconds = reader.duration / 1e9
            for each in reader.connections:
                if each.msgtype in IMAGE_TYPES and each.msgcount:
                    self.counts[each.topic] += each.msgcount

    def _scan(self) -> None:
        self.counts, first, last = Counter(), None, 0
        for message in self._recovered():
            first, last = message.recorded if first is None else first, message.recorded
            self.counts[message.topic] += 1
        self.seconds = (last - (first or 0)) / 1e9

    def _messages(self, topic: str) -> Iterator[Stored]:
        last = -1
        if self.is_whole:
            try:
                with Reader(self._file) as reader:
                    connections = [each for each in reader.connections
                                   if each.topic == topic and each.msgtype in IMAGE_TYPES]
                    # To rosbags, no connections means all of them.
                    for each, last, data in reader.messages(connections) if connections else ():
                        yield Stored(topic, each.msgtype, last, bytes(data))
                return
            except Exception:  # The index was whole, and the data is not.
                pass
        _log.warning(f'{self.path} is cut short or damaged; reading the images that are whole')
        yield from (each for each in self._recovered()
                    if each.topic == topic and each.recorded > last)

    def _recovered(self) -> Iterator[Stored]:
        with self._file.open('rb') as source:
            file = CutFile(source)
            for magic, recover in ((mcap_recovery.MAGIC, mcap_recovery.recover_mcap),
                                   (sqlite_recovery.MAGIC, sqlite_recovery.recover_sqlite)):
                if file.read(0, len(magic)) == magic:
                    yield from (each for each in recover(file) if each.type in IMAGE_TYPES)
