"""Array types, and the few routines on arrays that every model shares."""

import re
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Scores = NDArray[np.floating[Any]]
Rows = NDArray[np.int32]
Longs = NDArray[np.int64]
Flags = NDArray[np.bool_]

int64 = cast(Callable[[Any], int], np.int64)
"""Inside a kernel. Numba compiles a callee anew for a narrower integer, and for each constant."""

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Scalar = TypeVar("_Scalar", bound=np.generic)
_IMPORT = re.compile(r"^from dateline\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(function: _Function, inline: str = "never") -> _Function:
    """Compile with Numba: cached on disk, free of the GIL, and allowed to reorder sums so that loops vectorise.

    NaN and infinity keep their meaning. Numba's cache would watch only the kernel's own file, so its version gets a
    stamp of every file that may be compiled into this kernel. That is checked before any stale class is unpickled.
    """
    from numba import njit

    reorder = {"reassoc", "contract", "arcp", "nsz", "afn"}
    options = {"fastmath": reorder, "error_model": "numpy", "no_cfunc_wrapper": True, "inline": inline}
    compiled = njit(cache=True, nogil=True, **options)(function)
    if hasattr(compiled, "py_func"):  # unless NUMBA_DISABLE_JIT is set
        compiled._cache._cache_file._version += _stamp(Path(function.__code__.co_filename))
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """A `kernel` that does little but call others. Numba would optimise all of those once more for it."""
    return kernel(function, "always")


@cache
def _stamp(path: Path) -> str:
    """A digest of a file and of the files with kernels that it imports, at any depth."""
    source, package = path.read_text("utf-8"), Path(__file__).parents[1]
    digest = sha256(source.encode())
    for module, names in _IMPORT.findall(source):
        folder = package.joinpath(*module.split("."))
        for other in (folder.with_suffix(".py"), *(folder / f"{name}.py" for name in re.findall(r"\w+", names))):
            digest.update(_stamp(other).encode() if _has_kernels(other) else b"")
    return digest.hexdigest()


@cache
def _has_kernels(path: Path) -> bool:
    return path.is_file() and re.search(rb"\n@kernel|\n@inlined|from numba", path.read_bytes()) is not None


def grown(array: NDArray[_Scalar], length: int, fill: float = 0) -> NDArray[_Scalar]:
    """`array` if it has `length` rows, or else a copy with room to spare, whose new rows hold `fill`."""
    if length <= len(array):
        return array
    larger = np.full((max(length, len(array) * 5 // 4 + 16), *array.shape[1:]), fill, array.dtype)
    larger[: len(array)] = array
    return larger
