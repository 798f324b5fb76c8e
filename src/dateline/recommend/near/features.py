"""What an article's text says about whether it belongs to a place."""

from itertools import islice

import numpy as np

from dateline.core.arrays import Floats, Rows, grown, kernel
from dateline.core.checkpoint import State
from dateline.places.geotags import Geotags
from dateline.places.localities import RELATIONS, Localities, Locality
from dateline.text.corpus import Corpus
from dateline.text.keywords import Keywords
from dateline.text.numbering import Renumbering

_R = len(RELATIONS)
PRIOR = {
    **{f"names {relation}": weight for relation, weight in zip(RELATIONS, (3.0, 1.0, 0.2, 0.5, 0.1), strict=True)},
    **{f"like tagged {relation}": w for relation, w in zip(RELATIONS, (1.0, 0.2, 0.1, 0.1, 0.1), strict=True)},
    **{f"like naming {relation}": w for relation, w in zip(RELATIONS, (0.6, 0.2, 0.0, 0.1, 0.0), strict=True)},
    "closest tagged there": 1.0,
    "closest tagged anywhere": -0.4,
    "size of the places of the like": 0.0,
    "places named": -0.3,
    "words": 0.5,
    "peculiar words": 0.0,
    "name": 1.0,
    "topics": 0.3,
    "tagged there": 0.0,
    **{f"tagged {relation}": 0.0 for relation in RELATIONS[1:]},
    "population": 0.0,
    "constant": -7.0,
}
"""Each feature, and its weight in the log odds until tags have taught better."""

_COLUMN = {name: n for n, name in enumerate(PRIOR)}
_NAMES, _LIKE_TAGGED, _LIKE_NAMING = (_COLUMN[f"{kind} there"] for kind in ("names", "like tagged", "like naming"))
_CLOSEST_THERE, _CLOSEST, _SIZES, _PLACES_NAMED = range(_COLUMN["closest tagged there"], _COLUMN["words"])
_TAGGED_AROUND = slice(_COLUMN["tagged there"] + 1, _COLUMN["population"])

_NEIGHBOURS, _DEPTH = 24, 200
_MOST_DESCRIBING = 100


class Neighbours:
    """Each article's closest others by keywords, as of when it was published."""

    def __init__(self) -> None:
        self.entry: Rows = np.zeros(0, np.int32)
        """By catalogue row. Entry 0 stays blank, for articles with no text."""
        self.rows: Rows = np.zeros((1, _NEIGHBOURS), np.int32)
        self.cosines: Floats = np.zeros((1, _NEIGHBOURS), np.float32)
        self._size = 1

    def update(self, keywords: Keywords, rows: list[int], catalogue_size: int) -> None:
        """Find the neighbours of these articles."""
        self.entry = grown(self.entry, catalogue_size)
        for row in rows:
            others, cosines = keywords.nearest(row, _NEIGHBOURS, _DEPTH)
            if len(others) and not self.entry[row]:
                self.entry[row], self._size = self._size, self._size + 1
                self.rows, self.cosines = grown(self.rows, self._size), grown(self.cosines, self._size)
            entry, size = self.entry[row], len(others)
            self.rows[entry, :size], self.cosines[entry, :size], self.cosines[entry, size:] = others, cosines, 0

    def state(self) -> State:
        return {"entry": self.entry, "rows": self.rows[: self._size], "cosines": self.cosines[: self._size]}

    def load(self, state: State, numbers: Renumbering) -> None:
        rows = numbers.rows[state["rows"]]
        self.entry, self._size = numbers.by_text(state["entry"]), len(rows)
        self.rows, self.cosines = rows.clip(0), state["cosines"] * (rows >= 0)


class PlaceFeatures:
    """Measures `PRIOR`'s features. None of them reads an article's own tags, so tagged articles can teach them."""

    def __init__(self, corpus: Corpus, keywords: Keywords, localities: Localities, geotags: Geotags) -> None:
        self._corpus, self._keywords, self._localities, self._geotags = corpus, keywords, localities, geotags

    def measure(
        self, locality: Locality, rows: Rows, neighbours: Neighbours, topics: Floats, hidden: int = -1
    ) -> Floats:
        """Features by articles, as if the article `hidden` had no tags. `topics` holds a topic model's scores."""
        tags, number = self._geotags, self._localities.number.get(locality.key, -1)
        relations = self._localities.distances(locality).relations
        links = tags.spans, tags.places, tags.weights, tags.sizes
        out = np.zeros((len(PRIOR), len(rows)), np.float32)
        _measure(*links, neighbours.entry, neighbours.rows, neighbours.cosines, relations, rows, hidden, out)

        tagged = tags.tagged.get(number, {})
        own = tagged or tags.mentioning.get(number, {})
        describing = [row for row in islice(reversed(own), _MOST_DESCRIBING) if row != hidden]
        out[_COLUMN["words"]] = np.log1p(50 * self._keywords.similarity(describing, 1.0, rows))
        peculiarity = self._keywords.peculiarity(describing, len(own) - (hidden in own), rows)
        out[_COLUMN["peculiar words"]] = np.log1p(20 * peculiarity)
        out[_COLUMN["name"]] = (
            3 * self._keywords.holding(self._corpus.terms(locality.name.partition(",")[0]), rows) ** 2
        )
        out[_COLUMN["topics"]] = np.log1p(20 * np.maximum(topics, 0))
        out[_COLUMN["tagged there"]] = np.log1p(len(tagged) - (hidden in tagged)) / 2
        # To name a region says much of a town that has the region's news to itself, and little of one among many.
        around = tags.sizes[: len(relations)].astype(np.float32) @ relations[: len(tags.sizes)]
        if hidden >= 0:
            around -= relations[tags.places[slice(*tags.spans[hidden, :2])]].sum(axis=0)
        out[_TAGGED_AROUND] = np.log1p(np.maximum(around[1:, None], 0)) / 2 - 1.5
        out[_COLUMN["population"]] = np.log10(1000 + (locality.place.population if locality.place else 0)) - 4.5
        out[_COLUMN["constant"]] = 1
        return out


@kernel
def _measure(
    spans: Rows,
    places: Rows,
    weights: Floats,
    sizes: Rows,
    entries: Rows,
    others: Rows,
    cosines: Floats,
    relations: Floats,
    rows: Rows,
    hidden: int,
    out: Floats,
) -> None:
    sums = np.empty(3 * _R, np.float32)
    for n, row in enumerate(rows):
        sums[:] = 0
        named = votes = size = closest = closest_there = np.float32(0)
        for link in range(spans[row, 1], spans[row, 2]):
            named += weights[link]
            for relation in range(_R):
                sums[_NAMES + relation] += weights[link] * relations[places[link], relation]
        entry = np.uint32(entries[row])  # unsigned, or each index is tested for counting from the end
        for k in range(_NEIGHBOURS):
            other, cosine = np.uint32(others[entry, k]), cosines[entry, k]
            if cosine <= 0:
                break
            vote = cosine * cosine * cosine  # one story on the same subject says more than many loosely like it
            tags_end = spans[other, 1]
            for link in range(tags_end if other == hidden else spans[other, 0], tags_end):
                place = np.uint32(places[np.uint32(link)])
                for relation in range(_R):
                    sums[_LIKE_TAGGED + relation] += vote * relations[place, relation]
                votes, size = votes + vote, size + vote * np.sqrt(np.sqrt(np.float32(sizes[place])))
                closest, closest_there = max(closest, cosine), max(closest_there, cosine * relations[place, 0])
            for link in range(tags_end, spans[other, 2]):
                place, weight = np.uint32(places[np.uint32(link)]), vote * weights[np.uint32(link)]
                for relation in range(_R):
                    sums[_LIKE_NAMING + relation] += weight * relations[place, relation]
        for relation in range(_R):
            out[_NAMES + relation, n] = 2 * min(sums[_NAMES + relation], 1.5)
            out[_LIKE_TAGGED + relation, n] = np.log1p(100 * sums[_LIKE_TAGGED + relation] / (votes + 1e-3)) / 2
            out[_LIKE_NAMING + relation, n] = np.log1p(100 * sums[_LIKE_NAMING + relation]) / 2
        out[_CLOSEST_THERE, n], out[_CLOSEST, n] = 4 * closest_there, 4 * closest
        out[_SIZES, n], out[_PLACES_NAMED, n] = np.log1p(size / (votes + 1e-3)), np.log1p(named)
