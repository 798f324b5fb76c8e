"""The engine: articles and reads go in, lists come out."""

import os
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from math import inf
from pathlib import Path
from typing import NoReturn, Self, Unpack

import numpy as np

from dateline.core.arguments import check_model, listed, seconds_of
from dateline.core.arrays import Floats, Rows
from dateline.core.catalogue import Catalogue
from dateline.core.frames import Frame, articles_in, events_in
from dateline.core.labels import label
from dateline.core.progress import Progress, silent
from dateline.errors import InputError, NotTrainedError
from dateline.papers.warp import MODELS as MAPS
from dateline.places import Locator, Place
from dateline.places.localities import Locality
from dateline.recommend import near
from dateline.recommend.engine_parts import Parts
from dateline.recommend.learning import Learner
from dateline.recommend.publishing import Publisher
from dateline.recommend.read_next import MODELS, ReadNext
from dateline.recommend.read_next.maps import MapModel
from dateline.recommend.request import ListRequest, Narrowing
from dateline.recommend.rules import RuleFilter
from dateline.recommend.saving import load_engine, save_engine
from dateline.recommend.signals.all import Signals
from dateline.recommend.training import Trainer
from dateline.records import (
    Article,
    Engaged,
    Explanation,
    Location,
    Read,
    Recommendation,
    Shown,
    check_label,
    checked_location,
)
from dateline.settings import Rules, Settings
from dateline.text.corpus import Corpus
from dateline.text.language import parse_language
from dateline.text.usual_language import SiteLanguages

_Path = str | os.PathLike[str]
_EVENTS_AT_ONCE = 64


class Engine:
    """An in-memory recommender for one site. One thread changes it; any number may ask, and asking changes nothing.

    `concepts` is the path of a concept base, built or JSON Lines. Without one, the site's articles are the concepts.

    >>> engine = Engine()
    >>> engine.publish([Article("a", "River bursts its banks"), Article("b", "Cup tie ends level")])
    >>> engine.publish([Article("c", "River banks hold")])
    >>> [(item.article.id, item.reason) for item in engine.recommend(["a"], k=1)]
    [('c', 'Related to “River bursts its banks”')]
    """

    def __init__(self, concepts: _Path | None = None, *, settings: Settings | None = None) -> None:
        if not isinstance(settings, Settings | None):
            raise InputError(f"the settings are {settings!r:.60}; give a dateline.Settings, such as Settings(seed=1)")
        self.settings = settings = settings or Settings()
        base = None if concepts is None else Path(concepts)
        if base and not base.exists():
            raise InputError(f"there is no concept base at {base}; build one with `dateline concepts build`")
        self._lock = threading.RLock()
        self._catalogue = catalogue = Catalogue()
        self._languages = SiteLanguages(parse_language(settings.language))
        self._corpus = corpus = Corpus(self.language)
        self._signals = signals = Signals(catalogue, corpus, settings)
        self._rule_filter = rule_filter = RuleFilter(catalogue, signals)
        rule_filter.set(settings.rules)
        self._near = near.NearYou(catalogue, corpus, signals, rule_filter, settings, base)
        self._read_next = ReadNext(catalogue, signals, rule_filter, settings)
        self._trainer = Trainer(corpus, self._read_next, self._near, self._lock, settings)
        self._learner = Learner(catalogue, signals, self._read_next, self._near, rule_filter, self._trainer, settings)
        self._publisher = Publisher(catalogue, self._languages, corpus, self._learner)
        holders = self._near, rule_filter, self._trainer, self._learner, self._publisher
        self.parts = Parts(catalogue, corpus, *holders, settings, base)

    def save(self, folder: _Path) -> None:
        """Write the articles, the settings and all that has been learned. A failure leaves the last save whole."""
        with self._lock:
            save_engine(self.parts, Path(folder))

    @classmethod
    def load(cls, folder: _Path, concepts: _Path | None = None, *, settings: Settings | None = None) -> Self:
        """An engine that was saved. Under other `settings`, only what depends on those that differ is made again."""
        base = None if concepts is None else Path(concepts)
        return load_engine(lambda base, settings: cls(base, settings=settings), Path(folder), base, settings)

    def publish(
        self, articles: Iterable[Article] | Frame, now: datetime | None = None, *, first_seen: datetime | None = None
    ) -> None:
        """Add articles, or update them. One that is out by `now` may get an earlier date, but no later one.

        A new article with no date is ranked as if it came out at `first_seen`, or else at the latest read.
        """
        articles, seconds = articles_in(articles), seconds_of(now)
        with self._lock:
            self._publisher.publish(articles, seconds, None if first_seen is None else seconds_of(first_seen))

    def observe(self, reads: Iterable[Read | Shown | Engaged] | Frame) -> None:
        """Learn from reads, boxes and engaged times, in order. A read of an unknown id makes a bare article."""
        events = events_in(reads)
        for start in range(0, len(events), _EVENTS_AT_ONCE):
            with self._lock:
                self._learner.observe(events[start : start + _EVENTS_AT_ONCE])

    def withdraw(self, id: str) -> None:
        """Keep an article out of every list until `restore`. Publishing it again does not undo this."""
        self._set_withdrawn(id, True)

    def restore(self, id: str) -> None:
        """Undo `withdraw`."""
        self._set_withdrawn(id, False)

    def _set_withdrawn(self, id: str, withdrawn: bool) -> None:
        check_label(id, "an article's id")
        with self._lock:
            self._catalogue.set_withdrawn(id, withdrawn)

    def embargo(self, id: str, until: datetime | None) -> None:
        """Keep an article out of every list until a time, whatever date it is published with. None lifts this."""
        check_label(id, "an article's id")
        with self._lock:
            self._catalogue.set_embargo(id, -inf if until is None else seconds_of(until))
            self._publisher.changed(self._catalogue.rows([id]).tolist())

    def rename(self, old: str, new: str) -> None:
        """Give an article another id, with all that has been learned of it."""
        check_label(new, "an article's id")
        with self._lock:
            rows = self._known([old])
            if self.article(new):
                raise InputError(f"there is an article {new!r:.60} already; give an id that is free")
            self._catalogue.rename(old, new)
            self._publisher.changed(rows.tolist())

    def merge(self, old: str, new: str) -> None:
        """Make two articles one. `new` stays, with the reads of both, and the id `old` leads to it."""
        with self._lock:
            gone, kept = self._known([old, new]).tolist()
            if gone != kept:
                self._publisher.merge(gone, kept)

    @property
    def rules(self) -> Rules:
        """The site's rules, which start as those of the settings. Assign to change them."""
        return self._rule_filter.rules

    @rules.setter
    def rules(self, rules: Rules) -> None:
        with self._lock:
            self._rule_filter.set(rules)

    def set_home(self, places: Iterable[str] | None) -> None:
        """Correct the home areas with their places' ids, and place the newest articles again. None undoes this."""
        with self._lock:
            self._near.geotags.set_home(None if places is None else listed(places, str, "places"))
            self._publisher.changed(self._near.geotags.recent())

    def set_places(self, id: str, places: Iterable[str] | None) -> None:
        """Give an article these places and no others, whatever it is published with. None undoes this."""
        with self._lock:
            self._publisher.place(self._known([id]).item(), None if places is None else listed(places, str, "places"))

    @contextmanager
    def without_rules(self) -> Iterator[None]:
        """Within this, the calling thread's lists pass over `rules`, which shows what those cost."""
        with self._lock, self._rule_filter.suspended():
            yield

    def training_only(self, models: Collection[str], after_a_story: bool) -> AbstractContextManager[None]:
        """Spares a replay the training of what it does not ask: see `Learner.training_only`."""
        return self._learner.training_only(models, after_a_story)

    def forget(
        self, *, sessions: Iterable[str] = (), readers: Iterable[str] = (), before: datetime | None = None
    ) -> None:
        """Drop all that is held under these ids, and anyone's reads from `before` a time. Counts and weights stay."""
        sessions, readers = listed(sessions, str, "sessions"), listed(readers, str, "readers")
        with self._lock:
            self._learner.forget(sessions, readers, None if before is None else seconds_of(before))

    def refresh(self, models: Iterable[str] | None = None, progress: Progress = silent) -> list[str]:
        """Train the models that learn in batches, and return the names of those that changed.

        With no names, it trains what the defaults need and any model named before, and is nearly free when little
        is new. A model that fails or diverges never replaces the one before; if it was named, that is an error.
        """
        names = None if models is None else listed(models, str, "models")
        for name in names or ():
            check_model(name, list(dict.fromkeys([*MODELS, *near.MODELS])))
        return self._trainer.refresh(names, progress)

    def recommend(
        self,
        history: Iterable[str] = (),
        place: Location | None = None,
        reader: str | None = None,
        context: Mapping[str, str | None] | None = None,
        k: int = 5,
        serendipity: float = 0.0,
        among: Iterable[str] | None = None,
        now: datetime | None = None,
        model: str = "default",
        exclude: Iterable[str] | None = None,
        **narrowing: Unpack[Narrowing],
    ) -> list[Recommendation]:
        """Read next: up to `k` eligible articles, best first, for a reader who has read `history`, oldest first.

        `serendipity`, from 0 to 1, trades likelihood for variety. `among` limits the candidates. With a `reader` and
        no history the list is their front page, which leaves out their last `reads_per_reader` articles.
        `exclude` names what the page shows already, which is left out before the caps are counted.
        `Narrowing` describes `only`, `without`, `since` and `own_site`.
        """
        arguments = history, place, reader, context, k, serendipity, among, now, model, exclude
        return self.answer(ListRequest.of("next", *arguments, **narrowing))

    def explain(
        self,
        history: Iterable[str] = (),
        place: Location | None = None,
        reader: str | None = None,
        context: Mapping[str, str | None] | None = None,
        k: int = 5,
        serendipity: float = 0.0,
        among: Iterable[str] | None = None,
        now: datetime | None = None,
        model: str = "default",
        exclude: Iterable[str] | None = None,
        **narrowing: Unpack[Narrowing],
    ) -> list[Explanation]:
        """The list that `recommend` gives, with what each group of the default model's signals gave each item."""
        arguments = history, place, reader, context, k, serendipity, among, now or datetime.now(UTC), model, exclude
        request = ListRequest.of("next", *arguments, **narrowing)
        with self._lock:
            items = self.answer(request)
            return self._read_next.explain(self._read_next.models[model], self._learner.query_of(request), items)

    def near(
        self,
        place: Location,
        k: int = 5,
        among: Iterable[str] | None = None,
        now: datetime | None = None,
        model: str = "default",
        exclude: Iterable[str] | None = None,
        *,
        history: Iterable[str] = (),
        reader: str | None = None,
        **narrowing: Unpack[Narrowing],
    ) -> list[Recommendation]:
        """Near you: up to `k` eligible articles for a place. Without `among`, only those that are matched to it.

        With a `history` or a `reader`, what they have read is left out, and the default leans to their preferences.
        """
        arguments = history, place, reader, None, k, 0, among, now, model, exclude
        return self.answer(ListRequest.of("near", *arguments, **narrowing))

    def answer(self, request: ListRequest) -> list[Recommendation]:
        """What `recommend` or `near` gives, for a request that is already made up."""
        model = request.model
        check_model(model, MODELS if request.box == "next" else near.MODELS)
        with self._lock:
            query = self._learner.query_of(request)
            if request.box == "next":
                return self._read_next.rank(self._read_next.models.get(model) or _untrained(model), query)
            if model not in ("default", "distance", *self._near.models):
                _untrained(model)
            return self._near.rank(model, self._locality(request.place), query)

    def ranked(self, request: ListRequest, models: Iterable[str]) -> list[list[str]]:
        """The ids that each of several models of Read next would list, with no time spent on reasons."""
        with self._lock:
            query, ready = self._learner.query_of(request), self._read_next.models
            return [self._read_next.ids(ready.get(name) or _untrained(name), query) for name in models]

    def article(self, id: str) -> Article | None:
        """The article that has this id, withdrawn or not."""
        row = self._catalogue.row_of.get(id)
        return None if row is None else self._catalogue.articles[row]

    def is_out(self, id: str, now: datetime | None = None) -> bool:
        """Whether an article is published by `now`, and neither withdrawn nor under embargo."""
        row = self._catalogue.row_of.get(id)
        return row is not None and self._catalogue.is_out(row, seconds_of(now))

    def copies_of(self, id: str) -> list[str]:
        """The ids of the articles that the rule `one_copy` takes for the same story as this one."""
        with self._lock:
            return [self._catalogue.articles[row].id for row in self._rule_filter.copies_of(self._known([id])[0])]

    def has_label(self, key: str, value: str) -> bool:
        """Whether any article has this label, by a filter's key."""
        return label(key, value) in self._catalogue.labels

    def place(self, location: Location) -> Place | None:
        """What this site takes a name or a pair of coordinates to mean; None for a mere label."""
        with self._lock:
            return self._locality(location).place

    def places_of(self, id: str) -> list[str]:
        """The names of an article's places: its tags, or else those that its text surely names."""
        with self._lock:
            return [locality.name for locality in self._near.geotags.localities_of(self._known([id])[0])]

    def is_about(self, id: str, place: Location) -> bool:
        """Whether a place is among those of an article, and is not a namesake of one."""
        with self._lock:
            key, rows = self._locality(place).key, self._catalogue.rows([id])
            return any(locality.key == key for row in rows for locality in self._near.geotags.localities_of(row))

    def location_of(self, id: str) -> str | None:
        """The one place that a story is set in, a town if it has one, in a form that `near` takes."""
        with self._lock:
            found = self._near.geotags.localities_of(self._known([id])[0])
        locality = min(found, key=lambda each: bool(each.place and each.place.is_area), default=None)
        return locality and (locality.place.id if locality.place else locality.name)

    @property
    def language(self) -> str:
        """The tag of the language that most stories are in, and until there are some, of that of the settings."""
        return self._languages.usual

    @property
    def locator(self) -> Locator:
        """The site's view of the gazetteer."""
        return self._near.localities.locator

    def reader_vector(
        self,
        history: Iterable[str] = (),
        place: Location | None = None,
        reader: str | None = None,
        context: Mapping[str, str | None] | None = None,
        model: str = "default",
    ) -> Floats:
        """A reader's point on a model's map, Wr. The paper's three models use only the history."""
        with self._lock:
            query, paper = (
                self._learner.query_of(ListRequest.of("next", history, place, reader, context)),
                self._paper(model),
            )
            if paper:
                return paper.map.reader_vector(np.array(query.history, np.int32))
            return self._signals.reader_vector(query)

    def article_vectors(self, ids: Iterable[str], model: str = "default") -> Floats:
        """Articles' points on a model's map, Aa, a row for each. Affinity is the product with a reader's point."""
        with self._lock:
            rows, paper = self._known(ids), self._paper(model)
            return (paper.map if paper else self._signals).article_vectors(rows)

    def _paper(self, model: str) -> MapModel | None:
        check_model(model, ("default", *MAPS))
        return None if model == "default" else self._read_next.maps.get(model) or _untrained(model)

    def _known(self, ids: Iterable[str]) -> Rows:
        ids = listed(ids, str, "ids")
        for id in ids:
            if id not in self._catalogue.row_of:
                raise InputError(f"there is no article {id!r:.60}; publish it first")
        return self._catalogue.rows(ids)

    def _locality(self, location: Location | None) -> Locality:
        return self._signals.surroundings.resolve(checked_location(location))


def _untrained(model: str) -> NoReturn:
    raise NotTrainedError(f'the model "{model}" is not trained; call refresh(models=["{model}"]) first')
