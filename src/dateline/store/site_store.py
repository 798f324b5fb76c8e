"""A site's data folder and database."""

from pathlib import Path
from types import TracebackType
from typing import Self

from dateline.errors import InputError
from dateline.store.database import Database
from dateline.store.log import Log
from dateline.store.notes import Notes

FILE = "dateline.sqlite"


class Store:
    """SQLite in `folder`, or the PostgreSQL database at `url`. Threads may share one.

    Without `create`, a folder or a database that holds no store is an error, so that a typo is not an empty site.
    """

    def __init__(self, folder: Path, url: str | None = None, *, create: bool = True) -> None:
        if not (create or url or (folder / FILE).exists()):
            raise InputError(f"{folder} holds no site; check --data, or start one with `dateline serve`")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not url:
            (folder / FILE).touch(mode=0o600)
        self.folder = folder
        self.database = Database(url or folder / FILE, create=create)
        self.log, self.notes = Log(self.database), Notes(self.database)

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()
