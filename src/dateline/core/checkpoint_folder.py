"""A checkpoint on disk: a safetensors file for each part, named by its checksum, and a manifest of them.

One rename of the manifest makes a checkpoint appear, so a failure at any moment leaves the one before.
"""

import hashlib
import json
import mmap
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import locket
import numpy as np
import safetensors.numpy

from dateline.core.checkpoint import VISITS, Part, State

MANIFEST = "checkpoint.json"
FORMAT = 1

_FILE = re.compile(r"[a-z]+-([0-9a-f]{16})\.safetensors")
_DRAFT, _LOCK = "checkpoint.draft", "checkpoint.lock"
_WORTH_MAPPING = 2**20
_ARRAY = "\ud800array"
"""Marks where an array stood among the JSON values. No id or word is half of a surrogate pair."""


class DamagedError(Exception):
    """A part's file is missing, or is not as it was written."""


@dataclass(frozen=True, slots=True)
class Manifest:
    """`parts` has each part's "version" and "file", and `facts` whatever else the writer had to say."""

    parts: dict[str, dict[str, Any]]
    settings: dict[str, Any]
    facts: dict[str, Any]
    format: int = FORMAT

    @classmethod
    def parsed(cls, text: str | bytes) -> Self | None:
        """None if it is damaged, or of another format."""
        with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
            manifest = cls(**json.loads(text))
            is_whole = isinstance(manifest.settings, dict) and isinstance(manifest.facts, dict)
            if is_whole and manifest.format == FORMAT and all(map(_FILE.fullmatch, manifest.files)):
                return manifest
        return None

    @property
    def files(self) -> set[str]:
        return {part["file"] for part in self.parts.values()}

    def only(self, names: Collection[str]) -> Self:
        """With no parts but these."""
        return replace(self, parts={name: part for name, part in self.parts.items() if name in names})

    def fitting(self, parts: Mapping[str, Part], settings: Mapping[str, Any]) -> list[str]:
        """The names of the parts that can be loaded into `parts`, which were made with `settings`, in order."""
        changed, names = set(_differences(self.settings, settings)), list[str]()
        for name, part in parts.items():
            is_same = self.parts.get(name, {}).get("version") == part.version and changed.isdisjoint(part.settings)
            if is_same and set(part.needs) <= set(names):
                names.append(name)
        return names


class CheckpointFolder:
    """Any process may read it at any time. One that changes it holds `locked`.

    With `maps`, large arrays stay in their files, and take memory only where they are used.
    """

    def __init__(self, path: Path, *, maps: bool = False) -> None:
        self.path, self._maps = path, maps and os.name == "posix"  # elsewhere a file in use cannot be deleted

    def locked(self, *, waits: bool = True) -> AbstractContextManager[object]:
        """Unless it `waits`, entering it raises `locket.LockError` while another holds it."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock: AbstractContextManager[object] = locket.lock_file(self.path / _LOCK, timeout=None if waits else 0)
        return lock

    def manifest(self) -> Manifest | None:
        """None if there is no checkpoint, or none that can be read."""
        try:
            return Manifest.parsed((self.path / MANIFEST).read_bytes())
        except OSError:
            return None

    def content(self, file: str) -> bytes:
        """A part's file, checked."""
        try:
            content = (self.path / file).read_bytes()
        except OSError as error:
            raise DamagedError(f"{file} cannot be read ({error.strerror})") from None
        return _checked(file, content)

    def read(self, manifest: Manifest, name: str) -> State:
        """A part's state. A change to an array does not reach the file."""
        file = manifest.parts[name]["file"]
        # Nothing of an erased reader may linger in a deleted file that is still open.
        mapped = self._mapped(file) if self._maps and name != VISITS else None
        arrays = mapped or safetensors.numpy.load(self.content(file))
        values = arrays.pop("values").tobytes()
        state: State = json.loads(values, object_hook=lambda each: arrays[each[_ARRAY]] if _ARRAY in each else each)
        return state

    def _mapped(self, file: str) -> dict[str, Any] | None:
        """None if the file is small, or cannot be mapped."""
        with suppress(OSError), (self.path / file).open("rb") as stream:
            if os.fstat(stream.fileno()).st_size >= _WORTH_MAPPING:
                _check(file, hashlib.file_digest(stream, "sha256").hexdigest())
                return _arrays_in(stream.fileno())
        return None

    def write(self, name: str, part: Part) -> dict[str, Any]:
        """Write a part's file, and return its entry for a manifest."""
        arrays: dict[str, Any] = {}

        def set_aside(value: object) -> object:
            if isinstance(value, np.generic):
                return value.item()
            if not isinstance(value, np.ndarray):
                raise TypeError(f"the state of {name} holds a {type(value).__name__}")
            # safetensors scrambles an array that is not contiguous.
            arrays[key := str(len(arrays))] = np.require(value, requirements="C")
            return {_ARRAY: key}

        values = json.dumps(part.state(), default=set_aside, separators=(",", ":")).encode()
        content = safetensors.numpy.save(arrays | {"values": np.frombuffer(values, np.uint8)})
        self._place(file := f"{name}-{hashlib.sha256(content).hexdigest()[:16]}.safetensors", content)
        return {"version": part.version, "file": file}

    def receive(self, file: str, content: bytes) -> None:
        """Write a part's file that was made elsewhere."""
        self._place(file, _checked(file, content))

    def save(self, parts: Mapping[str, Part], settings: dict[str, Any], facts: dict[str, Any]) -> None:
        """Write a whole checkpoint, in place of the last."""
        try:
            self.commit(Manifest({name: self.write(name, part) for name, part in parts.items()}, settings, facts))
        finally:
            self.tidy()

    def commit(self, manifest: Manifest) -> None:
        """Make this the folder's checkpoint, once its files are there."""
        self._place(MANIFEST, json.dumps(asdict(manifest), indent=1).encode())
        self.tidy()

    def strays(self) -> list[Path]:
        """The files of earlier checkpoints, and of ones that were never finished."""
        kept = manifest.files if (manifest := self.manifest()) else ()
        files = self.path.iterdir() if self.path.is_dir() else ()
        return [file for file in files if file.name not in kept and (_FILE.fullmatch(file.name) or file.name == _DRAFT)]

    def tidy(self) -> None:
        for file in self.strays():
            file.unlink(missing_ok=True)

    def _place(self, name: str, content: bytes) -> None:
        with open(self.path / _DRAFT, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        (self.path / _DRAFT).replace(self.path / name)


def _checked(file: str, content: bytes) -> bytes:
    _check(file, hashlib.sha256(content).hexdigest())
    return content


def _check(file: str, checksum: str) -> None:
    if not (named := _FILE.fullmatch(file)) or not checksum.startswith(named[1]):
        raise DamagedError(f"{file} does not match its checksum")


def _arrays_in(file: int) -> dict[str, Any]:
    """The library would copy them. The format is the length of a header, that header, and the arrays' bytes.

    Each large array has a mapping of its own, so that one which is replaced takes its pages with it.
    """
    start, arrays = 8 + int.from_bytes(os.pread(file, 8, 0), "little"), {}
    for name, entry in json.loads(os.pread(file, start - 8, 8)).items():
        kind, (first, last) = entry["dtype"], (start + offset for offset in entry["data_offsets"])
        dtype = "?" if kind == "BOOL" else f"<{kind[0].lower()}{int(kind[1:]) // 8}"
        before = first % mmap.ALLOCATIONGRANULARITY if last > first else first
        content = mmap.mmap(file, last - first + before, access=mmap.ACCESS_COPY, offset=first - before)
        array = np.ndarray(entry["shape"], dtype, content, before)
        arrays[name] = array if array.nbytes >= _WORTH_MAPPING else array.copy()
    return arrays


def _differences(saved: Mapping[str, Any], present: Mapping[str, Any], within: str = "") -> Iterator[str]:
    """The dotted names of the settings that differ, and of their groups. One that only either has does not count."""
    for name in saved.keys() & present.keys():
        if isinstance(saved[name], dict) and isinstance(present[name], dict):
            if inner := list(_differences(saved[name], present[name], f"{within}{name}.")):
                yield from (within + name, *inner)
        elif saved[name] != present[name]:
            yield within + name
