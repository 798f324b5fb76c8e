"""RSS, Atom and JSON Feed, and telling them from a sitemap."""

import codecs
import gzip
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, tzinfo
from io import BytesIO
from typing import Any

import feedparser
from feedparser.encodings import convert_to_utf8

from dateline.errors import InputError
from dateline.records import Location
from dateline.sources.entries import (
    LONGEST_SUMMARY,
    Entry,
    Listing,
    Markup,
    is_locked,
    line,
    link,
    paragraphs,
    paywall_flag,
    point,
    when,
)
from dateline.sources.identity import story_key
from dateline.sources.sitemaps import parse_sitemap

LARGEST_SITEMAP = 50 * 2**20
"""The protocol's own limit."""
LARGEST_FEED = 20 * 2**20
MOST_ENTRIES = 20_000

_ROOT = re.compile(rb"<((?:\w{1,20}:)?(rss|feed|RDF|urlset|sitemapindex|(?i:html)))[\s>/]")
_NOT_A_CHARACTER = re.compile(
    rb"&#(?:[xX]0{0,8}[dD][89a-fA-F]\w\w|5(?:529[6-9]|5[3-9]\d\d|6\d{3}|7[0-2]\d\d|73[0-3]\d|734[0-3]));"
)
_LONG_BYLINE = re.compile(rb"(?i)(?:author|creator|publisher|editor|master)>(?:<!\[CDATA\[)?[^<]{2000}")
_MOST_CATEGORIES = 1_000
_GENERIC_SECTIONS = {"uncategorized", "uncategorised", "featured"}


def parse_listing(content: bytes, base: str = "", *, charset: str | None = None, zone: tzinfo = UTC) -> Listing:
    """A feed or a sitemap, gzipped or not. `base` is its address, and `charset` what its server said of it.

    >>> item = b"<item><title>Floods</title><link>/floods</link></item>"
    >>> parse_listing(b"<rss><channel>%b</channel></rss>" % item, "https://news.example/rss").entries[0].url
    'https://news.example/floods'
    """
    content = _unzipped(content)
    # RFC 7303 puts a byte order mark above all else, and feedparser puts it last.
    if content.startswith(codecs.BOM_UTF8):
        content, charset = content[3:], "utf-8"
    elif content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content, charset = content.decode("utf-16", "replace").encode(), "utf-8"
    content = content.lstrip()
    if b"{" in content[:4]:
        return _json_feed(content, base, zone)
    if content.startswith(b"<?"):
        # feedparser takes time in the square of the first line's length to find the encoding.
        content = content.replace(b"?>", b"?>\n", 1) if b"?>" in content[:1_000] else b""
    try:
        xml: bytes = convert_to_utf8({"content-type": f"application/xml; charset={charset or ''}"}, content, {})
    except (ValueError, LookupError):
        raise InputError("its encoding cannot be read; save it as UTF-8") from None
    root = _ROOT.search(xml)
    if b"<!ENTITY" in xml[: root.start() if root else None]:
        raise InputError("it declares XML entities, which are refused; write the characters themselves")
    if root is None or root[2].lower() == b"html":
        raise InputError("it is not RSS, Atom, JSON Feed or a sitemap; give the address of the feed, not of a page")
    # A comment can hide a declaration from the check above, so none is left for a parser to find.
    xml = xml[root.start() :].replace(b"<!ENTITY", b"&lt;!ENTITY")
    if root[2] in (b"urlset", b"sitemapindex"):
        return parse_sitemap(xml, base, zone)
    if b"</" + root[1] not in xml:
        raise InputError("it is cut short; get the whole feed again")
    return _xml_feed(_NOT_A_CHARACTER.sub(b"", xml), base, zone)


def _unzipped(content: bytes) -> bytes:
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=BytesIO(content)).read(LARGEST_SITEMAP + 1)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError("it is not a whole gzip file; copy or compress it again") from None
    _check_size(content, LARGEST_SITEMAP)
    return content


def _check_size(content: bytes, largest: int, entries: int = 0) -> None:
    if len(content) > largest or entries > MOST_ENTRIES:
        limit = f"{largest >> 20} MiB" if len(content) > largest else f"{MOST_ENTRIES:,} entries"
        raise InputError(f"it is over {limit}; list fewer stories in it")


def _xml_feed(xml: bytes, base: str, zone: tzinfo) -> Listing:
    _check_size(xml, LARGEST_FEED, xml.count(b"</item>") + xml.count(b"</entry>"))
    # These too take feedparser time in their square.
    categories = (len(re.findall(rb"<(?:category|dc:subject)", item)) for item in re.split(rb"</item>|</entry>", xml))
    if max(categories) > _MOST_CATEGORIES or _LONG_BYLINE.search(xml):
        raise InputError(f"an entry has over {_MOST_CATEGORIES:,} categories or 2,000 bytes of byline; shorten it")
    try:
        # Bytes or a string would be taken for the name of a file. No address is given, or guids would be joined to it.
        parsed = feedparser.parse(BytesIO(xml), sanitize_html=False, resolve_relative_uris=False)
    except Exception as error:
        # On broken markup feedparser raises errors of many kinds.
        raise InputError(f"its XML is too broken to read ({type(error).__name__}); mend the feed") from None
    home = link(parsed.feed.get("link"), base) or base
    entries = (_xml_entry(item, _base(base, home), zone) for item in parsed.entries)
    return _listing(entries)


def _base(address: str, home: str) -> str:
    """A feed service leaves relative links as they were on the site."""
    return address if address.split("/")[2:3] == home.split("/")[2:3] else home


def _xml_entry(item: Any, base: str, zone: tzinfo) -> Entry | None:
    guid = line(item.get("id"), 1_000)
    # With no link of its own, feedparser takes the guid for one, even if it is only a number.
    stated = item.get("link") if not item.get("guidislink") or item.get("link", "").startswith(("http", "/")) else None
    given = link(stated, base)
    url = link(item.get("feedburner_origlink"), base) or given or link(guid)
    if url is None:
        return None
    summary, picture = _text(item.get("summary_detail") or {"value": item.get("summary"), "type": "text/html"})
    body, inner_picture = max(map(_text, item.get("content") or [{}]), key=lambda found: len(found[0]))
    tags = (line(Markup(tag.get("label") or tag.get("term")).text, 200) for tag in item.get("tags", ()))
    access = (is_locked(value) for key, value in item.items() if re.search(r"access|content_tier", key))
    flags = (paywall_flag(value) for key, value in item.items() if re.search(r"paywall|premium", key))
    # A plain lookup of "updated" falls back on "published", with a warning.
    modified = when(dict.get(item, "updated"), zone)
    return Entry(
        url,
        line(_text(item.get("title_detail") or {})[0]),
        *_summary_and_body(summary, body),
        published=when(item.get("published"), zone) or modified,
        section=_section(tags),
        image=_first_link([*_pictures(item), picture, inner_picture], url),
        places=_places(item),
        paywalled=next((flag for flag in (*access, *flags) if flag is not None), None),
        guid=guid or None,
        aliases=(given,) if given and given != url else (),
    )


def _text(detail: Mapping[str, Any]) -> tuple[str, str | None]:
    if "html" not in detail.get("type", ""):
        return paragraphs(detail.get("value")), None
    markup = Markup(detail.get("value"))
    return markup.text, markup.image


def _summary_and_body(summary: str, body: str) -> tuple[str, str]:
    """Some feeds put the whole story in the summary, and some have no summary."""
    short = line(summary or body, LONGEST_SUMMARY)
    body = max(body, summary, key=len)
    return short, body if len(body) > len(short) else ""


def _pictures(item: Any) -> list[object]:
    def is_picture(media: Mapping[str, str]) -> bool:
        kind = media.get("medium") or media.get("type")
        return kind.startswith("image") if kind else not re.search(r"\.(mp[34]|m3u8|webm)\b", media.get("url", ""))

    def width(media: Mapping[str, str]) -> int:
        return int(found[0]) if (found := re.match(r"[0-9]{1,5}", media.get("width", ""))) else 0

    def listed(name: str) -> list[dict[str, str]]:
        return [media for media in item.get(name, ()) if isinstance(media, dict)]

    media = sorted(filter(is_picture, listed("media_content") + listed("media_thumbnail")), key=width, reverse=True)
    enclosed = [e for e in listed("links") if e.get("rel") == "enclosure" and e.get("type", "").startswith("image")]
    return [picture.get("url") or picture.get("href") for picture in (*media, *enclosed)]


def _places(item: Any) -> tuple[Location, ...]:
    where = item.get("where")
    corners = where.get("coordinates") if isinstance(where, dict) else None
    while corners and isinstance(corners[0], list | tuple) and isinstance(corners[0][0], list | tuple):
        corners = corners[0]
    if corners:
        # A line, a box or a polygon stands at its middle. feedparser puts the longitude first.
        corners = corners if isinstance(corners[0], list | tuple) else [corners]
        east, north = ((min(axis) + max(axis)) / 2 for axis in list(zip(*corners, strict=False))[:2])
        return point(north, east)
    name = line(item.get("georss_featurename"))
    return point(item.get("geo_lat"), item.get("geo_long") or item.get("geo_lon")) or ((name,) if name else ())


def _json_feed(content: bytes, base: str, zone: tzinfo) -> Listing:
    _check_size(content, LARGEST_FEED)
    try:
        feed = json.loads(content, strict=False, parse_int=str, parse_float=str)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON ({line(str(error), 200)}); mend the feed") from None
    if not isinstance(feed, dict) or not isinstance(feed.get("items"), list):
        raise InputError('it is JSON with no list of "items"; give a JSON Feed, RSS, Atom or a sitemap')
    _check_size(content, LARGEST_FEED, len(feed["items"]))
    base = _base(base, link(feed.get("home_page_url"), base) or base)
    return _listing(_json_entry(item, base, zone) if isinstance(item, dict) else None for item in feed["items"])


def _json_entry(item: Mapping[str, Any], base: str, zone: tzinfo) -> Entry | None:
    url = link(item.get("url"), base) or link(item.get("id"))
    if url is None:
        return None
    markup, tags = Markup(item.get("content_html")), item.get("tags")
    return Entry(
        url,
        line(item.get("title")),
        *_summary_and_body(paragraphs(item.get("summary")), markup.text or paragraphs(item.get("content_text"))),
        published=when(item.get("date_published"), zone) or when(item.get("date_modified"), zone),
        section=_section(line(tag, 200) for tag in tags) if isinstance(tags, list) else None,
        image=_first_link([item.get("image"), item.get("banner_image"), markup.image], url),
        paywalled=paywall_flag(item.get("_paywalled")),
        guid=line(item.get("id"), 1_000) or None,
    )


def _section(tags: Iterable[str]) -> str | None:
    return next((tag for tag in tags if tag and tag.lower() not in _GENERIC_SECTIONS), None)


def _first_link(candidates: Iterable[object], base: str) -> str | None:
    return next(filter(None, (link(candidate, base) for candidate in candidates)), None)


def _listing(found: Iterable[Entry | None]) -> Listing:
    entries, left_out = dict[str, Entry](), Counter[str]()
    for entry in found:
        if entry is None:
            left_out["no link"] += 1
        elif entries.setdefault(story_key(entry.url), entry) is not entry:
            left_out["duplicate"] += 1
    # A guid that several stories share names none of them.
    uses = Counter(entry.guid for entry in entries.values())
    return Listing([e if uses[e.guid] == 1 else replace(e, guid=None) for e in entries.values()], left_out=left_out)
