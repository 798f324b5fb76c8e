"""A large dict of strings that was loaded from a checkpoint, in a quarter of the memory."""

from array import array
from bisect import bisect_left
from collections.abc import ItemsView, Iterator, MutableMapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np

_Value = TypeVar("_Value")


class PackedMap(MutableMapping[str, _Value]):
    """The keys that it is made with stay end to end in one string, and are found by their hashes. None can be removed.

    >>> names = PackedMap(["a", "bc"], range(2))
    >>> names.update(a=5, d=6)
    >>> dict(names.items()), list(reversed(names)), len(names), names["bc"], "b" in names
    ({'a': 5, 'bc': 1, 'd': 6}, ['d', 'bc', 'a'], 3, 1, False)
    """

    def __init__(self, keys: Sequence[str], values: Sequence[_Value]) -> None:
        hashes = np.fromiter(map(hash, keys), np.int64, len(keys))
        order = hashes.argsort()
        self._hashes, self._order = array("q", hashes[order].tobytes()), array("I", order.astype(np.uint32).tobytes())
        self._keys, self._bounds = "".join(keys), array("I", accumulate(map(len, keys), initial=0))
        self._values, self._size = values, len(keys)
        self._later: dict[str, _Value] = {}

    def _number(self, key: str) -> int | None:
        hashes, bounds, wanted = self._hashes, self._bounds, hash(key)
        at = bisect_left(hashes, wanted)
        while at < len(hashes) and hashes[at] == wanted:
            if self._keys[bounds[number := self._order[at]] : bounds[number + 1]] == key:
                return number
            at += 1
        return None

    def get(self, key: str, default: Any = None) -> Any:
        """Without the cost of an exception."""
        if key in self._later:
            return self._later[key]
        return default if (number := self._number(key)) is None else self._values[number]

    def __contains__(self, key: Any) -> bool:
        return key in self._later or self._number(key) is not None

    def __getitem__(self, key: str) -> _Value:
        if key in self._later or (number := self._number(key)) is None:
            return self._later[key]
        return self._values[number]

    def __setitem__(self, key: str, value: _Value) -> None:
        self._size += key not in self
        self._later[key] = value

    def __delitem__(self, key: str) -> None:
        raise TypeError("a key cannot be removed")

    def __iter__(self) -> Iterator[str]:
        yield from (self._keys[start:end] for start, end in pairwise(self._bounds))
        yield from (key for key in self._later if self._number(key) is None)

    def __reversed__(self) -> Iterator[str]:
        yield from (key for key in reversed(self._later) if self._number(key) is None)
        yield from (self._keys[start:end] for end, start in pairwise(reversed(self._bounds)))

    def items(self) -> ItemsView[str, _Value]:
        """Of a copy, which is quicker than finding each key."""
        return (dict(zip(self, self._values, strict=False)) | self._later).items()

    def __len__(self) -> int:
        return self._size
