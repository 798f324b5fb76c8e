"""A fixed number of places in a table, for the keys that are in use."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)


class Slots(Generic[Key]):
    """Numbers keys from 0. When all numbers are taken, a new key gets that of the key claimed longest ago.

    `reset(slot, key, former_key)` is called whenever a slot gets a new owner.
    """

    def __init__(self, capacity: int, reset: Callable[[int, Key, Key | None], None]) -> None:
        self._capacity, self._reset = capacity, reset
        self._slots: OrderedDict[Key, int] = OrderedDict()

    def find(self, key: Key) -> int | None:
        """The key's slot, if it has one."""
        return self._slots.get(key)

    def claim(self, key: Key) -> int:
        """The key's slot, made if need be. Unlike `find`, this counts as use."""
        slot = self._slots.get(key)
        if slot is not None:
            self._slots.move_to_end(key)
            return slot
        former, slot = (
            self._slots.popitem(last=False) if len(self._slots) == self._capacity else (None, len(self._slots))
        )
        self._slots[key] = slot
        self._reset(slot, key, former)
        return slot
