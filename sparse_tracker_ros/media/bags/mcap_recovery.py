"""Recover the messages of an MCAP file that has no usable index, by reading it from the start.

The format is specified at https://mcap.dev/spec.
"""

from __future__ import annotations

from collections.abc import Iterator
from io import BytesIO
from itertools import chain
import struct
import zlib

from sparse_tracker_ros.media.bags.cut_files import CutFile, decompressed
from sparse_tracker_ros.media.bags.message import MAX_MESSAGE_BYTES, Stored

MAGIC = b'\x89MCAP0\r\n'

_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = range(2, 7)
_RECORD = struct.Struct('<BQ')  # Opcode, length
_CHUNK_START = struct.Struct('<16xQII')  # Size and CRC of the content, length of the next string
_MESSAGE_START = struct.Struct('<H4xQ8x')  # Channel, time of recording


def recover_mcap(file: CutFile) -> Iterator[Stored]:
    """Yield every message that is whole, even those in a chunk that is not."""
    types: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    # The summary at the end, if it is there, repeats the channels of a chunk that is lost.
    summary = (record for record in _records(file, len(MAGIC)) if record[0] != _MESSAGE)
    for opcode, body in chain(summary, _records(file, len(MAGIC), may_nest=True)):
        try:
            if opcode == _SCHEMA:
                types[struct.unpack_from('<H', body)[0]] = _string(body, 2)
            elif opcode == _CHANNEL:
                channel, schema = struct.unpack_from('<HH', body)
                channels[channel] = _string(body, 4), types.get(schema, '')
            else:
                channel, recorded = _MESSAGE_START.unpack_from(body)
                yield Stored(*channels[channel], recorded, body[_MESSAGE_START.size:])
        except (struct.error, KeyError):
            continue


def _records(file: CutFile, at: int, may_nest: bool = False) -> Iterator[tuple[int, bytes]]:
    while len(start := file.read(at, _RECORD.size)) == _RECORD.size:
        opcode, length = _RECORD.unpack(start)
        at += _RECORD.size
        if opcode in (0, _FOOTER):
            return
        if opcode == _CHUNK and may_nest:
            yield from _records(CutFile(_chunk_content(file, at, length)), 0)
        elif opcode in (_SCHEMA, _CHANNEL, _MESSAGE) and length <= MAX_MESSAGE_BYTES:
            body = file.read(at, length)
            if len(body) == length:
                yield opcode, body
        at += length


def _chunk_content(file: CutFile, at: int, length: int) -> BytesIO:
    start = file.read(at, _CHUNK_START.size)
    if len(start) < _CHUNK_START.size:
        return BytesIO()
    size, crc, name_length = _CHUNK_START.unpack(start)
    compression = file.read(at + len(start), min(name_length, 16)).decode(errors='replace')
    skipped = len(start) + name_length + 8
    content = BytesIO()
    for piece in decompressed(file.pieces(at + skipped, length - skipped), compression):
        content.write(piece)
        if content.tell() > MAX_MESSAGE_BYTES:
            break
    if content.tell() == size:
        if crc and zlib.crc32(content.getbuffer()) != crc:
            return BytesIO()
        content.write(b'\xff')  # The zeros at the end of a whole chunk are data.
    return content


def _string(body: bytes, at: int) -> str:
    (length,) = struct.unpack_from('<I', body, at)
    return body[at + 4:at + 4 + length].decode(errors='replace')
