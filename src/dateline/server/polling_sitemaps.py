"""Choosing what to fetch of all that a sitemap lists."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from dateline.server.polling_backlog import age_order
from dateline.sources.bots import not_a_story
from dateline.sources.entries import Entry

MOST_CHILDREN = 12

_NO_STORIES = re.compile(
    r"(?<![a-z])(?:tags?|categor(?:y|ies)|taxonom\w+|authors?|users|topics?|sections?|pages)(?![a-z])|page-sitemap|posts-page"
)


def newest_children(children: Sequence[Entry]) -> list[Entry]:
    """The sitemaps of an index that are likeliest to list new stories."""

    def name(child: Entry) -> str:
        return child.url.rpartition("/")[2].lower()

    def numbers(child: Entry) -> list[int]:
        return [int(number) for number in re.findall(r"[0-9]{1,18}", child.url)]

    wanted = [child for child in children if not _NO_STORIES.search(name(child))]
    # Where dates do not tell, archives are numbered from the oldest.
    wanted.sort(key=numbers, reverse=True)
    wanted.sort(key=lambda child: (age_order(child), "news" not in name(child)))
    return wanted[:MOST_CHILDREN]


def newest_pages(entries: Sequence[Entry], most: int, before: datetime | None = None) -> list[Entry]:
    """The `most` likeliest to be new stories, with no time of change that could make an old one look new.

    `before` is the date of the feed's oldest story. One that has left the feed is no newer, whenever it was edited.
    """
    ordered = sorted(entries, key=lambda entry: (not entry.title and bool(not_a_story(entry.url)), age_order(entry)))
    return [replace(e, modified=min(e.modified, before)) if e.modified and before else e for e in ordered[:most]]
