"""Recover the messages of a damaged SQLite bag from its leaf pages.

SQLite finds rows through interior pages, which lie later in the file than rows that they lead to,
so it cannot reach all that a cut file holds. The format is at https://sqlite.org/fileformat2.html.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
import struct

from sparse_tracker_ros.media.bags.cut_files import CutFile
from sparse_tracker_ros.media.bags.message import MAX_MESSAGE_BYTES, Stored

MAGIC = b'SQLite format 3\0'
HEADER_BYTES = 100

_TABLE_LEAF = b'\x0d'
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_DAMAGE = (ValueError, IndexError, struct.error)

Value = int | str | bytes | None


def page_size(header: bytes) -> int:
    """Return the bytes in a page."""
    size = int.from_bytes(header[16:18], 'big')
    return 65536 if size == 1 else size


def recover_sqlite(file: CutFile) -> Iterator[Stored]:
    """Yield every message that is whole, in the order of recording."""
    pages = _Pages(file)
    topics: dict[int, tuple[str, str]] = {}
    places = {}
    for page, offset in pages.cells():
        with suppress(*_DAMAGE):
            # A table's rows are known by their shape, since the pages that name it may be gone.
            match pages.row(page, offset):
                case row, [None, int(), int() as recorded, bytes()]:
                    places[recorded, row] = page, offset
                case row, [None, str() as name, str() as kind, 'cdr', *_]:
                    topics[row] = name, kind
    for key in sorted(places):
        match pages.row(*places[key]):
            case _, [None, int() as topic, int() as recorded, bytes() as data] if topic in topics:
                yield Stored(*topics[topic], recorded, data)


class _Pages:
    """The pages of a file, numbered from 1."""

    def __init__(self, file: CutFile) -> None:
        self._file = file
        header = file.read(0, HEADER_BYTES).ljust(HEADER_BYTES, b'\0')
        self._size = max(page_size(header), 512)
        self._usable = self._size - header[20]

    def cells(self) -> Iterator[tuple[int, int]]:
        """Yield the page and the offset of each row in a table's leaf."""
        for page in range(2, self._file.size // self._size + 2):
            data = self._read(page)
            if data.startswith(_TABLE_LEAF):
                with suppress(struct.error):
                    (count,) = struct.unpack_from('>H', data, 3)
                    yield from ((page, at) for at in struct.unpack_from(f'>{count}H', data, 8))

    def row(self, page: int, offset: int) -> tuple[int, list[Value]]:
        """Return a row's id and values. One that is not whole raises one of `_DAMAGE`."""
        data = self._read(page)
        size, at = _varint(data, offset)
        row, at = _varint(data, at)
        if size > min(MAX_MESSAGE_BYTES, self._file.size):
            raise ValueError('the row is too large')
        # What does not fit in the leaf goes to a chain of pages, each naming the next.
        most, least = self._usable - 35, (self._usable - 12) * 32 // 255 - 23
        local = size if size <= most else least + (size - least) % (self._usable - 4)
        local = local if local <= most else least
        payload, following = bytearray(data[at:at + local]), data[at + local:at + local + 4]
        while len(payload) < size:
            (page,) = struct.unpack('>I', following)
            data = self._read(page) if page > 1 else b''
            if len(data) < min(self._usable, 4 + size - len(payload)):
                raise ValueError('the row is cut')
            payload += data[4:4 + size - len(payload)]
            following = data[:4]
        return row, _values(bytes(payload))

    def _read(self, page: int) -> bytes:
        return self._file.read((page - 1) * self._size, self._usable)


def _values(record: bytes) -> list[Value]:
    header_end, at = _varint(record, 0)
    start = header_end
    values: list[Value] = []
    while at < header_end:
        kind, at = _varint(record, at)
        size = _INTEGER_BYTES.get(kind, max(0, kind - 12) // 2)
        field = record[start:start + size]
        start += size
        if kind >= 12:
            values.append(field.decode(errors='replace') if kind % 2 else field)
        elif kind in _INTEGER_BYTES:
            values.append(int.from_bytes(field, 'big', signed=True))
        else:
            values.append({8: 0, 9: 1}.get(kind))
    if start != len(record):
        raise ValueError('the row is damaged')
    return values


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Return a number of up to nine bytes, and where it ends."""
    value = 0
    for end in range(at + 1, at + 9):
        value = value << 7 | data[end - 1] & 0x7f
        if data[end - 1] < 0x80:
            return value, end
    return value << 8 | data[at + 8], at + 9
