"""Backup and restore. Both are safe while a site runs."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import sqlalchemy as sa

from dateline.core.progress import Progress, silent
from dateline.errors import InputError, StoreError
from dateline.store import tables
from dateline.store.database import Database
from dateline.store.erasure import erase_again
from dateline.store.events import KINDS, Forgotten, WasRead
from dateline.store.log import Head, Log, LogWentBackError
from dateline.store.site_store import FILE, MOVED, Store

_NOT_WHOLE = {
    tables.editorial,
    tables.traffic,
    tables.commits,
    tables.notes,
    tables.snapshot_parts,
    tables.traffic_index,
}
"""The lanes are copied a page at a time, and the others can be worked out again."""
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
            first, head = store.log.head(), _copy(store.database, copy, progress)
            if head.erasure != first.erasure:
                with copy.reading() as connection:
                    connection.exec_driver_sql("VACUUM")  # a page can keep a stray copy of a row that has left it
        draft.replace(file)
    return head


def restore(store: Store, file: Path, progress: Progress = silent) -> Head:
    """Fill an empty store from a backup, whole or not at all. An older format is upgraded on the way."""
    try:
        return _restore(store, file, progress)
    except BaseException:
        if store.has_just_moved:  # a server on the folder's SQLite file can go on
            (store.folder / MOVED).unlink(missing_ok=True)
        raise


def _restore(store: Store, file: Path, progress: Progress) -> Head:
    with file.open("rb") as stream:
        if stream.read(len(_SQLITE_MARK)) != _SQLITE_MARK:
            raise InputError(f"{file} is not a backup; give a file that `dateline backup` wrote")
    if (journal := Path(f"{file}-wal")).exists() and journal.stat().st_size:
        raise InputError(f"the latest writes to {file} are in {journal.name}; restore what `dateline backup` writes")
    with TemporaryDirectory(prefix=".restore-", dir=store.folder) as scratch:
        shutil.copyfile(file, draft := Path(scratch, file.name))
        with closing(Database(draft, create=False)) as copy, _latest(store, copy) as source:
            return _copy(source, store.database, progress)


@contextmanager
def _latest(store: Store, backup: Database) -> Iterator[Database]:
    """The backup, or in a move to PostgreSQL the file that it was made from, which a server may have added to since."""
    with ExitStack() as stack:
        source = backup
        if store.has_just_moved and (store.folder / FILE).exists():
            with suppress(StoreError):  # it may be damage to that file that calls for the backup
                old = stack.enter_context(closing(Database(store.folder / FILE, create=False)))
                with old.writing():  # waits for the last write that began before the move
                    source = old if Log(old).head_after(Log(backup).head().stamp) else backup
        yield source


def _copy(source: Database, target: Database, progress: Progress) -> Head:
    """The source is read in short turns, since an open reader keeps erased rows in SQLite's journal.

    An erasure or a purge that comes meanwhile is done to the copy too, which is then brought up to that moment.
    """
    log = Log(source)
    with target.writing() as writing:
        copied = Head(*writing.execute(sa.select(tables.head).with_for_update()).one())
        if copied.editorial or copied.traffic:
            raise InputError(f"the database {target.name} is not empty; restore into a new folder or database")
        while True:
            head = _copy_small_tables(source, writing)
            if head.identity != copied.identity:
                writing.execute(sa.delete(tables.editorial))
                copied = copied._replace(editorial=0)
            for entry in log.all_traffic(copied.traffic, until=head.erasure) if copied.traffic else ():
                if entry.kind == KINDS[Forgotten] and entry.event.erasure:
                    erase_again(writing, entry.event)
            size = head.editorial + head.traffic
            for done in _copy_lane(source, writing, tables.editorial, copied.editorial, head.editorial):
                progress("Copying the log", done, size)
            for done in _copy_lane(source, writing, tables.traffic, copied.traffic, head.traffic):
                progress("Copying the log", head.editorial + done, size)
            copied = head
            if not (latest := log.head_after(head.stamp)):
                raise LogWentBackError
            if (latest.identity, latest.erasure) == (head.identity, head.erasure):
                break
        # Retention may have deleted some meanwhile.
        reads = writing.execute(sa.select(sa.func.count()).where(tables.traffic.c.kind == KINDS[WasRead])).scalar_one()
        # The copy's log will go its own way, so the original's checkpoints must not pass for its own.
        writing.execute(sa.update(tables.head).values(identity=uuid4().hex, reads=reads))
        writing.execute(sa.delete(tables.commits))
        writing.execute(sa.insert(tables.commits).values(stamp=head.stamp))
    return head._replace(reads=reads)


def _copy_small_tables(source: Database, writing: sa.Connection) -> Head:
    with source.reading(at_one_moment=True) as reading:
        for table in set(tables.metadata.tables.values()) - _NOT_WHOLE:
            writing.execute(sa.delete(table))
            for part in reading.execute(sa.select(table).execution_options(yield_per=_AT_ONCE)).mappings().partitions():
                writing.execute(sa.insert(table), [dict(row) for row in part])
        return Head(*reading.execute(sa.select(tables.head)).one())


def _copy_lane(source: Database, writing: sa.Connection, lane: sa.Table, after: int, until: int) -> Iterator[int]:
    """Yields the positions reached."""
    while True:
        page = sa.select(lane).where(lane.c.position > after, lane.c.position <= until).order_by(lane.c.position)
        with source.reading() as reading:
            rows = [dict(row) for row in reading.execute(page.limit(_AT_ONCE)).mappings()]
        if not rows:
            return
        writing.execute(sa.insert(lane), rows)
        yield (after := rows[-1]["position"])
