"""Which pages are articles, fit to be concepts.

A dump does not mark the others. The names below catch them in the larger Wikipedias, and the two measures of a page's
shape catch most of them in any.
"""

import re
import zlib
from typing import NamedTuple

from dateline.sources.wikipedia_dump import Page
from dateline.sources.wikipedia_markup import Plain, plain

FEWEST_PROSE_BYTES = 250
"""About 40 English words. Bytes are fairer than words or letters to scripts such as Chinese."""
MOST_LIST_TO_PROSE = 4

_DISAMBIGUATION = (
    r"(?:[\w -]{1,30} )?disambiguation|disambig|disamb|dab|hndis|geodis|begriffsklärung|homonymie|desambiguaci[oó]n?"
    r"|desambiguação|disambigua|doorverwijspagina|ujednoznacznienie|förgrening|rozcestník|täsmennyssivu"
    r"|неоднозначность|значения|aimai|曖昧さ回避|消歧[义義]|동음이의|توضيح"
)
_DISAMBIGUATION_TEMPLATE = re.compile(_DISAMBIGUATION)
_DISAMBIGUATION_TITLE = re.compile(rf"\((?:{_DISAMBIGUATION})\)\Z", re.IGNORECASE)
_STUB_TEMPLATE = re.compile(r".*\bstub|(?:ébauche|esboço|esbozo|beginnetje|zalążek|заготовка)\b.*")
_LIST_TITLE = re.compile(
    r"\A(?:Lists? of|Liste|Lista|Llista|Lijst van|Seznam|Luettelo|Daftar|Danh sách|Список|قائمة) "
    r"|(?:一覧|列表| 목록| listesi)\Z"
)


class Entry(NamedTuple):
    """An article, stripped and packed."""

    title: str
    links: list[str]
    packed_text: bytes


def entries(pages: list[Page]) -> list[Entry]:
    """The articles among `pages`. This is the work that is shared among processes."""
    stripped = ((page, plain(page.wikitext, page.wiki)) for page in pages if _has_article_title(page))
    return [
        Entry(page.title, [link for link in found.links if link != page.title], zlib.compress(found.text.encode(), 1))
        for page, found in stripped
        if _is_article(found) and "__DISAMBIG__" not in page.wikitext
    ]


def _has_article_title(page: Page) -> bool:
    return not (_LIST_TITLE.search(page.title) or _DISAMBIGUATION_TITLE.search(page.title))


def _is_article(page: Plain) -> bool:
    is_marked = any(
        _DISAMBIGUATION_TEMPLATE.fullmatch(name) or _STUB_TEMPLATE.fullmatch(name) for name in page.templates
    )
    return not is_marked and page.prose_bytes >= max(FEWEST_PROSE_BYTES, page.list_bytes / MOST_LIST_TO_PROSE)
