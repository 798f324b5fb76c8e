"""The language that a setting names, and the language that a text is in. Both are BCP 47 tags."""

from collections import Counter
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any

from dateline.core import geonames
from dateline.errors import InputError

_SAMPLE = 600
_LONG, _SURE = 150, 0.9
"""A text of this many characters overrules a stated language, if another is this likely."""
_EXPECTED, _EXPECTED_OF_A_NAME = 3.5, 20
"""The expected language is taken unless another is this many times likelier, and more so for a word or two."""
_FEWEST_SPEAKERS, _DIALECTS = 250_000, {"vec", "yue"}
_ENGLISH = frozenset(("the", "and", "of", "to", "with", "from", "that", "were", "have", "will", "said", "its", "by"))
# The detector cannot reliably tell these apart, and need not: they share their word lists.
_ALIKE = {"nb": "no", "nn": "no", "bs": "hr", "sr": "hr", "ms": "id", "tl": "fil"}


def parse_language(name: object) -> str:
    """The tag for a tag, for a language's English name, or for its own name.

    >>> [parse_language(name) for name in ("português", "pt_br", "Portuguese", "ger")]
    ['pt', 'pt-BR', 'pt', 'de']
    """
    if isinstance(name, str) and len(name) < 100 and (tag := _tag(name.strip().casefold())):
        return tag
    raise InputError(f'{name!r:.60} is no known language; give a name such as "portuguese" or a tag such as "pt-BR"')


def language_of(text: str, stated: str | None = None, expected: str = "en") -> str:
    """The language of a story. `stated` is its feed's or its page's tag, and `expected` is the site's usual one.

    A stated language holds unless a long text is surely in another: WordPress states en-US until it is told otherwise.

    >>> language_of("Tampereella satoi lunta"), language_of("Leeds"), language_of("Tampereella satoi lunta", "et")
    ('fi', 'en', 'et')
    """
    sample = text[:_SAMPLE]
    given, words = stated or expected, sample.split()
    family = _family(given)
    # The detector takes time and memory, which a site in English need never spend.
    is_english = family == "en" and len(_ENGLISH.intersection(words)) > 1 + len(words) // 40
    if is_english or (stated and len(sample) < _LONG) or (len(words) < 2 and sample.isascii()):
        return given
    chances = _detector().rank(sample)
    best, chance = chances[0]
    for_given = sum(share for language, share in chances if _ALIKE.get(language, language) == family)
    if stated:
        # A language that the detector lacks would always lose to its nearest relative.
        return best if for_given and chance > _SURE and _family(best) != family else stated
    lead = _EXPECTED if len(words) > 2 else _EXPECTED_OF_A_NAME
    return best if chance > lead * for_given else expected


@cache
def speakers() -> dict[str, Counter[str]]:
    """For each language, its speakers in each country where it is official."""
    from babel.core import get_global

    countries = {country.alpha2: country.population for country in geonames.countries()}
    found: dict[str, Counter[str]] = {}
    for country, languages in get_global("territory_languages").items():
        for language, use in languages.items():
            if use["official_status"] and country in countries:
                people = round(countries[country] * use["population_percent"] / 100)
                found.setdefault(language.partition("_")[0], Counter())[country] += people
    return found


def _family(tag: str) -> str:
    language = tag.partition("-")[0]
    return _ALIKE.get(language, language)


@lru_cache(256)
def _tag(name: str) -> str | None:
    if name in ("en", "english"):  # the default, for which no command should wait on these imports
        return "en"
    from babel import Locale, localedata
    from langcodes import standardize_tag, tag_is_valid

    if name.isascii() and tag_is_valid(name) and not name.startswith(("und", "x-", "x_")):
        return standardize_tag(name)
    for code, english in Locale("en").languages.items():
        if english.casefold() == name:
            return standardize_tag(code)
    for code in filter(localedata.exists, sorted(speakers(), key=lambda code: -speakers()[code].total())):
        if (Locale.parse(code).get_language_name(code) or "").casefold() == name:
            return code
    return None


@cache
def _detector() -> Any:
    """Unpacking its tables takes a second and 70 MB, so they are kept in the user's cache, and processes share them."""
    from py3langid.langid import LanguageIdentifier  # type: ignore[import-untyped]

    from dateline.core.caching import cached

    releases = f"{version('py3langid')}-{version('babel')}-{geonames.release()}"
    tables = cached(f"languages-1-{releases}", _detectors_tables)
    moves, features, rows = (memoryview(tables[name]).cast("B").cast("i") for name in ("moves", "features", "rows"))
    model = tables["weights"], tables["priors"], tables["languages"]
    return LanguageIdentifier(*model, moves, features, norm_probs=True, tk_row=rows)


def _detectors_tables() -> dict[str, Any]:
    """They leave out dialects and dead languages, which would take short texts from their larger neighbours."""
    import numpy as np
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    whole = LanguageIdentifier.from_model_file(MODEL_FILE)
    spoken = {language for language, people in speakers().items() if people.total() > _FEWEST_SPEAKERS} - _DIALECTS
    kept = [n for n, language in enumerate(whole.nb_classes) if language in spoken or language in _ALIKE]
    automaton = {"moves": whole.tk_nextmove, "features": whole.tk_output, "rows": whole.tk_row}
    return {name: np.asarray(table, np.int32) for name, table in automaton.items()} | {
        "weights": whole.nb_ptc[:, kept],
        "priors": whole.nb_pc[kept],
        "languages": [whole.nb_classes[n] for n in kept],
    }
