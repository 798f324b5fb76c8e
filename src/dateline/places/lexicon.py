"""The names of places as one language writes them, and the ordinary words that they can be mistaken for."""

import re
import threading
from collections import Counter, defaultdict
from functools import cache, lru_cache
from itertools import islice

from dateline.places import affixes, wordlists
from dateline.places.gazetteer import Gazetteer, gazetteer
from dateline.places.names import UNSPACED, fold, fold_word, skeleton, sound
from dateline.places.place import RAREST, NameEntry, Place, Sense, Word
from dateline.places.wordlists import lower
from dateline.text.language import speakers

# A place's weight is its population, times these. The fewer a language's speakers, the more it says of their towns.
_ENGLISH_SPEAKERS, _FEWEST_SPEAKERS = 5e8, 3e6
_ABROAD = {"town": 0.1, "region": 0.15, "country": 3.0}
# Without capitals a foreign name has fewer rivals, since it is plainly no word, and a village's name has more.
_ABROAD_UNCASED, _AT_HOME_UNCASED = {"town": 1.0, "region": 2.5, "country": 25.0}, 10
_WORLD_CITY = 1e6

# These are on the Zipf scale.
_RAREST_LISTED = 1.8
_INFLECTED, _GENITIVE = 0.3, 0.7
_ANOTHER_WORD = 1.5
_LETTER_SHORT = 0.4
_BY_EAR, _KNOWN_IN_ENGLISH, _COMMONEST_BY_EAR = 1.0, 3.3, 4.5

_KNOWN_BY_EAR, _SHORT_NAME = 3e5, 5
_MOST_EXAMPLES, _MANY_ENDINGS = 400, 6
_LAST_VOWEL, _UMLAUTS = re.compile("[aou](?=u?[^aeiou]*$)"), {"a": "ä", "o": "ö", "u": "ü"}
_loading = threading.Lock()


class Lexicon:
    """One language's view of the gazetteer. Every `key` is a folded name. Threads may share one."""

    def __init__(self, language: str, world: Gazetteer) -> None:
        self.language, self.world = language, world
        self.zipfs, self._lemmas = wordlists.zipfs(language, _RAREST_LISTED), wordlists.lemmas(language)
        self._endonyms = world.endonyms(language)
        self.countries: dict[str, NameEntry] = {}
        """By key, the countries and continents under their names in this language."""
        self._phrases_of: defaultdict[str, list[str]] = defaultdict(list)
        for code, name in wordlists.territories(language):
            if country := world.territory(code):
                self.countries[key := fold(name)] = NameEntry(country, country.population, country.population, name)
                self._phrases_of[skeleton(key)].append(key)
        self._country_names = {entry.place.id: entry.spellings for entry in reversed(self.countries.values())}
        self._starts = {key[:end] for key in self.countries for end, letter in enumerate(key) if letter == " "}
        self._at_home = _at_home(language, world)

        examples = [entry.spellings for entry in self.countries.values()]
        self.has_capitals = not examples or any(name[0].isupper() for name in examples)
        self.is_unspaced = any(re.match(f"[{UNSPACED}]", name) for name in examples)
        common = list(islice(self.zipfs, 100, 600))
        self.capitalises_nouns = sum(map(self._is_only_capitalised, common)) > len(common) / 10
        examples = [*map(lower, examples), *map(lower, islice(self._endonyms.values(), _MOST_EXAMPLES))]
        self.prefixes = {} if self.has_capitals or self.is_unspaced else affixes.prefixes(examples, self.zipfs)
        # Without capitals, endings would make too many ordinary words look like names.
        self._endings = affixes.endings(examples, self.zipfs, self._can_be_form) if self.has_capitals else {}
        self.inflects = len(self._endings) >= _MANY_ENDINGS

        self._by_sound: defaultdict[str, list[str]] = defaultdict(list)
        """A language in another alphabet spells foreign names by ear, and the gazetteer has few of its spellings."""
        if examples and not self.is_unspaced and not any(map(str.isascii, self.countries)):
            for key in world.best_known(_KNOWN_BY_EAR, _KNOWN_IN_ENGLISH):
                if len(heard := sound(key)) >= _SHORT_NAME:
                    self._by_sound[heard].append(key)

        remember = lru_cache(50_000)
        self.senses, self.bases, self.word = remember(self._senses), remember(self._bases), remember(self._word)
        self.phrases, self.spelling = remember(self._phrases), remember(self._spelling)
        self.is_ordinary, self._lemma = remember(self._is_ordinary), remember(self._lemmas.get)
        self._entries = remember(self._entries_of)

    def zipf(self, word: str) -> float:
        """log₁₀ of a word's uses in a billion, or 0 for one that is too rare to be listed."""
        return self.zipfs.get(lower(word), 0)

    def name(self, place: Place) -> str:
        """What this language calls a country or one of its own cities. Any other place keeps its name."""
        # In another script, the name that is written most may be an old one or have an ending.
        endonym = self._endonyms.get(place.id, place.name)
        return self._country_names.get(place.id) or (endonym if fold(endonym).isascii() else place.name)

    def continues(self, key: str) -> bool:
        """Whether a longer name starts with these words."""
        return key in self._starts or self.world.continues(key)

    def may_be_name(self, word: str) -> bool:
        """False for nearly every word that is no form of a name, and quickly."""
        return any(key in self.countries or self.world.may_have(key) for key in self.bases(word))

    def _bases(self, word: str) -> dict[str, float]:
        """The keys that a word can be a form of, each with how much rarer that form is."""
        key = fold_word(word)
        found = {key: 0.0}
        if self.has_capitals:
            for cut in range(max(3, len(key) - affixes.LONGEST_AFFIX), len(key)):
                for replaced, cost in self._endings.get(key[cut:], ()):
                    found.setdefault(key[:cut] + replaced, cost)
            if (lemma := self._lemma(word.title() if word.isupper() else word)) and not lemma.islower():
                found[fold(lemma)] = min(found.get(fold(lemma), _INFLECTED), _INFLECTED)
        if self._by_sound and len(key) >= _SHORT_NAME and not key.isascii():
            heard = {name: cost for base, cost in found.items() for name in self._by_sound.get(sound(base), ())}
            if heard and self._may_be_foreign(word) and not any(map(self._entries, found)):
                found |= {name: cost + _INFLECTED for name, cost in heard.items()}
        return found

    def _may_be_foreign(self, word: str) -> bool:
        lemma = self._lemma(word.lower())
        return self.zipf(word) < _COMMONEST_BY_EAR and (not lemma or (lemma == word and not self.has_capitals))

    def _senses(self, key: str) -> tuple[Sense, ...]:
        return self.weighed(key, self._entries(key))

    def weighed(self, key: str, entries: list[NameEntry]) -> tuple[Sense, ...]:
        """What a name can mean in this language, weightiest first."""
        if not entries:
            return ()
        weights: dict[Place, float] = {}
        for entry in entries:
            place = entry.place
            factor = self._at_home.get(place.country or place.id, 0)
            if not (self.has_capitals or self.is_unspaced):
                factor = min(factor, _AT_HOME_UNCASED)
            factor = max(factor, (_ABROAD if self.has_capitals else _ABROAD_UNCASED)[place.kind])
            weights[place] = max(weights.get(place, 0), factor * max(1, self._weight(key, entry)))
        return tuple(sorted((Sense(*item) for item in weights.items()), key=lambda sense: -sense.weight))

    def _weight(self, key: str, entry: NameEntry) -> float:
        """A town's other name counts in full where it is this language's own, as "München" and "Mailand" are."""
        endonym = self._endonyms.get(entry.place.id)
        if entry.weight == entry.full or (endonym and fold(endonym) == key):
            return entry.full
        if max(map(self.zipf, entry.spellings.split("|"))) <= self.zipf(entry.place.name):
            return entry.weight
        # Only large cities have many exonyms. A small one's is likelier another word that happens to be common.
        return max(entry.weight, entry.full * min(1, entry.full / _WORLD_CITY))

    def _entries_of(self, key: str) -> list[NameEntry]:
        entries = self.world.entries(key)
        return [self.countries[key], *entries] if key in self.countries else entries

    def _word(self, written: str, name: str, cost: float) -> Word:
        """How common a word is that is taken for a form of `name`, and whether it is also an ordinary word."""
        key = fold_word(name)
        if " " in key:
            return Word(RAREST + cost)
        zipf = max(RAREST + cost / 2, self.zipf(name), self.zipf(written) + cost)
        if self.is_unspaced:
            return Word(zipf)
        lemma = None if key in self.countries and not cost else self._lemma(written) or self._lemma(written.lower())
        if not self.has_capitals:
            zipf = max(zipf, RAREST + _LETTER_SHORT * (_SHORT_NAME - len(name))) + _BY_EAR * (not self._entries(key))
            return Word(zipf + _ANOTHER_WORD * bool(lemma and lemma not in name))
        is_adjective = self.capitalises_nouns and lemma == written
        if cost and lemma and fold(lemma) != key and not is_adjective:
            zipf += _ANOTHER_WORD
        return Word(zipf, key not in self.countries and self.is_ordinary(name if is_adjective else written))

    def _is_ordinary(self, word: str) -> bool:
        """Whether the dictionary has a word in lower case or, where nouns have capitals, with a plural."""
        if self._lemma(word.lower()):
            return True
        if not self.capitalises_nouns or not (lemma := self._lemma(word.title())):
            return False
        umlauted = _LAST_VOWEL.sub(lambda vowel: _UMLAUTS[vowel[0]], lemma)
        plurals = [lemma + ending for ending in ("e", "n", "en", "es", "er", "nen")]
        plurals += filter(self.zipf, (f"{umlauted}e", f"{umlauted}er"))
        if self.zipf(f"{lemma}s") > max(self.zipf(lemma) - _GENITIVE, 0):  # "Kitas" is too common to be like "Berlins"
            plurals.append(f"{lemma}s")
        return lemma not in (word, word.removesuffix("s")) or any(self._lemma(form) == lemma for form in plurals)

    def _can_be_form(self, word: str, name: str) -> bool:
        """Not if the dictionary has it as another word. An adjective counts where it keeps its capital: "Kasseler"."""
        lemma = self._lemmas.get(word.capitalize()) or self._lemmas.get(word)
        return not lemma or lower(lemma) == name or (self.capitalises_nouns and lemma == word.capitalize())

    def _is_only_capitalised(self, word: str) -> bool:
        return self._lemmas.get(word.capitalize(), "")[:1].isupper() and word not in self._lemmas

    def _spelling(self, written: str, key: str) -> str:
        """The name `key`, as it was written or else as the language spells it most."""
        if (form := fold_word(written)) == key:
            return written
        if key.isascii() and not form.isascii():
            return written if not self.has_capitals or sound(form) == sound(key) else self._lemma(written) or ""
        # A place's main name is the first of its spellings, and wins where the language's list has none of them.
        names = [name for entry in self._entries(key) for name in (entry.spellings or entry.place.name).split("|")]
        return max(names, key=self.zipf, default="")

    def _phrases(self, start: str) -> list[list[str]]:
        """The words of each name that has this skeleton."""
        return [key.split() for key in (*self.world.phrases(start), *self._phrases_of.get(start, ()))]


def _at_home(language: str, world: Gazetteer) -> dict[str, float]:
    """By the id of each country where a language is official, how much more than English it says of a town there."""
    spoken = speakers().get(language, Counter())
    factor = _ENGLISH_SPEAKERS / max(_FEWEST_SPEAKERS, sum(spoken.values()))
    countries = ((world.territory(code), people) for code, people in spoken.items())
    return {land.id: factor * min(1, people / max(1, land.population)) for land, people in countries if land}


def lexicon(language: str) -> Lexicon:
    """The lexicon of a language such as "de", which the whole process shares. The first use takes a second or two."""
    with _loading:
        return _shared({"no": "nb"}.get(language, language))


@cache
def _shared(language: str) -> Lexicon:
    return Lexicon(language, gazetteer())
