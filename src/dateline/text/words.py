"""Text into stems."""

import re
import unicodedata
from functools import cache

import Stemmer

# Chinese, Japanese and Thai put no spaces between words, so their runs are cut into overlapping pairs.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# Python's \w leaves out the vowel signs of Hebrew, Arabic and the Indic scripts.
_SIGNS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
_WORD = re.compile(rf"[^\W\d_](?:[^\W_]|[{_SIGNS}])+")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")

# Grammar only. Other languages rely on inverse document frequency, which does the same once there are some articles.
_ENGLISH_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """about above after again against all also am an and any are as at be because been before being below between
        both but by can could did do does doing down during each few for from further had has have having he her here
        hers him his how if in into is it its itself just ll me more most my no nor not now of off on once only or
        other our out over own re said same says she should so some such than that the their them then there these they
        this those through to too under until up ve very was we were what when where which while who whom why will
        with would you your""",
    )
)


@cache
def _stemmer(language: str) -> "Stemmer.Stemmer | None":
    try:
        return Stemmer.Stemmer(language, 100_000)
    except KeyError:
        return None


def stems(text: str, language: str = "english") -> list[str]:
    """The stems of a text's words, without single letters, numbers or English stop words.

    >>> stems("Floods are closing the A58")
    ['flood', 'close', 'a58']
    """
    text, language = unicodedata.normalize("NFKC", text).casefold(), language.lower()
    pairs = [run[n : n + 2] for run in _UNSPACED_RUN.findall(text) for n in range(max(1, len(run) - 1))]
    words: list[str] = _WORD.findall(_UNSPACED_RUN.sub(" ", text) if pairs else text)
    if language in ("english", "en", "eng"):
        words = [word for word in words if word not in _ENGLISH_STOP_WORDS]
    stemmer = _stemmer(language)
    return (stemmer.stemWords(words) if stemmer else words) + pairs
