"""A concept base from a Wikipedia dump, in one pass.

Which articles are the most linked is known only at the dump's end. Until then their texts, the redirects and the link
counts wait in a temporary database on disk, so that memory does not follow the size of the dump.
"""

import os
import re
import sqlite3
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from multiprocessing import get_context
from pathlib import Path

from dateline.core.progress import Progress, silent
from dateline.core.workers import HERE, Workers
from dateline.errors import InputError
from dateline.papers.concepts import MOST_CONCEPTS, Concept, ConceptBase
from dateline.sources.wikipedia.articles import Stripped, strip
from dateline.sources.wikipedia.dump import is_address, map_pages

_LONGEST_CHAIN = 8
_COUNTS_HELD = 100_000
_MOST_LINKED = """
    WITH named AS (SELECT title, sum(count) AS count FROM inlinks GROUP BY title),
    reached AS (
        SELECT CASE WHEN target IS NULL THEN title ELSE resolved(title) END AS title, count
        FROM named LEFT JOIN redirects USING (title)
        UNION ALL SELECT title, 0 FROM articles
    )
    SELECT title FROM reached GROUP BY title HAVING title IN (SELECT title FROM articles)
    ORDER BY sum(count) DESC, title LIMIT ?
"""
_JSON_LINES = re.compile(r"\.(jsonl?|ndjson)(\.gz)?\Z", re.IGNORECASE)


def build_base(
    source: str | Path,
    *,
    most: int = MOST_CONCEPTS,
    language: str | None = None,
    workers: int | None = None,
    cluster: Workers = HERE,
    progress: Progress = silent,
) -> ConceptBase:
    """Index the `most` most linked articles of a dump, given by path or address, or of a JSON Lines file.

    `language` defaults to the dump's own, and `workers` to a process for each core. A `cluster` stands in for those.
    """
    source, workers = str(source), workers or os.cpu_count() or 1
    if most < 1:
        raise InputError(f"the number of concepts is {most}; give 1 or more")
    if _JSON_LINES.search(source):
        if is_address(source):
            raise InputError(f"{source} is JSON Lines, which is read twice; download it and give its path")
        return ConceptBase.load(source, language=language or "english", most=most, progress=progress)
    try:
        with closing(sqlite3.connect("")) as database, ExitStack() as pools:  # SQLite deletes it, even after a kill
            pages, readers = _PageDatabase(database), cluster
            if workers > 1 and cluster is HERE:
                pool = pools.enter_context(ProcessPoolExecutor(workers, get_context("spawn")))
                readers = Workers(pool.submit, workers)
            for stripped in map_pages(strip, source, progress, readers):
                pages.put(stripped)
            pools.close()
            progress("Resolving redirects", 0, None)
            titles = pages.most_linked(most)
            if not titles:
                raise InputError(
                    f"{source} has no articles, only redirects, lists, stubs and the like; give a pages-articles dump"
                )
            return ConceptBase.build(
                pages.concepts(titles),
                language=language or pages.language,
                progress=lambda stage, done, _: progress(stage, done, len(titles)),
                workers=cluster,
            )
    except sqlite3.OperationalError as error:
        raise InputError(f"the temporary database failed ({error}); set TMPDIR to a folder with more room") from None


class _PageDatabase:
    """A dump's articles and redirects, and how many articles link to each title."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.language = "en"
        self._database = database
        self._inlinks: Counter[str] = Counter()
        database.execute("PRAGMA journal_mode = OFF")
        database.execute("CREATE TABLE articles (title TEXT PRIMARY KEY, links TEXT, packed_text BLOB)")
        database.execute("CREATE TABLE redirects (title TEXT PRIMARY KEY, target TEXT) WITHOUT ROWID")
        # A title has many rows here, as adding up once, by a sort, is far quicker than updating an index all along.
        database.execute("CREATE TABLE inlinks (title TEXT, count INTEGER)")
        database.create_function("resolved", 1, self._resolved)

    def put(self, pages: Stripped) -> None:
        self.language = pages.language or self.language
        self._database.executemany("REPLACE INTO articles VALUES (?, ?, ?)", pages.articles)
        self._database.executemany("REPLACE INTO redirects VALUES (?, ?)", pages.redirects)
        for _, links, _ in pages.articles:
            self._inlinks.update(links.splitlines())
            if len(self._inlinks) > _COUNTS_HELD:
                self._write_counts()

    def _write_counts(self) -> None:
        self._database.executemany("INSERT INTO inlinks VALUES (?, ?)", self._inlinks.items())
        self._inlinks.clear()

    def most_linked(self, most: int) -> list[str]:
        """Titles, the most linked first and then by the alphabet. A link to a redirect counts for its target."""
        self._write_counts()
        return [title for (title,) in self._database.execute(_MOST_LINKED, (min(most, sys.maxsize),))]

    def concepts(self, titles: list[str]) -> Iterator[Concept]:
        """The named articles, with their links to each other."""
        kept = set(titles)
        for title in titles:
            query = self._database.execute("SELECT links, packed_text FROM articles WHERE title = ?", (title,))
            links, packed_text = query.fetchone()
            targets = kept.intersection(map(self._resolved, links.splitlines()))
            yield Concept(title, zlib.decompress(packed_text).decode(), sorted(targets))

    def _resolved(self, title: str) -> str:
        """The end of a chain of redirects. A loop ends at a redirect, which is no article."""
        for _ in range(_LONGEST_CHAIN):
            found = self._database.execute("SELECT target FROM redirects WHERE title = ?", (title,)).fetchone()
            if found is None:
                break
            (title,) = found
        return title
