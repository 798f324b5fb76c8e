"""How a process that goes on running takes memory, and hands it back."""

import ctypes
import gc
from contextlib import suppress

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


def settle() -> None:
    """Collect the garbage, and spare later collections a walk through what is now alive."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
    with suppress(OSError, AttributeError, TypeError):  # only glibc has this, and only it holds on to what was freed
        ctypes.CDLL(None).malloc_trim(0)
