"""Decide which names in a text are places, and which of their namesakes.

The odds that a name means a place are the place's weight over the name's frequency as a word: Leeds is as large as
its name is common, and Police in Poland is not. The words around it and the other places in the story then move
the odds. A name keeps one meaning throughout a story.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from math import log10

import numpy as np

from dateline.places.atlas import Atlas
from dateline.places.cues import Cue, EnglishContext, usage
from dateline.places.distance import kilometres
from dateline.places.geography import SIZE, Points, lift
from dateline.places.home import Home
from dateline.places.inflected import inflected_spans
from dateline.places.lexicon import lexicon
from dateline.places.other_cues import LeadingWords, OtherContext
from dateline.places.place import RAREST, Mention, Sense
from dateline.places.spans import LIST_GOES_ON, PART_OF, Span, spans
from dateline.places.unspaced import unspaced_spans

# Odds and evidence are in powers of ten.
_BIAS = -1.5
_MARGIN = 0.2  # the part of the bias that only keeps doubtful names out, and takes nothing from confidence
_ORDINARY, _UNCASED = 0.4, 0.8  # against an ordinary word, and more if no capital of it was needed
_PERSON, _NO_CUE = 2.2, 0.3
_SHARED = 0.9  # the part of a name's best cue that counts for all its uses
_GEOGRAPHY = 0.4  # nearness picks a namesake, but many a surname is also a town nearby
_HOPELESS = -2.0
_AREA = 1.0  # "Florida Highway Patrol" names no place, but it tells where the story is
# In a story whose other places lie together, a small town far from them is likelier a person or an unlisted village.
_ALONE, _TOGETHER_LIFT, _APART_LIFT, _SMALL_TOWN = 3.0, 100, 100, 100_000
# So is any but a great city that lies outside the country whose vocabulary the story has.
_ABROAD_LIFT, _CITY = 2, 1_000_000
_SUBURB, _SUBURB_KM = 20_000, 100

_ANCHORS = 48
_ROUNDS = 3


@dataclass(slots=True)
class _Name:
    """Every use of one name in a story."""

    key: str
    senses: tuple[Sense, ...]
    uses: list[tuple[Span, Cue]] = field(default_factory=list)

    def is_vouched_for(self) -> bool:
        """Whether the text leaves no doubt: it names the region too, or puts "in" before a name that one town has."""
        is_unique = sum(not sense.place.is_area for sense in self.senses) == 1
        return any(span.qualified or (is_unique and cue.weight >= 1) for span, cue in self.uses)

    @property
    def country(self) -> str:
        """That of its weightiest sense."""
        return self.senses[0].place.country or self.senses[0].place.id

    def may_be_a_word(self) -> bool:
        """Whether it is an ordinary word that would have had a capital anyway."""
        return all(span.word.ordinary and cue.uncased for span, cue in self.uses)

    def evidence(self) -> list[float]:
        """For each use, the log odds of a place, before that place's weight and whereabouts are counted."""
        cues = [cue for _, cue in self.uses]
        best = max(cue.weight for cue in cues)
        is_person = 2 * sum(cue.personal for cue in cues) > sum(cue.weight >= 1 for cue in cues)
        never_capital = best < 1 and all(cue.uncased for cue in cues)
        found = []
        # A person is introduced in full, so a name that is no word and always stands alone is seldom a surname.
        is_bare = all(0 <= cue.weight <= _NO_CUE and span.word.zipf <= RAREST for span, cue in self.uses)
        for span, cue in self.uses:
            odds = _BIAS + _MARGIN * is_bare + cue.weight - span.word.zipf
            # "In Essen" does not make a town of "das Essen".
            is_word = span.word.ordinary and cue.uncased and cue.weight <= _NO_CUE
            if span.word.ordinary:
                odds -= _ORDINARY + _UNCASED * (never_capital or is_word)
            if is_person:
                # After "Mr Lincoln", a "Lincoln" is the man unless its own words say otherwise.
                odds -= _PERSON * (cue.weight <= _NO_CUE)
            elif not (cue.personal or is_word):
                odds += _SHARED * max(0, best)
            found.append(odds)
        return found


def find_mentions(text: str, atlas: Atlas, home: Home, language: str, leading: LeadingWords) -> list[Mention]:
    """The names in `text` that are likelier places than not. Confidence is the chance of being that very place."""
    names, evidence = [], []
    for name in _names(text, atlas, language, leading):
        odds = name.evidence()
        if max(odds) + log10(name.senses[0].weight) > _HOPELESS:
            names.append(name)
            evidence.append(odds)
    if not names:
        return []
    mentions = []
    # A site's home area says more than a story's vocabulary can.
    codes = usage(text) if language == "en" and not home.is_known else {}
    countries = {country.id: factor for code, factor in codes.items() if (country := atlas.world.territory(code))}
    lifts = _lifts(names, [max(odds) for odds in evidence], home, countries)
    named_in = Counter[str | None](name.country for name in names)
    is_located = max(map(max, lifts)) > _TOGETHER_LIFT
    for name, odds, lifted in zip(names, evidence, lifts, strict=True):
        weights = [sense.weight**SIZE * factor for sense, factor in zip(name.senses, lifted, strict=True)]
        best = weights.index(max(weights))
        place, weight = name.senses[best]
        strength = log10(weight) + _GEOGRAPHY * log10(lifted[best])
        share = (
            weight
            * lifted[best]
            / sum(sense.weight * factor for sense, factor in zip(name.senses, lifted, strict=True))
        )
        if place.kind == "town" and not name.is_vouched_for():
            is_apart = is_located and lifted[best] < _APART_LIFT and place.population < _SMALL_TOWN
            is_abroad = bool(countries) and lifted[best] < _ABROAD_LIFT and place.population < _CITY
            strength -= _ALONE * (is_apart or is_abroad)
        is_stated = any(span.qualified or cue.dateline for span, cue in name.uses)
        may_be_a_word = name.may_be_a_word() and named_in[place.country] <= (name.country == place.country)
        is_unsupported = lifted[best] < _ABROAD_LIFT or may_be_a_word
        if is_unsupported and not is_stated and home.is_implausible(place, may_be_a_word=may_be_a_word):
            continue
        for (span, cue), own in zip(name.uses, odds, strict=True):
            if (total := own + strength) > 0:
                confidence = share / (1 + 10 ** -(total + _MARGIN))
                mentions.append(Mention(span.start, span.end, place, confidence, cue.dateline, span.name))
    mentions.sort(key=lambda mention: mention.start)
    namesakes = {first.place for first, second in pairwise(mentions) if _is_namesake_of_a_suburb(text, first, second)}
    return [mention for mention in mentions if mention.place not in namesakes] if namesakes else mentions


def _is_namesake_of_a_suburb(text: str, first: Mention, second: Mention) -> bool:
    """ "Headingley in Leeds" is not the one in Manitoba, although the gazetteer may have no other."""
    small, large = first.place, second.place
    if small.is_area or large.is_area or small.population >= min(_SUBURB, large.population):
        return False
    if not (gap := PART_OF.fullmatch(text, first.end, second.start)):
        return False
    if gap[0] == ", " and (small.country == large.country or LIST_GOES_ON.match(text, second.end)):
        return False
    return kilometres(small.latitude, small.longitude, large.latitude, large.longitude) > _SUBURB_KM


def _names(text: str, atlas: Atlas, language: str, leading: LeadingWords) -> list[_Name]:
    """A bare "Paris" joins the story's first "Paris, Texas", and a later "Paris, France" stands apart."""
    if language == "en":
        cue, found = EnglishContext(text, atlas.world.word).cue, list(spans(text, atlas))
    else:
        words = lexicon(language)
        found = list((unspaced_spans if words.is_unspaced else inflected_spans)(text, atlas, words))
        cue = OtherContext(text, words, leading, found).cue
    settled = {span.key: span.senses for span in reversed(found) if span.qualified}
    names: dict[tuple[str, str], _Name] = {}
    for span in found:
        senses = span.senses if span.qualified else settled.get(span.key, span.senses)
        name = names.setdefault((span.key, senses[0].place.id), _Name(span.key, senses))
        name.uses.append((span, cue(span)))
    return list(names.values())


def _lifts(
    names: Sequence[_Name], evidence: Sequence[float], home: Home, countries: dict[str, float]
) -> list[list[float]]:
    """For each sense of each name, how many times likelier the home area, `countries` and the other names make it.

    Each round, the senses believed most become the anchors of the next. Their number is fixed, so time is linear.
    """
    senses = [sense for name in names for sense in name.senses]
    by_country = [1.0 + countries.get(sense.place.country or "", 0) for sense in senses]
    if len(names) == 1 and not home.is_known:
        return [by_country]
    sizes = [len(name.senses) for name in names]
    owner = np.repeat(np.arange(len(names)), sizes)
    points, priors = Points.of([sense.place for sense in senses]), np.array([sense.weight for sense in senses])
    areas = np.array([name.senses[0].place.is_area for name in names])
    odds = priors * 10 ** (evidence + _AREA * areas)[owner]
    lifts = at_home = by_country + home.lift(points)
    for _ in range(_ROUNDS if len(names) > 1 else 0):
        weights = priors**SIZE * lifts
        odds_of_place = np.bincount(owner, odds * lifts**_GEOGRAPHY)
        belief = weights * (odds_of_place / (1 + odds_of_place) / np.bincount(owner, weights))[owner]
        anchors = np.argsort(-belief, kind="stable")[:_ANCHORS]
        support = lift(points, points.take(anchors)) * (owner[:, None] != owner[anchors])
        lifts = at_home + support @ belief[anchors]
    flat = iter(lifts.tolist())
    return [list(islice(flat, size)) for size in sizes]
