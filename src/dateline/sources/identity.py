"""One story, whatever address it is reached by."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

_AMP_CACHE = re.compile(r"^https://(?:[\w-]+\.cdn\.ampproject\.org/[cv]|www\.google\.[a-z.]+/amp)/(?:s/)?", re.I)
_HOST_VARIANT = re.compile(r"^(?:(?:www\d?|m|mobile|amp)\.)+(?=.+\.)")
_PATH_VARIANT = re.compile(r"^/amp(?=/.)|(?<=.)/amp/?$|\.amp(?=\.html?$|$)|/index\.html?$", re.I)
TRACKERS = (
    r"utm_\w+|at_\w+|ns_\w+|mc_[ce]id|pk_\w+|mtm_\w+|amp_\w+|wt[._]\w+|fbclid|gclid|dclid|gbraid|wbraid|msclkid|igshid"
    r"|_ga|_gl|usqp|xtor|ocid|cmp|cmpid|ito|smid|amp"
)
_TRACKER = re.compile(TRACKERS, re.I)
_NAMING = re.compile(r"p|.*id|article|story|post|item|news|slug", re.I)
_SERIAL = re.compile(r"(?:/|-|_)((?!(?:19|20)\d\d[01]\d[0-3]\d)\d{7,}(?<!000))(?:\.\w+)?$|/(\d{7,})[./-][^/]*$")
_MOST_PARAMETERS = 20


def is_address(name: str) -> bool:
    """Whether a name is a web address or a path, and not some other id."""
    return name[:8].lower().startswith(("http://", "https://", "/"))


def site_of(host: str) -> str:
    """A host without the part that names its mobile, AMP or www edition."""
    return _HOST_VARIANT.sub("", host.lower().rstrip("."))


def story_key(name: str) -> str:
    """What all spellings of one address share. Any other name is its own key.

    >>> story_key("http://m.news.example/floods/amp/?utm_source=x#top"), story_key("https://news.example/?p=123&amp=1")
    ('//news.example/floods', '//news.example?p=123')
    """
    if not is_address(name):
        return name
    try:
        parts = urlsplit(_AMP_CACHE.sub("https://", name.strip()))
        host = site_of(parts.hostname or "") + (f":{parts.port}" if parts.port not in (None, 80, 443) else "")
    except ValueError:
        return name
    pairs = parse_qsl(parts.query, keep_blank_values=True)
    query = urlencode(sorted(pair for pair in pairs if not _TRACKER.fullmatch(pair[0]) and pair[1].lower() != "amp"))
    route = f"#{parts.fragment}" if parts.fragment.startswith(("/", "!")) else ""
    path = _PATH_VARIANT.sub("", unquote(parts.path)).rstrip("/")
    return f"//{host}{path.replace('?', '%3F')}{'?' * bool(query)}{query}{route}"


class Directory:
    """From any name of a story to its id: the id itself, a feed's guid, or an address that it has had."""

    def __init__(self) -> None:
        self._ids: dict[str, str] = {}
        self._keys: dict[str, str] = {}

    def add(self, id: str, names: Iterable[str] = ()) -> None:
        """Note a story's names. One that another story had passes to this one."""
        self._ids[id] = id
        for key in map(story_key, (id, *names)):
            self._keys.update(dict.fromkeys(_spellings(key), id))

    def rename(self, old: str, new: str) -> None:
        """Lead every name of the story `old` to `new`."""
        self._ids[old] = self._ids[new] = new

    def find(self, name: str, *, loosely: bool = False) -> str | None:
        """A story's id. `loosely` also passes over unknown parameters, which suits a read and not a publication."""
        id = self._ids.get(name)
        if id is None:
            key = story_key(name)
            guesses = (key, *_serial(key), *(_trimmed(key) if loosely else ()))
            id = next((self._keys[guess] for guess in guesses if guess in self._keys), None)
        return id and self._ids[id]


def _spellings(key: str) -> Iterator[str]:
    """A server's log has no host."""
    for spelling in dict.fromkeys((key, re.sub(r"^//[^/?#]*", "//", key))):
        yield from (spelling, *_serial(spelling))


def _serial(key: str) -> list[str]:
    """A long number in a path outlives a changed slug."""
    found = _SERIAL.search(key) if key.startswith("//") and "?" not in key else None
    number = found and (found[1] or found[2])
    is_date = number and re.match(r"(?:19|20)\d\d[01]\d[0-3]\d", number)
    return [f"{key.split('/')[2]} {number}"] if number and not is_date else []


def _trimmed(key: str) -> Iterator[str]:
    """The key with only the parameters that could name a story."""
    base, _, query = key.partition("?")
    if key.startswith("//") and query:
        naming = [pair for pair in query.split("&")[:_MOST_PARAMETERS] if _NAMING.fullmatch(pair.partition("=")[0])]
        yield from [f"{base}?{pair}" for pair in naming] or (base, *_serial(base))
