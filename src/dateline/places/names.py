"""The one spelling under which a name is filed and looked up."""

import re
import unicodedata

LAST_LETTER = chr(0x10FFFF)
"""The names that begin with `start` sort from `start` to `start + LAST_LETTER`."""

_ACCENTS = dict.fromkeys(range(0x300, 0x370), "")
_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "&": " and "}
_PLAIN = _ACCENTS | str.maketrans(_LETTERS | dict.fromkeys("'’‘ʻʼ`", ""))
_INITIALS = re.compile(r"(?<=\b\w)\.(?=\w\b)")
_WORD = re.compile(r"[^\W_]+")
_SHORT = {"saint": "st", "sainte": "ste", "mount": "mt", "fort": "ft"}


def fold(name: str) -> str:
    """`name` without case, accents or punctuation.

    >>> fold("São Paulo"), fold("Saint-Étienne"), fold("St. John's"), fold("N.Y.")
    ('sao paulo', 'st etienne', 'st johns', 'ny')
    """
    plain = unicodedata.normalize("NFKD", name).casefold().translate(_PLAIN)
    if "." in plain:
        plain = _INITIALS.sub("", plain)
    return " ".join([_SHORT.get(word, word) for word in _WORD.findall(plain)])


def beginnings(typed: str) -> tuple[str, ...]:
    """How the folded names that begin with `typed` can begin. Its last word may be unfinished.

    >>> beginnings("Mount"), beginnings("Sai"), beginnings("New ")
    (('mount', 'mt '), ('sai', 'st ', 'ste '), ('new ',))
    """
    start = fold(f"{typed}x")[:-1]
    last = start.rpartition(" ")[2]
    short = [f"{start.removesuffix(last)}{_SHORT[word]} " for word in _SHORT if len(last) > 2 and word.startswith(last)]
    return (start, *short)
