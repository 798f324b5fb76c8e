"""Sharing bzip2 streams among workers."""

import bz2
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from threading import current_thread, main_thread

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dateline.core.workers import HERE, Workers
from dateline.sources.wikipedia import dump

CONTENT = bytes(random.Random(0).choices(b"abcdefgh ", k=450_000))
PACKED = bz2.compress(CONTENT, compresslevel=1)
STREAMS = [bz2.compress(CONTENT[at : at + 10_000]) for at in range(0, len(CONTENT), 10_000)]


def unpack(packed, size=50_000, workers=2):
    with ThreadPoolExecutor(workers) as pool:
        chunks = (packed[start : start + size] for start in range(0, len(packed), size))
        return list(dump._map_bzip2(bytes, chunks, Workers(pool.submit, workers)))


@pytest.mark.parametrize("workers", [1, 3])
def test_workers_unpack_all_but_the_last_of_many_streams(monkeypatch, workers):
    here, unpacked = [], dump._unpacked

    def noted(chunks):
        for content in unpacked(chunks):
            here.extend([content] if current_thread() is main_thread() else [])
            yield content

    monkeypatch.setattr(dump, "_unpacked", noted)
    assert b"".join(unpack(b"".join(STREAMS), workers=workers)) == CONTENT
    assert here == [CONTENT[-10_000:]]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.binary(), min_size=1, max_size=4), st.integers(1, 40))
def test_any_streams_are_unpacked_however_they_arrive(contents, size):
    assert b"".join(unpack(b"".join(map(bz2.compress, contents)), size)) == b"".join(contents)


@pytest.mark.parametrize("limit", ["_LONGEST_PACKED", "_LONGEST_UNPACKED"])
def test_a_long_stream_comes_in_stretches(monkeypatch, limit):
    monkeypatch.setattr(dump, limit, 60_000)
    monkeypatch.setattr(dump, "_STRETCH", 20_000)
    stretches = unpack(STREAMS[0] + PACKED + STREAMS[1])
    assert b"".join(stretches) == CONTENT[:10_000] + CONTENT + CONTENT[10_000:20_000]
    assert max(map(len, stretches)) == 20_000


@pytest.mark.parametrize("length", [3, 10, 60_000, -11, -10, -5, -2])
def test_a_stream_cut_anywhere_is_refused(length):
    with pytest.raises((EOFError, OSError)):
        unpack(PACKED[:length])


@pytest.mark.parametrize("where", [0, 5, 11, 60_000, -8, -2])
@pytest.mark.parametrize("around", [b"", STREAMS[0]], ids=["alone", "between others"])
def test_a_wrong_byte_is_refused(where, around):
    damaged = bytearray(PACKED)
    damaged[where] ^= 0xFF
    with pytest.raises((EOFError, OSError)):
        unpack(around + damaged + around)


def test_a_file_with_no_streams_is_not_held_whole():
    sent = count()
    with pytest.raises(OSError, match="Invalid data"):
        list(dump._map_bzip2(bytes, (b"B" * 2**20 for _ in islice(sent, 100)), HERE))
    assert next(sent) < 10
