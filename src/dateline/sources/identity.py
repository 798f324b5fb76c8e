"""One story, whatever address it is reached by."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count
from sys import intern
from urllib.parse import parse_qsl, unquote, unquote_plus, urlencode, urlsplit

from dateline.core.checkpoint import State
from dateline.core.packed_map import PackedMap
from dateline.core.sites import site_of
from dateline.records import Article

TRACKERS = (
    r"utm_\w+|at_(?:medium|campaign\w*|custom\d|link_\w+|ptr_\w+|format|bbc_team)|ns_(?:m?channel|source|campaign|fee"
    r"|linkname)|mc_[ce]id|(?:pk|mtm)_(?:campaign|source|medium|content|kwd|keyword|cid|vid)|amp_\w+|wt[._]\w+|fbclid"
    r"|gclid|gad_source|dclid|gbraid|wbraid|msclkid|igshid|twclid|ttclid|yclid|srsltid|mkt_tok|_hsenc|_hsmi|_ga|_gl"
    r"|usqp|xtor|ocid|cmp|cmpid|ito|smid"
)
"""The names of parameters that say how a reader came, and never what they read."""
AMP_CACHE = r"(?i)^https://(?:[\w-]+\.cdn\.ampproject\.org/[cv]|www\.google\.[a-z.]+/amp)/(?:s/)?"

_AMP_CACHE = re.compile(AMP_CACHE)
_PATH_VARIANT = re.compile(r"^/amp(?=/.)|(?<=.)/amp/?$|\.amp(?=\.html?$|$)|/index\.html?$|;jsessionid=[^/]*$", re.I)
_PLAIN = re.compile(r"https?://(?![^/]*ampproject)([a-z\d.-]+)((?:/(?!(?i:amp|index))[\w-]*+)++(?:\.html)?)", re.ASCII)
"""Most addresses need nothing done to their paths."""
_TRACKER = re.compile(TRACKERS, re.I)
_AMP_PARAMETER = re.compile(r"amp=(?:1|true|)|(?:output_?type|output|format|view|service|template)=amp", re.I)
_NAMING = re.compile(r"p|.*id|article|story|post|item|news|slug", re.I)
_SERIAL = re.compile(r"[/_-](\d{7,20})(?<!000)(?:\.\w+)?$|/(\d{7,20})[./-][^/]*$")
_SECRET_NAME = re.compile(
    r"token|secret|passw|session|sessid|auth(?!or)|signature|mail|nonce|jwt|access|api_?key|gift|unlock"
    r"|^(?:key|sig|pwd?|pass|otp|sid|uid|user(?:_?id|name)?|ip|lat|latitude|lon|lng|longitude|ll|coords?|phone)$",
    re.I,
)
_MAIL_OR_NETWORK_ADDRESS = re.compile(r"@|\d\.\d{1,3}\.\d{1,3}\.\d|:[\da-f]{0,4}:", re.I)
_POSITION_OR_KEY = re.compile(r"\d\.\d{3}|^(?=.*\d)[\w+/=.]{32,}$")
_HOST, _LONG_NUMBER = re.compile(r"//[^/?#]*"), re.compile(r"\d{7}")
_MOST_PARAMETERS = 20
_ANY_HOST = "*"


def is_address(name: str) -> bool:
    """Whether a name is a web address or a path, and not some other id."""
    return name[:8].lower().startswith(("http://", "https://", "/"))


@lru_cache(16)  # one publication asks for the same key many times
def story_key(name: str) -> str:
    """What all spellings of one address share. Any other name is its own key.

    >>> story_key("http://m.news.example/floods/amp/?utm_source=x#top"), story_key("https://news.example/?p=123&amp=1")
    ('//news.example/floods', '//news.example?p=123')
    """
    if not is_address(name):
        return name
    if plain := _PLAIN.fullmatch(name):
        return f"//{site_of(plain[1])}{plain[2].rstrip('/')}"
    try:
        parts = urlsplit(_AMP_CACHE.sub("https://", name.strip()))
        host = site_of(parts.hostname or "") + (f":{parts.port}" if parts.port not in (None, 80, 443) else "")
        # Escapes that are not UTF-8 must stay apart, as in the Latin-1 caf%E9 and caf%E8.
        pairs = parse_qsl(parts.query, keep_blank_values=True, errors="backslashreplace")
        query = urlencode(sorted(p for p in pairs if not (_TRACKER.fullmatch(p[0]) or _is_amp(*p))))
    except ValueError:
        return name
    route = f"#{parts.fragment}" if parts.fragment.startswith(("/", "!")) else ""
    path = _PATH_VARIANT.sub("", unquote(parts.path, errors="backslashreplace")).rstrip("/")
    return f"//{host}{path.replace('?', '%3F').replace('#', '%23')}{'?' * bool(query)}{query}{route}"


def host_of(url: str | None) -> str:
    """The host and the port, which all editions of one title share.

    >>> host_of("https://www.news.example?p=1"), host_of("http://news.example:81/a"), host_of("/a")
    ('news.example', 'news.example:81', '')
    """
    return _host(found[0]) if (found := re.match(r"(?i)https?://[^/?#]+", url or "")) else ""


@lru_cache(1_024)
def _host(origin: str) -> str:
    return story_key(origin).removeprefix("//")


def _is_amp(name: str, value: str) -> bool:
    return bool(_AMP_PARAMETER.fullmatch(f"{name}={value}"))


def tidy(address: str, *, secrets: bool = False) -> str:
    """An address without a password, campaign tags or a jump within the page. With `secrets`, also without the
    parameters that look like a key, a mail address, a network address or a position.

    >>> tidy("https://ann:pw@news.example/?p=1&utm_source=x&token=abc#top", secrets=True)
    'https://news.example/?p=1'
    """
    address, _, fragment = re.sub(r"^(\w+://)[^/?#]*@", r"\1", address).partition("#")
    base, _, query = address.partition("?")

    def is_kept(pair: str) -> bool:
        name, _, value = map(unquote_plus, pair.partition("="))
        return not (_TRACKER.fullmatch(name) or (secrets and _is_secret(name, value or name)))

    query = "&".join(pair for pair in query.split("&") if pair and is_kept(pair))
    route = f"#{fragment}" if fragment.startswith(("/", "!")) else ""
    if secrets:
        base, route = re.sub(r"(?i);jsessionid=[^/]*", "", base), route.partition("?")[0]
    return f"{base}{'?' * bool(query)}{query}{route}"


def _is_secret(name: str, value: str) -> bool:
    # A story's own id may look like a position or a key.
    is_other = _POSITION_OR_KEY.search(value) and not _NAMING.fullmatch(name)
    return bool(_SECRET_NAME.search(name) or _MAIL_OR_NETWORK_ADDRESS.search(value) or is_other)


class Directory:
    """From any name of a story to its id: the id itself, a feed's guid, or an address that it has had."""

    def __init__(self) -> None:
        self._ids: dict[str, str] = {}
        self._keys: dict[str, str] | PackedMap[str] = {}
        self._addresses: dict[str, str] = {}
        self._duplicates: set[str] = set()

    @classmethod
    def of(cls, articles: Iterable[Article]) -> "Directory":
        """These articles, by id and by address."""
        directory = cls()
        for article in articles:
            directory.add(article.id, [article.url] if article.url else [])
        return directory

    def state(self) -> State:
        names = {"ids": self._ids, "keys": dict(self._keys.items()), "addresses": self._addresses}
        return {**names, "duplicates": sorted(self._duplicates)}

    def load(self, state: State) -> None:
        """JSON makes a new string each time that an id occurs, and interning makes them one again."""
        self._ids = {intern(old): intern(new) for old, new in state["ids"].items()}
        self._keys = PackedMap(list(state["keys"]), list(map(intern, state["keys"].values())))
        self._addresses = {intern(id): key for id, key in state["addresses"].items()}
        self._duplicates = set(state["duplicates"])

    def add(self, id: str, names: Iterable[str] = ()) -> None:
        """Note a story's names, its present address last. One that another story had passes to this one."""
        if self._ids.get(id) != id:
            self._ids[id], names = id, (id, *names)
        for key in map(story_key, names):
            self._addresses[id] = key
            # A server's log has no host.
            self._keys[key] = self._keys[path := _at_host(key, "")] = id
            if key.startswith("///"):
                self._keys[_at_host(key, _ANY_HOST)] = id
            for serial in {*_serial(key), *_serial(path)} if _LONG_NUMBER.search(key) else ():
                # A number that two stories share is a section's or an author's, and leads to neither.
                shared = self._current(self._keys.get(serial, id)) != id
                self._keys[serial] = "" if shared else id

    def rename(self, old: str, new: str) -> None:
        """Lead every name of the story `old` to `new`."""
        self._ids[old] = new
        self.add(new)

    def merge(self, old: str, new: str) -> None:
        """As `rename`, where `old` is a duplicate of a story that is known. An address of both is the survivor's."""
        self.rename(old, new)
        self._duplicates.add(old)
        if self._duplicate(self._keys[address := self._addresses[new]]):
            self._keys[address] = new

    def find(self, name: str, *, loosely: bool = False) -> str | None:
        """A story's id. `loosely` also passes over unknown parameters, and over a changed slug beside a long number.
        That suits a read, and not a publication, where a wrong guess would lose a story."""
        return self._current(self._given_to(name, loosely)) or None

    def find_id(self, id: str) -> str | None:
        """The present id of the story that has had this one, even if it was an address that another has now."""
        return self._current(id) if id in self._ids else None

    def names_of(self, id: str) -> list[str]:
        """The ids that a story has had, and then the keys of its addresses. It looks through every name."""
        ids = [id, *(old for old, new in self._ids.items() if old != new and self._current(new) == id)]
        wanted = set(ids)
        return list(dict.fromkeys([*ids, *(key for key, owner in self._keys.items() if owner in wanted)]))

    def duplicate(self, name: str, *, loosely: bool = False) -> str | None:
        """The id of the duplicate, if a name leads to its story only because that was merged into it."""
        return self._duplicate(self._given_to(name, loosely)) if self._duplicates else None

    def unclaimed(self, *names: str | None) -> tuple[str, ...]:
        """Those of these names that no story has yet."""
        return tuple(name for name in dict.fromkeys(names) if name and self.find(name) is None)

    def new_id(self, address: str) -> str:
        """The id for a new story at an address that another has had."""
        return next(id for n in count(2) if (id := f"{address}#{n}") not in self._ids)

    def _given_to(self, name: str, loosely: bool) -> str:
        """The id that a story had when it was last given this name. A former id is only an address like any other."""
        if self._ids.get(name) == name or ("#" in name and name in self._ids):
            return name
        if id := self._keys.get(key := story_key(name)):
            return id
        for guess in _guesses(key) if loosely else ():
            if id := self._keys.get(guess):
                return id
        id = self._keys.get(_at_host(key, _ANY_HOST), "")
        return id if loosely or self._current(id).startswith("/") else ""

    def _duplicate(self, id: str) -> str | None:
        while id not in self._duplicates and (newer := self._ids.get(id, id)) != id:
            id = newer
        return id if id in self._duplicates else None

    def _current(self, id: str) -> str:
        while (newer := self._ids.get(id, id)) != id:
            id = newer
        return id


def _at_host(key: str, host: str) -> str:
    return f"//{host}{key[found.end() :]}" if (found := _HOST.match(key)) else key


def _serial(key: str) -> list[str]:
    """A long number in a path outlives a changed slug, unless it is a date."""
    found = _SERIAL.search(key) if key.startswith("//") and "?" not in key else None
    number = found and (found[1] or found[2])
    is_date = number and re.match(r"(?:19|20)\d\d[01]\d[0-3]\d", number)
    return [f"{key.split('/')[2]} {number}"] if number and not is_date else []


def _guesses(key: str) -> Iterator[str]:
    """The key with only the parameters that could name a story, and then its number."""
    base, _, query = key.partition("?")
    if key.startswith("//"):
        naming = [pair for pair in query.split("&")[:_MOST_PARAMETERS] if _NAMING.fullmatch(pair.partition("=")[0])]
        yield from (f"{base}?{pair}" for pair in naming)
        # A script's page, or the home page, is a different story for each id. A slug is one story whatever follows.
        if not naming or re.search(r"/[^/]*\w-\w[^/]*$", _at_host(base, "")):
            yield from (base, *_serial(base))
