"""A story's own page: its text, and what it says of itself in Open Graph and JSON-LD."""

import codecs
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from html import unescape
from itertools import islice
from typing import Any

from lxml.html import HtmlElement

from dateline.errors import InputError
from dateline.records import Article
from dateline.sources.bots import not_a_story
from dateline.sources.entries import LONGEST_SUMMARY, Entry, Markup, is_locked, line, link, paragraphs, point, when

with warnings.catch_warnings(action="ignore"):
    # Its own downloader, which is not used, warns that it cannot use SOCKS.
    import trafilatura

LARGEST_PAGE = 5 * 2**20
MOST_TAGS = 50_000

_STORY_TYPE = re.compile(r"Article|BlogPosting|Report")
_LIST_TYPE = re.compile(r"(?:Collection|SearchResults|Profile|About|Contact)Page")
_NOTICE = re.compile(
    r"(?:we|site|partners) uses? cookies|(?:accept|reject|manage) (?:all )?cookies"
    r"|cookie (?:policy|settings|preferences)"
    r"|value your privacy|access information on a device|(?:enable|turn on) javascript|ad ?blocker|already a subscriber"
    r"|(?:subscribe|sign in|log in|register)\b.{0,40}\b(?:to (?:continue|keep) reading|to read|access)"
    r"|(?:only (?:available )?(?:to|for)|exclusive to|reserved for) (?:our )?subscribers|for subscribers only"
    r"|(?:verwenden|nutzen|utilisons|utilizamos|usamos|utilizziamo|gebruiken)\b.{0,20}\bcookies?"
    r"|réservé aux abonnés|exclusiv[oa] para (?:assinantes|suscriptores)|riservato agli abbonati|jetzt weiterlesen",
    re.I,
)
_LONGEST_NOTICE = 600
_SHORTEST_STORY = 80


@dataclass(frozen=True, slots=True)
class Page:
    """`entry.url` is where the page was found. `walled` says that it showed a paywall or a consent notice."""

    entry: Entry
    canonical: str | None
    is_story: bool
    walled: bool

    def is_about(self, story: Article) -> bool:
        """Whether this is the story's page, and not a sign-in page or some other that its address led to."""
        own = f"{self.entry.title} {self.entry.summary} {self.entry.body}"
        return not story.title or _share(story.title, self.entry.title) > 0.5 or _share(_gist(story), own) > 0.4

    def improves_on(self, story: Article, *, is_reread: bool = False) -> bool:
        """Whether the page's text should replace the story's. A notice or a teaser never does.

        If the story's text came from this page, so that it `is_reread`, a correction may cut most of it.
        """
        text, to_beat = self.entry.body, _SHORTEST_STORY if is_reread else len(story.body)
        if self.walled and story.text:
            return len(text) > max(_LONGEST_NOTICE, to_beat or len(story.summary)) and _share(_gist(story), text) > 0.3
        is_notice = "cookie" in text[:1_000].lower() and story.text and _share(_gist(story), text) < 0.3
        return len(text) > max(0.8 * to_beat, len(story.summary)) and not is_notice


def parse_page(content: bytes, url: str, *, charset: str | None = None) -> Page:
    """`charset` is what the server said of the bytes."""
    if len(content) > LARGEST_PAGE or content.count(b"<") > 2 * MOST_TAGS:
        raise InputError(f"the page is over {LARGEST_PAGE >> 20} MiB or {MOST_TAGS:,} elements; send its text by API")
    html: str | bytes = content
    with suppress(LookupError, ValueError):  # with no charset that Python knows, trafilatura takes the bytes
        name = codecs.lookup(charset or "").name
        # HTML's standard reads these two as Windows-1252, which has the quotation marks that such pages use.
        html = content.decode("cp1252" if name in ("ascii", "iso8859-1") else name, "replace")
    tree = trafilatura.load_html(html)
    if tree is None:
        raise InputError("the page is not HTML; check the feed's links")
    meta = _meta(tree)
    things = list(_linked_data(tree))
    data = next((thing for thing in things if _STORY_TYPE.search(str(thing.get("@type")))), {})
    canonical = link(_first(tree, "//link[@rel='canonical']/@href") or meta.get("og:url"), url)
    title = _title(tree, meta, data)
    stated = when(data.get("datePublished")) or when(meta.get("article:published_time"))
    published = stated or _other_date(tree, meta, url)
    teasers = (
        heading for heading in tree.iter("h2", "h3") if heading.xpath("ancestor::article and (.//a or ancestor::a)")
    )
    lists_stories = len(list(islice(teasers, 3))) == 3
    free = {"true": True, "false": False}.get(str(data.get("isAccessibleForFree")).lower().rpartition("/")[2])
    paywalled = is_locked(meta.get("article:content_tier")) if free is None else not free
    body, had_notice = _body(tree, data, title)
    entry = Entry(
        url,
        title,
        line(meta.get("og:description") or meta.get("description") or _said(data, "description"), LONGEST_SUMMARY),
        body,
        published,
        section=line(_said(data, "articleSection") or meta.get("article:section"), 200) or None,
        image=link(meta.get("og:image") or _said(data, "image", "url") or meta.get("twitter:image"), url),
        places=point(
            _said(data, "contentLocation", "geo", "latitude"), _said(data, "contentLocation", "geo", "longitude")
        ),
        paywalled=paywalled,
    )
    if not_a_story(url) == "home page" or (not data and any(_LIST_TYPE.search(str(t.get("@type"))) for t in things)):
        is_story = False
    elif data or stated:
        is_story = True
    elif not_a_story(url):
        is_story = bool(published) and meta.get("og:type") == "article" and not lists_stories
    else:
        is_marked = meta.get("og:type") == "article" or (bool(published) and "og:type" not in meta)
        has_text = len(body) >= (_LONGEST_NOTICE if had_notice else _SHORTEST_STORY)
        is_story = is_marked or (has_text and not lists_stories)
    return Page(entry, canonical, is_story and bool(title), had_notice or bool(paywalled))


def _first(tree: HtmlElement, path: str) -> str:
    return str(tree.xpath(f"string(({path})[1])"))


def _meta(tree: HtmlElement) -> dict[str, str]:
    found: dict[str, str] = {}
    for tag in tree.iter("meta"):
        if content := tag.get("content"):
            found.setdefault((tag.get("property") or tag.get("name") or tag.get("itemprop") or "").lower(), content)
    return found


def _linked_data(tree: HtmlElement) -> Iterator[dict[str, Any]]:
    """What the page itself is. Things nested deeper are the stories that it links to."""
    for script in tree.xpath("//script[@type='application/ld+json']"):
        with suppress(ValueError, RecursionError):
            value = json.loads(script.text or "", strict=False)
            for top in value if isinstance(value, list) else [value]:
                if isinstance(top, dict):
                    graph = top.get("@graph")
                    things = [top, top.get("mainEntity"), *(graph if isinstance(graph, list) else [graph])]
                    yield from (thing for thing in things if isinstance(thing, dict))


def _said(value: Any, *path: str) -> str:
    """The text at a path in JSON-LD, where any value may be a list, and a thing may be just its address."""
    for key in (*path, "name"):
        value = value[0] if isinstance(value, list) and value else value
        value = value.get(key) if isinstance(value, dict) else value
    if isinstance(value, str):
        # Publishing systems escape JSON-LD as if it were HTML. An address's &copy=1 is no entity.
        return re.sub(r"&#?\w{1,10};", lambda entity: unescape(entity[0]), value)
    return str(value) if isinstance(value, float | int) else ""


def _title(tree: HtmlElement, meta: dict[str, str], data: dict[str, Any]) -> str:
    heading = line(_first(tree, "//article//h1") or _first(tree, "//h1"))
    title = line(_said(data, "headline")) or line(meta.get("og:title")) or line(_first(tree, "//title")) or heading
    story, *site = re.split(r" [|–—·-] (?!.* [|–—·-] )", title)
    return story if site and (story == heading or site[0] == line(meta.get("og:site_name"))) else title


def _other_date(tree: HtmlElement, meta: dict[str, str], url: str) -> datetime | None:
    """Not a date from anywhere in the page, which is often today's."""
    names = ("datepublished", "date", "pubdate", "dc.date", "dcterms.created", "parsely-pub-date")
    marked = _first(tree, "//time[@itemprop='datePublished' or @pubdate]/@datetime")
    own = _first(tree, "//article[.//h1]//time/@datetime")
    in_address = re.search(r"/((?:19|20)\d\d)[/-](\d\d)[/-](\d\d)\b", url)
    texts = (*map(meta.get, names), marked, own, in_address and "-".join(in_address.groups()))
    return next(filter(None, map(when, texts)), None)


def _body(tree: HtmlElement, data: dict[str, Any], title: str) -> tuple[str, bool]:
    """The text without notices, and whether it had any."""
    shown = paragraphs(trafilatura.extract(tree, fast=True, include_comments=False, include_tables=False))
    stated = Markup(_said(data, "articleBody").replace("\n", "<br>")).text
    lines = [part for part in max(shown, stated, key=len).splitlines() if part != title]
    kept = [part for part in lines if len(part) > _LONGEST_NOTICE or not _NOTICE.search(part)]
    text = "\n".join(kept)
    return text, len(kept) < len(lines) or bool(_NOTICE.search(text))


def _gist(story: Article) -> str:
    return f"{story.title} {story.text[:300]}"


def _share(known: str, text: str) -> float:
    """How much of `known` is in `text`, by runs of five letters, which suit languages with and without spaces."""
    known, text = known.casefold(), text[:20_000].casefold()
    runs = {word[n : n + 5] for word in re.findall(r"\w{4,}", known) for n in range(max(1, len(word) - 4))}
    return sum(run in text for run in runs) / len(runs) if runs else float(known in text)
