"""Near you: from a place to a list, by any of its models."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from dateline.core.arrays import Doubles, Rows
from dateline.core.catalogue import Catalogue
from dateline.core.checkpoint import State
from dateline.core.progress import Progress
from dateline.errors import TrainingError
from dateline.papers import lsa
from dateline.places.localities import FAR, Locality
from dateline.recommend.candidates import NO_ROWS
from dateline.recommend.grounds import PINNED, in_order
from dateline.recommend.listing import Item
from dateline.recommend.near.classifier import PlaceClassifier
from dateline.recommend.near.default import DefaultNear
from dateline.recommend.near.evidence import Evidence
from dateline.recommend.near.features import PlaceFeatures
from dateline.recommend.near.matches import PlaceMatches
from dateline.recommend.query import Query
from dateline.recommend.reasons import PLAIN
from dateline.recommend.rules import RuleFilter, around
from dateline.recommend.signals.all import Signals
from dateline.records import Reason, Recommendation
from dateline.settings import Settings
from dateline.text.corpus import Corpus
from dateline.text.numbering import Renumbering

MODELS = ("default", "distance", *lsa.MODELS)
_TOPICS_OF_DEFAULT = "esa"
_FEWEST_FOR_TOPICS = 50
_GROUNDS = in_order("local")
_CANDIDATES_PER_ITEM, _WIDER_SEARCH = 4, 1_000


class NearYou:
    """Holds what the site knows of places. Training returns a new model, which the caller then installs."""

    def __init__(
        self,
        catalogue: Catalogue,
        corpus: Corpus,
        signals: Signals,
        rule_filter: RuleFilter,
        settings: Settings,
        concepts: Path | None,
    ) -> None:
        self._catalogue, self._corpus, self._signals = catalogue, corpus, signals
        self._rule_filter, self._settings = rule_filter, settings
        self.localities, self.geotags = localities, geotags = signals.localities, signals.geotags
        self.evidence = Evidence(corpus, localities, geotags, settings.topics.fewest_reads)
        classifier = PlaceClassifier.untaught(
            PlaceFeatures(corpus, signals.keywords, localities, geotags), settings.seed
        )
        self.matches = PlaceMatches(signals, classifier)
        self.default = DefaultNear(self.matches, signals, settings.seed)
        self._trainer = lsa.TopicModels(catalogue, corpus, self.evidence, settings, concepts)
        self.models: dict[str, lsa.TopicModel] = {}

    def publish(self, rows: list[int]) -> None:
        """Let every model rank new or edited articles, once the signals hold them."""
        classifier = self.matches.classifier
        classifier.fit(len(self._catalogue))
        self.matches.clear()
        self.default.clicks.publish(len(self._catalogue))
        classifier.neighbours.update(self._signals.keywords, rows, len(self._catalogue))
        for model in (*self.models.values(), classifier.topics):
            if model:
                model.update(np.array(rows, np.int32))

    def train_topics(self, name: str, progress: Progress) -> lsa.TopicModel:
        """One of the paper's models or baselines."""
        self.evidence.recount()
        self.matches.classifier.remembered.clear()
        return self._trainer.train(name, progress)

    def train_default(self, progress: Progress) -> PlaceClassifier:
        """The default's neighbours, topics and weights, from the text and the tags as they now stand."""
        seed = self._settings.seed
        classifier = PlaceClassifier.untaught(self.matches.classifier.features, seed)
        progress("Finding related stories", 0, None)
        classifier.neighbours.update(self._signals.keywords, list(self._corpus.bags), len(self._catalogue))
        if len(self._corpus.bags) >= _FEWEST_FOR_TOPICS and (self.geotags.used or self.evidence.reads):
            with suppress(TrainingError):  # texts that share no words have no topics
                classifier = classifier._replace(topics=self.train_topics(_TOPICS_OF_DEFAULT, progress))
        classifier.learn(self.localities, self.geotags, self.evidence, seed, progress)
        return classifier

    def state(self) -> State:
        """What training has made."""
        classifier = self.matches.classifier
        models = self.models | ({"default": classifier.topics} if classifier.topics else {})
        return {
            "topics": self._trainer.state_of(models),
            "neighbours": classifier.neighbours.state(),
            "weights": classifier.ranker.state(),
            "evidence": self.evidence.recounted(),
        }

    def load(self, state: State, numbers: Renumbering) -> None:
        """Take on what training has made, here or in another process, and show it the texts that it has not seen."""
        models = self._trainer.loaded(state["topics"], numbers)
        classifier = PlaceClassifier.untaught(self.matches.classifier.features, self._settings.seed)
        classifier.ranker.load(state["weights"])
        classifier.neighbours.load(state["neighbours"], numbers)
        classifier.neighbours.update(self._signals.keywords, numbers.unseen.tolist(), len(self._catalogue))
        for model in models.values() if len(numbers.unseen) else ():
            model.update(numbers.unseen)
        self.evidence.load_recounted(state["evidence"], numbers.rows)
        self.matches.classifier, self.models = classifier._replace(topics=models.pop("default", None)), models

    def rank(self, model: str, locality: Locality, query: Query) -> list[Recommendation]:
        """The best `k` of `among`, or of the stories that the model can match to the place."""
        rule_filter, slots = self._rule_filter, self._rule_filter.reserved(query, "near")
        count, is_shortlisted = query.k - len(slots), model == "default" and query.among is None
        for reach in (_CANDIDATES_PER_ITEM * query.k, max(query.k, _WIDER_SEARCH)):
            if is_shortlisted:
                rows, _, scores = self.default.ranked(locality, query, NO_ROWS, reach)
            else:
                rows, scores = self._scored(model, locality, query, self._signals.eligible(query, query.among))
            best = rule_filter.best(query, rows, scores, count, slots, _GROUNDS)
            if len(best) == count or len(rows) < reach or not is_shortlisted:  # or the caps left too few
                break
        articles, reasons = self._catalogue.articles, self._reasons(model, locality, query, best)
        if slots:
            best, reasons = around(best, slots), [PLAIN[PINNED]] * len(slots) + reasons
        return [Recommendation(articles[item[1]], item[2], reason) for item, reason in zip(best, reasons, strict=True)]

    def _scored(self, model: str, locality: Locality, query: Query, rows: Rows) -> tuple[Rows, Doubles]:
        if not len(rows):
            return rows, np.zeros(0)
        if model == "default":
            return rows, self.default.ranked(locality, query, rows, None)[2]
        if model == "distance":
            # The paper's baseline: minus the kilometres to a story's nearest place. The newer wins a tie.
            rows = rows[np.argsort(-self._signals.freshness.born[rows], kind="stable")]
            scores = -self.geotags.nearest(locality, rows)[0]
            matched = scores >= -self._settings.near.radius_km
        else:
            scores = self.models[model].scores(locality.key, rows)
            matched = scores != 0
        kept = matched if query.among is None else slice(None)
        return rows[kept], scores[kept].astype(float)

    def _reasons(self, model: str, locality: Locality, query: Query, items: list[Item]) -> list[Reason]:
        if model == "default":
            return self.matches.reasons(locality, query, items)
        rows = np.array([item[0] for item in items], np.int32)
        if model == "distance":
            return [
                self.geotags.where(locality, link) if km < FAR else Reason("no-distance", place=locality.name)
                for km, link in zip(*self.geotags.nearest(locality, rows), strict=True)
            ]
        return [self.models[model].reason(locality.key, row) for row in rows.tolist()]
