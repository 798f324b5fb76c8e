"""Decide which names in a text are places, and which of their namesakes.

The odds that a name means a place are the place's weight over the name's frequency as a word: Leeds is as large as
its name is common, and Police in Poland is not. The words around it and the other places in the story then move
the odds. A name keeps one meaning throughout a story.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import log10

import numpy as np

from dateline.arrays import Doubles, top
from dateline.places.atlas import Atlas
from dateline.places.cues import Context, Cue
from dateline.places.geography import Home, Points, lift
from dateline.places.place import Mention, Place, Sense
from dateline.places.spans import Span, spans

# Odds and evidence are in powers of ten.
_BIAS = -1.3
_RAREST_WORD = 3.2
_PHRASE = 3.0
_UNCASED = 0.5
_SHARED = 0.7
_GEOGRAPHY = 0.55
_HOPELESS = -3.0

_ANCHORS = 48
_ROUNDS = 2


@dataclass(slots=True)
class _Name:
    """Every use of one name in a story."""

    key: str
    senses: tuple[Sense, ...]
    uses: list[tuple[Span, Cue]] = field(default_factory=list)

    def evidence(self, atlas: Atlas) -> list[float]:
        """For each use, the log odds of a place, before that place's weight and whereabouts are counted."""
        zipf = _PHRASE if " " in self.key else max(_RAREST_WORD, atlas.world.zipf(self.key))
        cues = [cue for _, cue in self.uses]
        best = max(cue.weight for cue in cues)
        shared = _SHARED * best
        if any(cue.personal for cue in cues):
            shared = min(shared, best - 1.5) if best < 1 else 0
        if all(cue.uncased for cue in cues):
            shared -= _UNCASED + max(0, zipf - 4.5)
        return [_BIAS - zipf + cue.weight + max(-1.5, shared) for cue in cues]


def find_mentions(text: str, atlas: Atlas, home: Home) -> list[Mention]:
    """The places in `text` that are likelier than not, in order."""
    names, evidence = [], []
    for name in _names(text, atlas):
        odds = name.evidence(atlas)
        if max(odds) + log10(name.senses[0].weight) > _HOPELESS:
            names.append(name)
            evidence.append(odds)
    if not names:
        return []
    mentions = []
    for name, odds, weights in zip(names, evidence, _weigh(names, [max(odds) for odds in evidence], home), strict=True):
        place, strength = _chosen(name.senses, *weights)
        for (span, cue), own in zip(name.uses, odds, strict=True):
            if (total := own + strength) > 0:
                share = float(weights[0].max() / weights[0].sum())
                mentions.append(Mention(span.start, span.end, place, share / (1 + 10**-total), cue.dateline))
    return sorted(mentions, key=lambda mention: mention.start)


def _names(text: str, atlas: Atlas) -> list[_Name]:
    """A bare "Paris" joins the story's first "Paris, Texas", and a later "Paris, France" stands apart."""
    context = Context(text)
    found = list(spans(text, atlas))
    settled = {span.key: span.senses for span in reversed(found) if span.qualified}
    names: dict[tuple[str, str], _Name] = {}
    for span in found:
        senses = span.senses if span.qualified else settled.get(span.key, span.senses)
        name = names.setdefault((span.key, senses[0].place.id), _Name(span.key, senses))
        name.uses.append((span, context.cue(span)))
    return list(names.values())


def _chosen(senses: Sequence[Sense], weights: Doubles, lifts: Doubles) -> tuple[Place, float]:
    best = int(weights.argmax())
    return senses[best].place, log10(senses[best].weight) + _GEOGRAPHY * log10(lifts[best])


@lru_cache(10_000)
def _arrays(senses: tuple[Sense, ...]) -> tuple[Doubles, ...]:
    return (np.array([sense.weight for sense in senses]), *Points.of([sense.place for sense in senses]))


def _weigh(names: Sequence[_Name], evidence: Sequence[float], home: Home) -> list[tuple[Doubles, Doubles]]:
    """For each name, its senses' weights given the whole story, and the lifts that the story gave them."""
    priors, *columns = (np.concatenate(part) for part in zip(*(_arrays(name.senses) for name in names), strict=True))
    points = Points(*columns)
    sizes = [len(name.senses) for name in names]
    owner = np.repeat(np.arange(len(names)), sizes)
    odds = priors * 10 ** np.array(evidence)[owner]
    lifts = at_home = 1 + home.lift(points)
    for _ in range(_ROUNDS if len(names) > 1 else 0):
        weights = priors * lifts
        placeness = np.bincount(owner, odds * lifts**_GEOGRAPHY)
        belief = weights / np.bincount(owner, weights)[owner] * (placeness / (1 + placeness))[owner]
        anchors = top(belief, _ANCHORS)
        support = lift(points, Points(*(column[anchors] for column in points)))
        lifts = at_home + (support * (owner[:, None] != owner[anchors])) @ belief[anchors]
    weights, ends = priors * lifts, np.cumsum(sizes).tolist()
    return [(weights[end - size : end], lifts[end - size : end]) for size, end in zip(sizes, ends, strict=True)]
