"""bzip2, unpacked a block at a time.

Unpacking is a third of a build's work, so on one core it would keep all but two of the others idle. A bzip2 block
stands alone, but may begin at any bit. It is found by its 48-bit mark, and wrapped as a stream of its own.
"""

import bz2
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dateline.workers import Workers

_BLOCK, _END = 0x314159265359, 0x177245385090
_LARGEST_BLOCK = 4 * 2**20
"""Packed bytes. The format's largest is under 1 MiB."""


class _Piece(NamedTuple):
    """The bits from one mark to the next."""

    bits: int
    length: int

    def field(self, start: int, length: int) -> int:
        return self.bits << start + length >> self.length & (1 << length) - 1

    def then(self, other: "_Piece") -> "_Piece":
        return _Piece(self.bits << other.length | other.bits, self.length + other.length)


def unpack_bzip2(chunks: Iterable[bytes], workers: Workers) -> Iterator[bytes]:
    """The content of one bzip2 stream or several. Damage raises `OSError`, and a missing end `EOFError`."""
    checksum, ended, results = 0, False, workers.map(_with_content, _pieces(chunks))
    for piece, content in results:
        if ended := piece.field(0, 48) == _END:
            if piece.length < 80 or piece.field(48, 32) != checksum:
                raise OSError("a bzip2 checksum is wrong")
            checksum = 0
            continue
        # Packed data can spell a mark by chance, which cuts its block in two.
        if content is None and (rest := next(results, None)):
            content = _unpack(piece.then(rest[0]))
        if content is None:
            raise OSError("a bzip2 block cannot be unpacked")
        checksum = (checksum << 1 & 0xFFFFFFFF | checksum >> 31) ^ piece.field(48, 32)
        yield content
    if not ended:
        raise EOFError("the bzip2 stream has no end")


def _with_content(piece: _Piece) -> tuple[_Piece, bytes | None]:
    return piece, _unpack(piece)


def _unpack(block: _Piece) -> bytes | None:
    """A stream of one block has that block's checksum."""
    stream = block.then(_Piece(_END << 32 | block.field(48, 32), 80))
    stream = stream.then(_Piece(0, -stream.length % 8))
    unpacker = bz2.BZ2Decompressor()
    try:
        content = unpacker.decompress(b"BZh9" + stream.bits.to_bytes(stream.length // 8))
    except OSError:
        return None
    return content if unpacker.eof and not unpacker.unused_data else None


def _pieces(chunks: Iterable[bytes]) -> Iterator[_Piece]:
    held, start = b"", None
    for chunk in chunks:
        searched, held = max(8 * len(held) - 47, 0), held + chunk
        for mark in _marks(held, searched):
            if start is not None:
                yield _cut(held, start, mark)
            start = mark
        if start is not None:
            held, start = held[start // 8 :], start % 8
        if len(held) > _LARGEST_BLOCK:
            raise OSError("a bzip2 block is too long")
    if start is not None:
        yield _cut(held, start, 8 * len(held))


def _marks(data: bytes, first: int) -> list[int]:
    """The bits, from `first` on, at which a whole mark begins. At any shift, five of its bytes are whole."""
    found = []
    for mark in (_BLOCK, _END):
        for shift in range(8):
            middle, at = (mark << 8 - shift).to_bytes(7)[1:6], first // 8
            while (at := data.find(middle, at + 1)) > 0:
                bit = 8 * (at - 1) + shift
                if first <= bit <= 8 * len(data) - 48 and _cut(data, bit, bit + 48).bits == mark:
                    found.append(bit)
    return sorted(found)


def _cut(data: bytes, start: int, end: int) -> _Piece:
    covering = int.from_bytes(data[start // 8 : (end + 7) // 8])
    return _Piece(covering >> -end % 8 & (1 << end - start) - 1, end - start)
