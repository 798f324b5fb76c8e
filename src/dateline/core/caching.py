"""Tables that are slow to make and never change, kept in the user's cache."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

import platformdirs

from dateline.core.checkpoint import PartOf, State
from dateline.core.checkpoint_folder import CheckpointFolder, DamagedError

_PART = "tables"


def cached(name: str, make: Callable[[], State]) -> State:
    """What `make` gives, with its large arrays mapped. It is made again if it is damaged, or cannot be kept."""
    folder, make = CheckpointFolder(platformdirs.user_cache_path("dateline") / name, maps=True), cache(make)

    def kept() -> State | None:
        with suppress(DamagedError):
            if manifest := folder.manifest():
                return folder.read(manifest, _PART)
        return None

    if tables := kept():
        return tables
    with suppress(OSError), folder.locked():
        if not kept():
            folder.save({_PART: PartOf(make, lambda _: None, 1)}, {}, {})
    return kept() or make()
