"""Backup, restore and export. All three are safe while a site runs."""

import json
import shutil
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import sqlalchemy as sa
from pydantic_core import to_json

from dateline.errors import InputError
from dateline.progress import Progress, silent
from dateline.store import tables
from dateline.store.database import Database
from dateline.store.events import KINDS, BoxUsed, WasRead
from dateline.store.log import Head
from dateline.store.site_store import Store

_KEPT = (tables.head, tables.editorial, tables.traffic, tables.counts, tables.outcomes)
_AT_ONCE = 5_000
_SQLITE_MARK = b"SQLite format 3\0"


def backup(store: Store, file: Path, progress: Progress = silent) -> Head:
    """Copy the store as of one moment into a new SQLite file, which restores into either kind of database."""
    if file.exists():
        raise InputError(f"{file} already exists; give a new name")
    if not file.parent.is_dir():
        raise InputError(f"there is no folder {file.parent} for the backup; create it first")
    with TemporaryDirectory(prefix=".backup-", dir=file.parent) as scratch:
        draft = Path(scratch, "backup")
        draft.touch(mode=0o600)
        with closing(Database(draft)) as copy:
            head = _copy(store.database, copy, progress)
        draft.replace(file)
    return head


def restore(store: Store, file: Path, progress: Progress = silent) -> Head:
    """Fill an empty store from a backup, whole or not at all. An older format is upgraded on the way."""
    with file.open("rb") as stream:
        if stream.read(len(_SQLITE_MARK)) != _SQLITE_MARK:
            raise InputError(f"{file} is not a backup; give a file that `dateline backup` wrote")
    if (journal := Path(f"{file}-wal")).exists() and journal.stat().st_size:
        raise InputError(f"the latest writes to {file} are in {journal.name}; restore what `dateline backup` writes")
    with TemporaryDirectory(prefix=".restore-", dir=store.folder) as scratch:
        shutil.copyfile(file, draft := Path(scratch, file.name))
        with closing(Database(draft, create=False)) as copy:
            return _copy(copy, store.database, progress)


def _copy(source: Database, target: Database, progress: Progress) -> Head:
    with source.reading(at_one_moment=True) as reading, target.writing() as writing:
        before = Head(*writing.execute(sa.select(tables.head).with_for_update()).one())
        if before.editorial or before.traffic:
            raise InputError(f"the database {target.name} is not empty; restore into a new folder or database")
        head = Head(*reading.execute(sa.select(tables.head)).one())
        done, size = 0, head.editorial + head.traffic
        for table in _KEPT:
            writing.execute(sa.delete(table))
            rows = reading.execute(sa.select(table).execution_options(yield_per=_AT_ONCE)).mappings()
            for part in rows.partitions():
                done += len(part)
                progress("Copying the log", min(done, size), size)
                writing.execute(sa.insert(table), [dict(row) for row in part])
        # The copy's log will go its own way, so the original's snapshots must not pass for its own.
        writing.execute(sa.update(tables.head).values(identity=uuid4().hex))
    return head


def export(store: Store, articles: Iterable[object], folder: Path) -> None:
    """Write JSON Lines of `articles`, the reads that teach, and under `_log` all else that the log holds."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; give a new folder")
    (folder / "_log").mkdir(parents=True)
    folder.chmod(0o700)
    with (folder / "articles.jsonl").open("wb") as file:
        file.writelines(to_json(article) + b"\n" for article in articles)
    with (folder / "_log" / "editorial.jsonl").open("wb") as file:
        for entry in store.log.all_editorial():
            facts = {"time": entry.time, "kind": entry.kind, "author": entry.author}
            file.write(to_json(facts | json.loads(entry.body)) + b"\n")
    with (
        (folder / "reads.jsonl").open("wb") as reads,
        (folder / "_log" / "surplus.jsonl").open("wb") as surplus,
        (folder / "_log" / "boxes.jsonl").open("wb") as boxes,
    ):
        for entry in store.log.all_traffic(until=store.log.head().traffic):
            if entry.kind == KINDS[WasRead]:
                event = entry.event
                (surplus if event.surplus else reads).write(to_json(event.read) + b"\n")
            elif entry.kind == KINDS[BoxUsed]:
                boxes.write(to_json(entry.event) + b"\n")
