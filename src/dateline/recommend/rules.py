"""Editors' rules, which have the last word on every list."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from zlib import crc32

import numpy as np

from dateline.core.arrays import Doubles, Rows, grown
from dateline.core.catalogue import Catalogue
from dateline.core.checkpoint import State
from dateline.core.labels import LINKED, grouped, label
from dateline.core.sites import site_of_url
from dateline.core.slots import NONE
from dateline.recommend.candidates import NO_ROWS
from dateline.recommend.grounds import NEW, PINNED
from dateline.recommend.listing import NO_CAPS, Caps, Item, items
from dateline.recommend.query import WHOLE, Query
from dateline.recommend.request import ListRequest
from dateline.recommend.signals.all import Signals
from dateline.records import Article
from dateline.settings.rules import Box, Rules
from dateline.text.copies import Copies

_NEW_HOURS, _NEWEST, _HARDLY_READ = 12, 50, 5
_DRAW_SECONDS = 600
_MOST_FILTERS, _MOST_CELLS = 256, 2_000_000
_NO_RULES = Rules()


class RuleFilter:
    """A list passes through `scope`, `reserved`, `needed`, `best` and `around`, in that order.

    Its slots are the items that the rules put there.
    """

    def __init__(self, catalogue: Catalogue, signals: Signals) -> None:
        self._catalogue, self._signals = catalogue, signals
        self._copies = Copies(catalogue, signals.keywords)
        self._uncompared: dict[int, None] = {}
        self._scopes: dict[Hashable, Doubles] = {}
        """By filter, until an article or a rule changes."""
        self._expires: Doubles = np.zeros(0)
        self._articles, self._caps = NO_CAPS[1], NO_CAPS
        self._numbers: dict[str | None, int] = {}
        """Of sites and sections."""
        self._dated, self._is_suspended = 0, False
        self.rules = _NO_RULES
        self.set(_NO_RULES)

    def set(self, rules: Rules) -> None:
        """Apply these rules from the next list on."""
        only_pins, self.rules = (
            replace(rules, pins=self.rules.pins) == self.rules,
            _NO_RULES if rules == _NO_RULES else rules,
        )
        self._sections = {section.casefold() for section in rules.evergreen_sections}
        self._evergreen = set(rules.evergreen_articles)
        self._section_caps = {label("section", name): most for name, most in rules.section_caps.items()}
        self._date([] if only_pins else list(range(len(self._catalogue))))

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """Apply no rules for a while."""
        kept, self._is_suspended = self._is_suspended, True
        try:
            yield
        finally:
            self._is_suspended = kept

    def publish(self, rows: list[int]) -> None:
        """Take in new or edited articles, after the signals have."""
        self._uncompared.update(dict.fromkeys(rows))
        self._date(rows)

    def state(self) -> State:
        """Which stories are copies. The rules themselves are settings."""
        return {"copies": self._copies.state(), "uncompared": list(self._uncompared)}

    def load(self, state: State) -> None:
        self._copies.load(state["copies"])
        self._uncompared = dict.fromkeys(state["uncompared"])
        self._date([])

    def _date(self, rows: list[int]) -> None:
        """Work out until when these articles, and any that are new, may be shown, and under what caps."""
        catalogue, rules, size = self._catalogue, self.rules, len(self._catalogue)
        self._scopes, self._expires, self._articles = {}, grown(self._expires, size), grown(self._articles, size)
        life = np.inf if rules.max_age_days is None else 86_400 * rules.max_age_days
        new, self._dated = range(self._dated, size), size
        for row in {*rows, *new}:
            article, published = catalogue.articles[row], catalogue.published[row]
            lasting = article.id in self._evergreen or (article.section or "").casefold() in self._sections
            self._expires[row] = np.inf if lasting or published < -1e18 else published + life
            self._articles[row] = self._capped(article)
        if rules.one_copy and (self._uncompared or len(self._copies.story) < size):
            self._copies.publish(list(self._uncompared))
            self._uncompared.clear()
        self._caps = self._copies.story[:size] if rules.one_copy else NO_ROWS, self._articles

    def _capped(self, article: Article) -> tuple[int, int, int, int]:
        """Its columns in `Caps`."""
        rules, numbers, section = self.rules, self._numbers, article.section and label("section", article.section)
        most = self._section_caps.get(section, rules.most_per_section) if section else None
        return (
            numbers.setdefault(site_of_url(article.url or ""), len(numbers)),
            numbers.setdefault(section[1], len(numbers)) if section else NONE,
            most or NONE,
            rules.most_paywalled if article.paywalled and rules.most_paywalled is not None else NONE,
        )

    def number_of(self, site: str) -> int:
        """For a query."""
        return self._numbers.get(site, NONE)

    def scope(self, request: ListRequest) -> Doubles:
        """By row, until when the rules and a request's filter let an article be shown."""
        rules, wanted, unwanted = _NO_RULES if self._is_suspended else self.rules, request.only, request.without
        if rules is _NO_RULES and not (wanted or unwanted):
            return WHOLE
        if (scope := self._scopes.get(key := (wanted, unwanted, rules is _NO_RULES))) is None:
            size = len(self._catalogue)
            if len(self._scopes) >= min(_MOST_FILTERS, _MOST_CELLS / (size + 1)):
                self._scopes = {}
            required = (*wanted, (LINKED,)) if rules.linked_only else wanted
            matching = self._catalogue.labels.matching(required, [*chain(*unwanted, *grouped(rules.never))], size)
            expires = np.inf if rules is _NO_RULES else self._expires[:size]
            scope = self._scopes[key] = np.where(matching, expires, -np.inf)
        return scope

    def reserved(self, query: Query, box: Box) -> list[Item]:
        """The pins, and perhaps a new story, as far as the caps let them in."""
        rules, pinned = _NO_RULES if self._is_suspended else self.rules, []
        if rules.pins:
            ids = [pin.article for pin in rules.pins if pin.box == box and pin.until.timestamp() > query.now]
            pinned = self._signals.eligible(query, self._catalogue.rows(ids), any_age=True).tolist()
        new = self._new_story(query) if rules.new_share and box == "next" and query.k > 1 else []
        if not (pinned or new):
            return []
        rows = [row for row in pinned + new if query.among is None or row in query.among]
        admitted = self.best(query, np.array(rows, np.int32), np.zeros(len(rows)), query.k, [])
        return [(row, shown, 0.0, PINNED if row in pinned else NEW, NONE) for row, shown, *_ in admitted]

    def _new_story(self, query: Query) -> list[int]:
        """The draw is seeded by the request, so that asking changes nothing."""
        place = crc32((query.place or "").encode(errors="replace"))
        draw = hash((*query.history[-3:], place, query.now // _DRAW_SECONDS))  # of numbers, so the same in any process
        if draw % 10_000 >= 10_000 * query.k * self.rules.new_share:
            return []
        signals = self._signals
        rows = signals.eligible(query, signals.freshness.newest(query.now, _NEWEST))
        unread = signals.reads("reads 2 d", rows, query.time) < _HARDLY_READ
        rows = rows[unread & (self._catalogue.published.take(rows) > query.now - 3600 * _NEW_HOURS)]
        return [rows.item(draw // 10_000 % len(rows))] if len(rows) else []

    def needed(self, query: Query, rows: Rows, scores: Doubles, slots: list[Item]) -> list[Item]:
        """`slots`, less that of a new story which earns a place in the list anyway."""
        *pins, (row, _, _, ground, _) = slots
        if ground == NEW and any(item[0] == row for item in self.best(query, rows, scores, query.k - len(pins), pins)):
            return pins
        return slots

    def best(
        self, query: Query, rows: Rows, scores: Doubles, count: int, slots: list[Item], grounds: Rows = NO_ROWS
    ) -> list[Item]:
        """Up to `count` articles, best first, that keep within the caps together and beside `slots`."""
        taken = np.array([slot[0] for slot in slots], np.int32) if slots else NO_ROWS
        return items(self._signals.state, query.asked, self.caps, taken, rows, scores, count, grounds)

    @property
    def caps(self) -> Caps:
        """Those in force, for `items`."""
        return NO_CAPS if self._is_suspended else self._caps

    def copies_of(self, row: int) -> list[int]:
        """Stories are compared only while the rules keep one copy."""
        return [copy for copy in self._copies.of(row).tolist() if copy != row] if self.rules.one_copy else []


def around(best: list[Item], slots: list[Item]) -> list[Item]:
    """The list, with the pins first, a new story last, and the scores still falling."""
    high, low = (best[0][2], best[-1][2]) if best else (0.0, 0.0)
    pins = [(row, shown, high, ground, link) for row, shown, _, ground, link in slots if ground == PINNED]
    return [*pins, *best, *((row, shown, low, ground, link) for row, shown, _, ground, link in slots[len(pins) :])]
