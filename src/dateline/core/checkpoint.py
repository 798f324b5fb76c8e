"""What a part of the engine must offer so that it can be saved, and loaded again by a later release."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

_Sequence = TypeVar("_Sequence", bytes, NDArray[Any])

State = Mapping[str, Any]
"""By name: NumPy arrays of numbers, values that JSON can hold (infinity too), and lists and dicts of all those.

A dict's keys are strings, and a tuple comes back as a list. A loaded array is writable, and belongs to the part.
"""

VISITS = "visits"
"""The only part that knows sessions and readers by their ids."""
RANKER = "ranker"
"""A part that needs no other, and holds no id or word. It is of use whatever has become of the log."""


class Part(Protocol):
    """State that is saved in a file of its own. One that no longer fits is rebuilt alone, and the others are kept."""

    @property
    def version(self) -> int | str:
        """Raise it when the layout or the meaning of the state changes. A part of another version is not loaded."""

    @property
    def settings(self) -> tuple[str, ...]:
        """The fields of `Settings` that shaped the state, such as "seed", "live.dimensions" or all of "places"."""

    @property
    def needs(self) -> tuple[str, ...]:
        """The parts whose numbers it uses: "catalogue" for rows, "corpus" for terms. It is loaded only after them."""

    def state(self) -> State:
        """All that `load` needs. Arrays need not be copies, since they are written before anything changes."""

    def load(self, state: State) -> None:
        """Take on a saved state. The part is newly made, and has been given no article or read."""


class PartOf(NamedTuple):
    """A `Part` that is made of another object's methods."""

    state: Callable[[], State]
    load: Callable[[State], None]
    version: int | str
    settings: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()


def joined(arrays: Iterable[NDArray[Any]], dtype: DTypeLike) -> NDArray[Any]:
    """Arrays end to end, of which there may be none."""
    return np.concatenate([np.zeros(0, dtype), *arrays], dtype=dtype)


def ends_of(pieces: Iterable[Sequence[Any] | NDArray[Any]]) -> NDArray[np.int64]:
    """Where each piece ends when they are joined."""
    return np.cumsum([len(piece) for piece in pieces], dtype=np.int64)


def parted(whole: _Sequence, ends: NDArray[np.int64]) -> list[_Sequence]:
    """The pieces again.

    >>> parted(b"abc", ends_of([b"a", b"", b"bc"]))
    [b'a', b'', b'bc']
    """
    return [whole[start:end] for start, end in pairwise([0, *ends.tolist()])]
