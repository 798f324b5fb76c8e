"""`Engine.save` and `Engine.load`."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar

from dateline.core.checkpoint import Part
from dateline.core.checkpoint_folder import MANIFEST, CheckpointFolder, Manifest
from dateline.core.checkpoint_loading import ReplacedError, load
from dateline.errors import InputError
from dateline.recommend.engine_parts import FROM_READS, Parts
from dateline.settings import Settings, from_json

_log = logging.getLogger("dateline")


class _HasParts(Protocol):
    parts: Parts


_Engine = TypeVar("_Engine", bound=_HasParts)


def save_engine(parts: Parts, path: Path) -> None:
    """Other files in the folder are left alone."""
    folder, facts = CheckpointFolder(path), {"concepts": parts.concepts and str(parts.concepts.resolve())}
    try:
        with folder.locked():
            if (path / MANIFEST).exists() and not folder.manifest():
                raise InputError(
                    f"{path / MANIFEST} is not of this release's making; delete it, or name another folder"
                )
            folder.save(parts.by_name(), parts.settings(), facts)
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}); name another folder") from None


def load_engine(
    make: Callable[[Path | None, Settings], _Engine], path: Path, concepts: Path | None, settings: Settings | None
) -> _Engine:
    """With no `concepts` or `settings`, those that it was saved with."""
    folder = CheckpointFolder(path)
    while manifest := folder.manifest():
        with suppress(ReplacedError):
            base = concepts or (Path(saved) if (saved := manifest.facts.get("concepts")) else None)
            return _loaded(make, folder, manifest, base, settings or from_json(manifest.settings))
    if (path / MANIFEST).exists():
        raise InputError(f"{path / MANIFEST} is damaged, or is from a later release; use another copy, or upgrade")
    raise InputError(f"{path} has no {MANIFEST}; give a folder that Engine.save wrote")


def _loaded(
    make: Callable[[Path | None, Settings], _Engine],
    folder: CheckpointFolder,
    manifest: Manifest,
    concepts: Path | None,
    settings: Settings,
) -> _Engine:
    def made() -> tuple[_Engine, dict[str, Part], dict[str, Any]]:
        engine = make(concepts, settings)
        return engine, engine.parts.by_name(), engine.parts.settings()

    engine, names, damage = load(folder, manifest, made)
    if damage:
        raise InputError(f"{folder.path} is damaged ({damage[0]}); save the engine again, or use another copy")
    if "catalogue" not in names:
        raise InputError(f"{folder.path} holds articles in a form that this release cannot read; publish them again")
    engine.parts.restore(names)
    if lost := sorted({*FROM_READS, "maps", "topics"}.difference(names)):
        what = "were saved by another release or with other settings, and must be learned again"
        _log.warning("These parts of %s %s: %s", folder.path, what, ", ".join(lost))
    return engine
