"""Handing back what start-up used, and a process that goes on running does not need."""

import ctypes
import gc
import mmap
import re
from contextlib import suppress
from pathlib import Path

_UNCHANGED = re.compile(
    rb"^(\w+)-(\w+) r-\S+ \S+ \S+ \d+ +/.*\n(?:[A-Z].*\n)*?Anonymous: +0 kB\n(?:[A-Z].*\n)*?Swap: +0 kB", re.MULTILINE
)
"""Mapped files that cannot be written, and whose pages are all as they are on disk."""
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
"""The options of glibc's `mallopt`."""
_YOUNG_OBJECTS = 10_000
"""More than a batch of requests holds at once, and few enough to search for cycles in a millisecond."""


def economise() -> None:
    """Keep large arrays out of the heap, where unused rows would take memory and a freed array leave a hole."""
    gc.set_threshold(_YOUNG_OBJECTS)
    with suppress(OSError, AttributeError, TypeError):
        for option, value in ((_MMAP_THRESHOLD, 2**21), (_TRIM_THRESHOLD, 2**23), (_ARENA_MAX, 1)):
            ctypes.CDLL(None).mallopt(option, value)


def let_go_of_files() -> None:
    """Drop the pages that have been read from libraries, which are mostly the compiler's. Any that is needed again
    comes back from the system's cache. No other thread may be mapping or unmapping a file."""
    with suppress(OSError):  # only Linux has this
        for found in _UNCHANGED.finditer(Path("/proc/self/smaps").read_bytes()):
            start, end = int(found[1], 16), int(found[2], 16)
            ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)


def settle() -> None:
    """Collect the garbage, and spare later collections a walk through what is now alive."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
    with suppress(OSError, AttributeError, TypeError):  # only glibc has this, and only it holds on to what was freed
        ctypes.CDLL(None).malloc_trim(0)
