"""Everything that a site's reads and articles have taught, as of the latest one."""

from collections.abc import Iterable
from copy import copy
from functools import lru_cache
from typing import Self

import numpy as np

from dateline.core.arrays import Floats, Rows, grown
from dateline.core.catalogue import Catalogue
from dateline.core.checkpoint import State as Saved
from dateline.core.flat_state import restored, trimmed
from dateline.places import Locator
from dateline.places.geotags import Geotags
from dateline.places.localities import Localities
from dateline.recommend.parts import Holder
from dateline.recommend.query import Query, code_of, pack, unpack
from dateline.recommend.signals import audiences, embedding, paths, transitions, trends
from dateline.recommend.signals.count_table import CountTable
from dateline.recommend.signals.freshness import Freshness
from dateline.recommend.signals.related_stories import RelatedStories
from dateline.recommend.signals.sections import Sections
from dateline.recommend.signals.session_index import SessionIndex
from dateline.recommend.signals.state import DECAYING, PAGE_BEFORE, VISITS, State, eligible, learn, reference
from dateline.recommend.signals.surroundings import Surroundings
from dateline.settings import Settings
from dateline.text.corpus import Corpus
from dateline.text.keywords import Keywords

_LONG_AGO = -1e18


class Signals:
    """Holds each signal's arrays, which the models share, and feeds them each article and each read."""

    def __init__(self, catalogue: Catalogue, corpus: Corpus, settings: Settings) -> None:
        self._catalogue, self._settings = catalogue, settings
        self.localities = Localities(Locator(settings.places, settings.language), settings.near)
        self.geotags = Geotags(catalogue, self.localities)
        self.surroundings = Surroundings(self.localities, self.geotags)
        self.keywords = Keywords(corpus)
        self.related = RelatedStories(catalogue, self.keywords)
        self.freshness = Freshness()
        self.section_of: Rows = np.zeros(0, np.int32)
        self.embedding = embedding.Embedding.new(settings.live, settings.seed)
        self.sections = Sections.new()
        self.session_index = SessionIndex.new()
        self._position: Rows = np.zeros(0, np.int32)
        self._withdrawn = catalogue.withdrawn
        self._start_counts()

    def _start_counts(self) -> None:
        """The signals that decay with time."""
        live, self.trends = self._settings.live, trends.Trends.new()
        self.transitions = CountTable.new(transitions.PLAN, live.most_articles, transitions.WIDTH)
        self.paths = CountTable.new(paths.PLAN, live.most_articles, paths.WIDTH)
        self.audiences = CountTable.new(audiences.PLAN, live.most_audiences, audiences.WIDTH)
        self.latest_read = -np.inf
        self._unlearned: list[float] = []
        self._number = 0
        """That of the last of those reads in the index of sessions."""
        self.fit()

    def without_counts(self) -> Self:
        """The same articles and weights, with decaying counts of its own that start from nothing."""
        other = copy(self)
        other._start_counts()
        return other

    def follow(self, site: Self) -> None:
        """Catch up with the articles of the signals that these came from by `without_counts`."""
        self.sections, self.embedding, self.session_index = site.sections, site.embedding, site.session_index
        self.section_of = site.section_of
        self.fit()

    def arrays(self, *names: str) -> Holder:
        """These signals, for a checkpoint."""

        def load(state: Saved) -> None:
            for name in names:
                setattr(self, name, restored(getattr(self, name), state[name]))
            self.latest_read = max(self.trends.stamps.item(0), self.latest_read)
            self.fit()

        return Holder(lambda: {name: trimmed(getattr(self, name)) for name in names}, load)

    def fit(self) -> None:
        """Make room for the whole catalogue. Call it whenever an array has been replaced."""
        size = len(self._catalogue)
        self.trends, self.sections = self.trends.fitted(size), self.sections.fitted(size)
        self.embedding, self.session_index = self.embedding.fitted(size), self.session_index.fitted(size)
        self.section_of, self._position = grown(self.section_of, size), grown(self._position, size, -1)
        self.freshness.fit(self._catalogue.published[:size])
        self.related.fit(size)
        self._state: State | None = None

    @property
    def state(self) -> State:
        """For kernels."""
        catalogue = self._catalogue
        if self._state is None or self._withdrawn is not catalogue.withdrawn:
            counts = self.trends, self.transitions, self.paths, self.audiences, self.sections
            text, links = self.related.fit(len(catalogue)), self.geotags.links()
            stories = self.freshness.births(), self.section_of, text, links
            by_row = catalogue.published, catalogue.withdrawn, self._position
            self._state = reference(State._make((*counts, self.embedding, self.session_index, *stories, *by_row)))
            self._withdrawn = catalogue.withdrawn
        return self._state

    def eligible(self, query: Query, proposed: Rows | None = None, *, any_age: bool = False) -> Rows:
        """The eligible ones of `proposed`, in that order, or of the whole catalogue, latest arrival first."""
        if proposed is None:
            proposed = np.arange(len(self._catalogue) - 1, -1, -1, dtype=np.int32)
        return eligible(self.state, query.asked, proposed, _LONG_AGO if any_age else query.now)

    def time(self, now: float) -> float:
        """The site's own time, which moves when a story is read or published. An old log still has its trends."""
        if now <= self.latest_read:
            return self.latest_read
        time = self.freshness.latest(now)
        return time if time > self.latest_read else self.latest_read if self.latest_read > -np.inf else now

    def publish(self, rows: list[int], arrival: float | None = None) -> None:
        """Take in new or edited articles, in rising order, once the catalogue and the corpus hold them.

        An undated one is as old as its `arrival`, or else as the latest read.
        """
        self.fit()
        for row in rows:
            self.freshness.publish(
                row, self._catalogue.published[row], self.latest_read if arrival is None else arrival
            )
        self.note_sections(rows)
        self.geotags.publish(rows)
        self.place_on_map(self.related.publish(rows))

    def note_sections(self, rows: Iterable[int]) -> None:
        """Take these articles' sections from the catalogue."""
        for row in rows:
            self.section_of[row] = _section_code(self._catalogue.articles[row].section)

    def place_on_map(self, rows: Iterable[int]) -> None:
        """Tell the embedding these articles' sections and words."""
        for row in rows:
            self.embedding.publish(row, self.section_of.item(row), self.keywords.heaviest(row, embedding.WORDS))

    def merge(self, old: int, new: int) -> None:
        """Count one article's reads as another's."""
        for counts in (self.trends, self.transitions, self.paths, self.audiences):
            counts.merge(old, new)
        self.transitions.merge_keys(transitions.PLAN, old, new)

    def note(self, fields: list[float], row: int, time: float, weight: float, parts: int, before: int = 0) -> int:
        """Keep a read for `learn`, and return its number in the index of sessions, which the next gives as `before`."""
        if time > self.latest_read and parts & DECAYING:
            self.latest_read = time
        if not (unlearned := self._unlearned):
            self._number = self.session_index.last.item()
        unlearned += row, time, weight, parts, before
        unlearned += fields
        if not parts & VISITS:
            return 0
        self._number += 2 if parts & PAGE_BEFORE else 1
        return self._number

    def learn(self) -> None:
        """Learn the reads that were noted, with one call of a kernel. Nothing else may be done before this."""
        if self._unlearned:
            reads, self._unlearned = pack(self._unlearned), []
            learn(self.state, reads)

    def reads(self, column: str, rows: Rows, time: float) -> Floats:
        """Each article's count in one of the columns of `Trends`."""
        return trends.column_of(self.trends, trends.COLUMNS.index(column), rows, time)[:-1]

    def reader_vector(self, query: Query) -> Floats:
        """Wr."""
        return embedding.reader_vector(self.embedding, situation := unpack(query.asked[0]), situation.labels)

    def article_vectors(self, rows: Rows) -> Floats:
        """Aa for each article."""
        return embedding.article_vectors(self.embedding, rows)


@lru_cache(maxsize=4_096)
def _section_code(section: str | None) -> int:
    return 1 + code_of(section) % 2**30 if section else 0
