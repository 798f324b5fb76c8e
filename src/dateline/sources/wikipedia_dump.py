"""The pages of a MediaWiki XML export, streamed from a file or an address."""

import gzip
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.client import HTTPException
from pathlib import Path
from typing import IO, Any, NamedTuple, cast
from urllib.request import Request, urlopen
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from dateline.errors import InputError
from dateline.progress import Progress
from dateline.sources.bzip2 import unpack_bzip2
from dateline.sources.wikipedia_markup import CANONICAL_NAMESPACES, Wiki
from dateline.workers import HERE, Workers

LARGEST_REVISION = 16 * 2**20
"""Bytes of XML. Wikipedia allows a page 2 MiB of text."""
DEEPEST_XML = 20

_CHUNK = 2**18
_TIMEOUT_SECONDS = 60
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_EXPECTED = "give a MediaWiki pages-articles dump, or JSON Lines in a file named *.jsonl"


class Page(NamedTuple):
    """The last revision of a page in the articles' namespace."""

    wiki: Wiki
    title: str
    redirect: str
    """The title that it leads to, if it is a redirect."""
    wikitext: str


def is_address(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def read_pages(source: str, progress: Progress, workers: Workers = HERE) -> Iterator[Page]:
    """The pages in the dump's order. A dump that is cut short raises `InputError` when its end is reached."""
    wiki, wikitext = Wiki(), ""
    for root, name, element in _elements(source, _chunks(source, progress, workers)):
        if name == "siteinfo" or (name == "page" and root.get(_LANGUAGE, wiki.language) != wiki.language):
            wiki = _wiki(root)
        if name == "revision":
            wikitext = element.findtext("{*}text", "")
            element.clear()
        elif name == "page":
            title, number = element.findtext("{*}title", ""), element.findtext("{*}ns")
            if title and (wiki.namespace(title) == 0 if number is None else number.strip() == "0"):
                yield Page(wiki, wiki.title(title), wiki.title(_redirect(element, wikitext)), wikitext)
            wikitext = ""
            del root[:]


def _wiki(root: Element) -> Wiki:
    names = {
        name.text.casefold(): int(key)
        for name in root.iterfind("{*}siteinfo/{*}namespaces/{*}namespace")
        if name.text and re.fullmatch(r"-?\d{1,9}", key := name.get("key", ""))
    }
    capitalised = root.findtext("{*}siteinfo/{*}case") != "case-sensitive"
    return Wiki(root.get(_LANGUAGE, "en"), capitalised, CANONICAL_NAMESPACES | names)


def _redirect(page: Element, wikitext: str) -> str:
    """Older exports only mark a redirect, or not even that, and leave its target to the text."""
    mark = page.find("{*}redirect")
    if mark is not None and (title := mark.get("title")):
        return title
    word = "REDIRECT" if mark is None else r"\w+"
    written = re.match(rf"\s*#{word}[\s:]*\[\[([^\]|]+)", wikitext, re.IGNORECASE)
    return written[1] if written else ""


def _elements(source: str, chunks: Iterator[bytes]) -> Iterator[tuple[Element, str, Element]]:
    """The root, with the name and the content of each element as it ends."""
    parser: XMLPullParser[Element] = XMLPullParser(("start", "end"))
    root, depth, held = None, 0, 0
    try:
        for chunk in chunks:
            parser.feed(chunk)
            held += len(chunk)
            for event, element in cast("Iterator[tuple[str, Element]]", parser.read_events()):
                name, depth = element.tag.rpartition("}")[2], depth + (1 if event == "start" else -1)
                if root is None:
                    root = element
                    if name != "mediawiki":
                        raise InputError(f"{source} is XML of another kind, <{name:.40}>; {_EXPECTED}")
                if depth > DEEPEST_XML:
                    raise InputError(f"{source} nests its XML over {DEEPEST_XML} deep; {_EXPECTED}")
                if event == "end":
                    held = 0 if name in ("page", "revision") else held
                    yield root, name, element
            if held > LARGEST_REVISION:
                raise InputError(f"{source} has a page of over {LARGEST_REVISION >> 20} MiB; {_EXPECTED}")
        parser.close()
    except ParseError as error:
        if root is None:
            raise InputError(f"{source} is not XML ({error}); {_EXPECTED}") from None
        raise InputError(f"{source} is cut short or damaged ({error}); download it again") from None


def _chunks(source: str, progress: Progress, workers: Workers) -> Iterator[bytes]:
    """The XML, unpacked."""
    with _opened(source) as (raw, size):
        try:
            counted = _Counted(raw)
            stream: Any = (
                gzip.GzipFile(fileobj=cast("IO[bytes]", counted)) if counted.first_byte == b"\x1f" else counted
            )
            parts: Iterator[bytes] = iter(partial(stream.read, _CHUNK), b"")
            for part in unpack_bzip2(parts, workers) if counted.first_byte == b"B" else parts:
                progress("Reading the dump (kB)", counted.count // 1000, size // 1000 or None)
                yield from (part[start : start + _CHUNK] for start in range(0, len(part), _CHUNK))
        except (EOFError, OSError, HTTPException, zlib.error) as error:
            raise InputError(f"{source} is cut short or damaged ({error}); download it again") from None


@contextmanager
def _opened(source: str) -> Iterator[tuple[IO[bytes], int]]:
    """The bytes, and how many there are, or 0 if that is unknown."""
    try:
        if is_address(source):
            # Wikimedia refuses clients that do not name themselves.
            raw = urlopen(Request(source, headers={"User-Agent": "Dateline"}), timeout=_TIMEOUT_SECONDS)
            size = raw.length or 0
        else:
            raw = Path(source).open("rb")  # noqa: SIM115
            size = os.fstat(raw.fileno()).st_size
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(f"{source} cannot be opened ({error}); check the path or the address") from None
    with raw:
        yield raw, size


class _Counted:
    """A stream that knows how much has been read from it, which a download cannot tell."""

    def __init__(self, raw: Any) -> None:
        self._raw, self.count = raw, 0
        self.first_byte: bytes = raw.peek(1)[:1]

    def read(self, size: int) -> bytes:
        data: bytes = self._raw.read(size)
        self.count += len(data)
        return data
