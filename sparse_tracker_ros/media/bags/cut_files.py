"""Read and decompress as much of a file as was written before a power loss."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
import sys
from typing import Any, BinaryIO

import lz4.frame

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD_MAGIC = b'\x28\xb5\x2f\xfd'

_DECOMPRESSORS: dict[str, Any] = {'zstd': zstd.ZstdDecompressor,
                                  'lz4': lz4.frame.LZ4FrameDecompressor}
_PIECE = 2**16
_SECTOR = 512


class CutFile:
    """A file without the zeros that a file system leaves at its end for data it never wrote."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = end = file.seek(0, 2)
        while end:
            start = max(0, end - _PIECE)
            end = start + len(self.read(start, end - start).rstrip(b'\0'))
            if end > start:
                break
        if self.size - end >= _SECTOR:
            self.size = end

    def read(self, start: int, count: int) -> bytes:
        """Return up to `count` bytes."""
        self._file.seek(min(start, self.size))
        return self._file.read(max(0, min(count, self.size - start)))

    def pieces(self, start: int, count: int) -> Iterator[bytes]:
        """Yield the same in small pieces."""
        end = min(start + count, self.size)
        return (self.read(at, min(_PIECE, end - at)) for at in range(start, end, _PIECE))


def decompressed(pieces: Iterable[bytes], compression: str) -> Iterator[bytes]:
    """Yield the decompressed data in small pieces, up to where it is cut or damaged."""
    if not compression:
        yield from pieces
        return
    if compression not in _DECOMPRESSORS:
        return
    decompressor = _DECOMPRESSORS[compression]()
    try:
        for data in pieces:
            while True:
                output = decompressor.decompress(data, _PIECE)
                yield output
                data = b''
                if decompressor.eof:
                    data, decompressor = decompressor.unused_data, _DECOMPRESSORS[compression]()
                    if not data:
                        break
                elif not output:
                    break
    except (zstd.ZstdError, RuntimeError):  # The second is what lz4 raises.
        return
