"""A concept base from a Wikipedia dump, in one pass.

Which articles are the most linked is known only at the dump's end. Until then their texts and the redirects wait in a
temporary database on disk, so that memory holds only the link counts.
"""

import heapq
import json
import os
import re
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import chain, islice
from multiprocessing import get_context
from pathlib import Path

from dateline.errors import InputError
from dateline.progress import Progress, silent
from dateline.sources.wikipedia_articles import Entry, entries
from dateline.sources.wikipedia_dump import Page, is_address, read_pages
from dateline.topics.concepts import MOST_CONCEPTS, Concept, ConceptBase
from dateline.workers import HERE, Workers

_BATCH_CHARACTERS = 1_000_000
_LONGEST_CHAIN = 8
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
            shelf, unpackers, strippers = _Shelf(database), cluster, cluster
            if workers > 1 and cluster is HERE:  # bz2 releases the interpreter's lock, and stripping does not
                unpackers = Workers(pools.enter_context(ThreadPoolExecutor(workers)), workers)
                strippers = Workers(pools.enter_context(ProcessPoolExecutor(workers, get_context("spawn"))), workers)
            for batch in _stripped(shelf.batches(read_pages(source, progress, unpackers)), strippers):
                shelf.put(batch)
            progress("Resolving redirects", 0, None)
            titles = shelf.most_linked(most)
            if not titles:
                raise InputError(
                    f"{source} has no articles, only redirects, lists, stubs and the like; give a pages-articles dump"
                )
            return ConceptBase.build(
                shelf.concepts(titles),
                language=language or shelf.language,
                progress=lambda stage, done, _: progress(stage, done, len(titles)),
            )
    except sqlite3.OperationalError as error:
        raise InputError(f"the temporary database failed ({error}); set TMPDIR to a folder with more room") from None


def _stripped(batches: Iterator[list[Page]], workers: Workers) -> Iterator[list[Entry]]:
    """Each batch's articles, in order. A lone batch is not worth a process."""
    first = list(islice(batches, 2))
    return (workers if len(first) > 1 else HERE).map(entries, chain(first, batches))


class _Shelf:
    """A dump's articles and redirects on disk, and how many articles link to each title."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.language = "en"
        self._database = database
        self._inlinks: Counter[str] = Counter()
        database.execute("PRAGMA journal_mode = OFF")
        database.execute("CREATE TABLE articles (title TEXT PRIMARY KEY, links TEXT, packed_text BLOB)")
        database.execute("CREATE TABLE redirects (title TEXT PRIMARY KEY, target TEXT) WITHOUT ROWID")

    def batches(self, pages: Iterable[Page]) -> Iterator[list[Page]]:
        """Keep the redirects, and hand on the other pages in batches."""
        batch: list[Page] = []
        size = 0
        for page in pages:
            self.language = page.wiki.language.partition("-")[0]
            if page.redirect:
                self._database.execute("REPLACE INTO redirects VALUES (?, ?)", (page.title, page.redirect))
                continue
            batch.append(page)
            size += len(page.title) + len(page.wikitext)
            if size > _BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
        yield batch

    def put(self, articles: list[Entry]) -> None:
        for title, links, packed_text in articles:
            self._database.execute("REPLACE INTO articles VALUES (?, ?, ?)", (title, json.dumps(links), packed_text))
            self._inlinks.update(links)

    def most_linked(self, most: int) -> list[str]:
        """Titles, the most linked first and then by the alphabet. A link to a redirect counts for its target."""
        for (title,) in self._database.execute("SELECT title FROM redirects"):
            if count := self._inlinks.pop(title, 0):
                self._inlinks[self._resolved(title)] += count
        titles = (title for (title,) in self._database.execute("SELECT title FROM articles ORDER BY title"))
        return heapq.nlargest(most, titles, key=self._inlinks.__getitem__)

    def concepts(self, titles: list[str]) -> Iterator[Concept]:
        """The named articles, with their links to each other."""
        kept = set(titles)
        for title in titles:
            query = self._database.execute("SELECT links, packed_text FROM articles WHERE title = ?", (title,))
            links, packed_text = query.fetchone()
            targets = kept.intersection(map(self._resolved, json.loads(links)))
            yield Concept(title, zlib.decompress(packed_text).decode(), sorted(targets))

    def _resolved(self, title: str) -> str:
        """The end of a chain of redirects. A loop ends at a redirect, which is no article."""
        for _ in range(_LONGEST_CHAIN):
            found = self._database.execute("SELECT target FROM redirects WHERE title = ?", (title,)).fetchone()
            if found is None:
                break
            (title,) = found
        return title
