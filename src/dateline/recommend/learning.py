"""From reads, boxes seen and engaged times to what the models learn, under the query that a list was asked with."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from math import inf, nextafter

import numpy as np

from dateline.core.arguments import seconds_of
from dateline.core.arrays import Doubles, Rows
from dateline.core.catalogue import Catalogue
from dateline.core.checkpoint import Part
from dateline.core.slots import NONE
from dateline.recommend.clock import Clock
from dateline.recommend.near import NearYou
from dateline.recommend.parts import Group, Members
from dateline.recommend.query import REACH, WHOLE, Query, fields, pack
from dateline.recommend.ranker.clicks import ClickModel
from dateline.recommend.read_next import MODELS, ReadNext
from dateline.recommend.read_next.examples import Examples
from dateline.recommend.request import ContextLabels, ListRequest, labels_in
from dateline.recommend.rules import RuleFilter
from dateline.recommend.signals.all import Signals
from dateline.recommend.signals.count_table import LATE_SECONDS
from dateline.recommend.signals.readers import STRANGER, Readers
from dateline.recommend.signals.referrers import Referrers
from dateline.recommend.signals.sessions import Sessions
from dateline.recommend.signals.state import DECAYING, LASTING, MAP, PAGE_BEFORE, VISITS
from dateline.recommend.signals.surroundings import NOWHERE
from dateline.recommend.training import Trainer
from dateline.records import Engaged, Read, Shown
from dateline.settings import Settings

_MOST_EARLY_CLICKS, _EARLY_SECONDS = 200, 10
_LATE_READS_FOR_A_TIMELINE, _READS_TO_DROP_IT = 100, 20_000
_RANKER, _CLICKS = 2 * PAGE_BEFORE, 4 * PAGE_BEFORE
_TAUGHT = {"counts": DECAYING | LASTING, "embedding": MAP, "visits": VISITS, "ranker": _RANKER, "clicks": _CLICKS}
"""By the name of a checkpoint's part."""
_EVERYTHING = sum(_TAUGHT.values())


class Learner:
    """Holds what is known of sessions and readers, and passes each event on to the models."""

    def __init__(
        self,
        catalogue: Catalogue,
        signals: Signals,
        read_next: ReadNext,
        near: NearYou,
        rule_filter: RuleFilter,
        trainer: Trainer,
        settings: Settings,
    ) -> None:
        self._catalogue, self._signals, self._settings = catalogue, signals, settings
        self._read_next, self._near, self._rule_filter, self._trainer = read_next, near, rule_filter, trainer
        self.sessions, self._readers, self._clock = Sessions(settings.live), Readers(settings.live), Clock()
        self._examples = Examples(signals, read_next.default, read_next.baselines, settings.live)
        self._history: Examples | None = None
        """For reads that come late, as an import's do: counts that know only those reads, and so not their future."""
        self._strays = self._since_late = 0
        self._referrers, self._taught, self._after_a_story = Referrers(), _EVERYTHING, False
        self._replayed: tuple[Sessions, Readers] | None = None
        """Stand in for the sessions and readers in a run of `replay`s that is not to change them."""
        self._early_clicks: deque[tuple[str, int | None, int, float]] = deque(maxlen=_MOST_EARLY_CLICKS)
        """The box, page, story and time of clicks with no view so far. Either of the two may be reported first."""

    def parts(self) -> dict[str, Part]:
        """What a checkpoint keeps of all this. Only "visits" holds the ids of sessions and readers."""
        signals, default, near, rows = self._signals, self._read_next.default, self._near.default, ("catalogue",)
        sizes, (first, onward) = ("live.most_articles", "live.most_audiences"), default.rankers
        counts = signals.arrays("trends", "transitions", "paths", "audiences", "sections")
        rankers: Members = {"first": first, "onward": onward, "near": near.ranker}
        samplers: Members = {"examples": self._examples, "examples of near": near.sampler}
        visits: Members = {"sessions": self.sessions, "readers": self._readers}
        return {
            "arrivals": Group(1, (), rows, {"freshness": signals.freshness}),
            "features": Group(1, (), (*rows, "corpus"), {"related": signals.related}),
            "counts": Group(1, (*sizes, "live.via_weight"), rows, {"counts": counts, "clock": self._clock}),
            "embedding": Group(1, (*sizes, "live.dimensions"), (*rows, "corpus"), {"map": signals.arrays("embedding")}),
            "ranker": Group(1, (), (), rankers | samplers),
            "clicks": Group(1, (), rows, {"next": default.clicks, "near": near.clicks}),
            "visits": Group(1, (), rows, visits | {"index": signals.arrays("session_index")}),
        }

    def restore(self, loaded: Collection[str]) -> None:
        """Once these parts are loaded, make the others cover the catalogue."""
        rows = range(len(self._catalogue))
        self._signals.surroundings.clear()
        self._signals.fit()
        self._signals.note_sections(rows)
        if "embedding" not in loaded:
            self._signals.place_on_map(rows)
        self._near.matches.classifier.fit(len(rows))
        for clicks in self._click_models.values():
            clicks.publish(len(rows))

    def replay(self, events: Iterable[Read | Shown | Engaged], into: Collection[str]) -> None:
        """Teach only these parts, since the others have learned the events already."""
        kept, self._taught = (self.sessions, self._readers), sum(_TAUGHT.get(name, 0) for name in into)
        if "visits" not in into:
            self._replayed = self._replayed or (Sessions(self._settings.live), Readers(self._settings.live))
            self.sessions, self._readers = self._replayed
        try:
            self._learn(events)
        finally:
            (self.sessions, self._readers), self._taught = kept, _EVERYTHING

    @contextmanager
    def training_only(self, models: Collection[str], after_a_story: bool) -> Iterator[None]:
        """Within this, reads tune no other baselines. `after_a_story` also leaves out Near you and the front page."""
        for name, baseline in zip(MODELS[1:], self._read_next.baselines, strict=False):
            baseline.is_tuned = name in models
        self._after_a_story = after_a_story
        try:
            yield
        finally:
            self._after_a_story = False
            for baseline in self._read_next.baselines:
                baseline.is_tuned = True

    def publish(self, rows: list[int], arrival: float | None = None) -> None:
        """Pass new or edited articles on."""
        self._signals.surroundings.clear()
        if rows:
            self._signals.publish(rows, arrival)
            self._near.publish(rows)
            self._read_next.publish(rows)
            if self._history:
                self._history.signals.follow(self._signals)

    def query_of(self, request: ListRequest) -> Query:
        """Here a request's ids and labels become rows. An article read twice stands where it was last."""
        box, _, k, history, place, reader, context, serendipity, among, when, exclude, _, _, since, site, id = request
        catalogue, now, rule_filter = self._catalogue, seconds_of(when), self._rule_filter
        rows = [row for row in dict.fromkeys(map(catalogue.row_of.get, history[::-1])) if row is not None][::-1]
        return self._query(
            rows,
            None if place is None else self._signals.surroundings.resolve(place).key,
            reader,
            context,
            now,
            rule_filter.scope(request),
            since.timestamp() if since else -inf,
            rule_filter.number_of(site) if site else NONE,
            self.sessions.seen(box, id, rows, now),
            catalogue.rows(exclude).tolist() if exclude else (),
            k,
            None if among is None else catalogue.rows(among),
            serendipity,
        )

    def _query(
        self,
        rows: Sequence[int],
        place: str | None,
        reader: str | None,
        labels: ContextLabels,
        now: float,
        scope: Doubles = WHOLE,
        since: float = -inf,
        site: int = NONE,
        seen: Collection[int] = (),
        excluded: Sequence[int] = (),
        k: int = 0,
        among: Rows | None = None,
        serendipity: float = 0.0,
    ) -> Query:
        """A reader's situation as of `now`.

        With no history the list is a front page, which leaves out what the reader read on earlier visits.
        """
        signals = self._signals
        time = signals.time(now)
        past = self._readers.past(reader, rows, time) if reader else STRANGER
        if past.read and not rows:
            scope = scope.copy() if len(scope) else np.full(len(self._catalogue), inf)
            scope[np.array(past.read)] = -inf
        packed = pack(fields(rows, past, place, labels, now, time, since, site, seen, excluded))
        worths = signals.surroundings.of(place).worths if place else NOWHERE
        asked = packed, signals.related.of(rows or past.anchors), worths, scope
        return Query(rows, past, place, labels, now, time, asked, k, among, serendipity, seen)

    def observe(self, events: Iterable[Read | Shown | Engaged]) -> None:
        """Learn from events, in order."""
        self._replayed = None
        self._learn(events)

    def _learn(self, events: Iterable[Read | Shown | Engaged]) -> None:
        try:
            for event in events:
                if isinstance(event, Read):
                    self._read(event)
                elif isinstance(event, Shown):
                    self._shown(event)
                else:
                    self._engaged(event)
        finally:
            self._signals.learn()

    def _read(self, read: Read) -> None:
        """Predict, then learn. A read of an unknown id creates a bare article."""
        row_of, sessions, labels = self._catalogue.row_of, self.sessions, labels_in(read.context)
        signals, stated = self._signals, read.time.timestamp()
        locality = signals.surroundings.resolve(read.place) if read.place else None
        session, place = sessions.open(read.session, stated), locality and locality.key
        time = self._clock.believed(stated, session.serial)
        sessions.drop_idle(time)
        if (row := row_of.get(read.article)) is None:
            signals.learn()
            self.publish([row := self._catalogue.put_bare(read.article, datetime.fromtimestamp(time, UTC))])
        # The list that could have led to this read was asked for on the page before it, or else just now.
        rows, previous, awaited, taught = session.rows, row_of.get(read.previous or ""), None, self._taught
        if rows:
            asked, asked_with, awaited = min(session.time, time), session.labels, session.serial
        else:
            asked, asked_with = nextafter(time, -inf), labels
            if previous is not None and previous != row:
                asked_with = self._referrers.context_of(previous, place, labels)
                session.add(previous, session.time)
                if taught & VISITS:
                    taught |= PAGE_BEFORE
                    self._trainer.observe(session.serial, previous, time)
        if read.via:
            self._click(read.via, rows[-1] if previous is None and rows else previous, row, time)
        weight = 0.0 if row in rows else self._settings.live.via_weight if read.via else 1.0
        examples = self._timeline(time) if taught & _RANKER else None
        if weight:
            is_whole = not self._after_a_story
            example = examples.for_read(awaited, bool(rows), time) if examples and (rows or is_whole) else False
            is_for_near = locality and is_whole and taught & _RANKER and self._near.default.sampler.due(time)
            if example or is_for_near:
                signals.learn()
                query = self._query(rows, place, read.reader, asked_with, asked)
                if examples and example:
                    examples.learn(example, query, row, time, weight)
                if locality and is_for_near:
                    self._near.default.learn(locality, query, row, weight)
            if place and taught & DECAYING and is_whole:
                self._near.evidence.observe(place, row, weight)
            past = self._readers.past(read.reader, rows, signals.time(asked)) if read.reader else STRANGER
            situation = fields(rows[-REACH:], past, place, asked_with, asked, asked)
            session.last_read = signals.note(situation, row, time, weight, taught, session.last_read)
            if examples and examples is not self._examples:
                examples.signals.note(situation, row, time, weight, DECAYING)
                examples.signals.learn()
            if taught & VISITS:
                self._trainer.observe(session.serial, row, time)
        if read.reader:
            self._readers.remember(read.reader, row, time)
        if read.session is None:
            self._referrers.note(row, place, labels)
            return
        session.add(row, stated)
        session.labels = labels
        sessions.note_path(session)
        if examples and weight and examples.wants_one(time):
            signals.learn()
            examples.prepare(session.serial, self._query(rows, place, read.reader, labels, time))

    def _click(self, box: str, page: int | None, row: int, time: float) -> None:
        if box in self._click_models and not self._is_late(time) and not self._click_models[box].click(page, row):
            self._early_clicks.append((box, page, row, time))

    def _shown(self, shown: Shown) -> None:
        """Learn that the items in view were offered. Their clicks come as reads."""
        row_of, time = self._catalogue.row_of, shown.time.timestamp()
        seen = set(shown.items if shown.seen is None else shown.seen)
        ranks = {row_of[id]: n for n, id in enumerate(shown.items, 1) if id in seen and id in row_of}
        page, session = row_of.get(shown.article or ""), shown.session and self.sessions.open(shown.session, time)
        history = [] if page is None else [page]
        if session:
            session.seen.setdefault(shown.box, set()).update(ranks)
            self.sessions.note_path(session)
            history = session.rows[: session.rows.index(page) + 1] if page in session.rows else history
        if not ranks or self._is_late(time):
            return
        self._signals.learn()
        locality = self._signals.surroundings.resolve(shown.place) if shown.place else None
        query = self._query(history, locality and locality.key, None, labels_in(shown.context), time)
        rows = np.array(list(ranks), np.int32)
        if shown.box == "next":
            self._read_next.default.show(query, rows, list(ranks.values()))
        elif locality:
            self._near.default.show(locality, query, rows, list(ranks.values()))
        for _ in range(len(self._early_clicks)):
            box, its_page, row, clicked = early = self._early_clicks.popleft()
            is_its_view = box == shown.box and its_page in (page, None) and row in ranks
            if time - clicked <= _EARLY_SECONDS and not (is_its_view and self._click_models[box].click(page, row)):
                self._early_clicks.append(early)

    def _engaged(self, engaged: Engaged) -> None:
        """Learn how long a story held the reader whom a box sent there."""
        row_of, time = self._catalogue.row_of, engaged.time.timestamp()
        if engaged.via in self._click_models and engaged.article in row_of and not self._is_late(time):
            page = row_of.get(engaged.previous or "")
            self._click_models[engaged.via].engage(page, row_of[engaged.article], engaged.seconds)

    def _is_late(self, time: float) -> bool:
        """What the counts were when a box of long ago was shown is no longer known, so it and its clicks are left."""
        return time < self._signals.latest_read - LATE_SECONDS or not self._taught & _CLICKS

    @property
    def _click_models(self) -> dict[str | None, ClickModel]:
        return {"next": self._read_next.default.clicks, "near": self._near.default.clicks}

    def merge(self, old: int, new: int) -> None:
        """Count one article's reads and clicks as another's."""
        self._signals.merge(old, new)
        for clicks in self._click_models.values():
            clicks.merge(old, new)

    def forget(self, sessions: list[str], readers: list[str], before: float | None) -> None:
        """Drop what is held under these ids, and anyone's reads from before a time."""
        for session in self.sessions.forget(sessions):
            self._signals.session_index.forget(session.last_read)
        self._readers.forget(readers)
        self._replayed = None
        self._referrers.clear()
        for examples in filter(None, (self._examples, self._history)):
            examples.forget()
        if before is not None:
            for holder in (self.sessions, self._readers, self._signals.session_index, self._trainer):
                holder.expire(before)

    def _timeline(self, time: float) -> Examples | None:
        """Where the read at `time` can be an example: among the latest reads, or among a run of late ones."""
        if time >= self._signals.latest_read - LATE_SECONDS:
            self._since_late += 1
            self._history = self._history if self._since_late < _READS_TO_DROP_IT else None
            return self._examples
        self._since_late = 0
        if not self._history or time < self._history.signals.latest_read - LATE_SECONDS:
            self._strays += 1
            if self._strays < _LATE_READS_FOR_A_TIMELINE:
                return None
            signals = self._signals.without_counts()
            self._history = Examples(signals, self._read_next.default.on(signals), (), self._settings.live)
        self._strays = 0
        return self._history
