"""What people call the columns of their files and frames."""

import re
from dataclasses import fields
from functools import lru_cache

from dateline.records import Article

ARTICLE_COLUMNS = {each.name: each.name for each in fields(Article)} | {
    "id": "article_id id article story_id content_id item_id post_id news_id guid url link",
    "title": "title headline post_title article_title heading",
    "body": "body text content article_body body_text full_text post_content",
    "url": "url link canonical_url permalink web_url",
    "published": "published published_at published_time published_date publish_date publish_time date_published "
    "pub_date publication_date first_published post_date created_at created_at_ts created timestamp datetime date "
    "time",
    "section": "section section_name section_id category category_name category_id desk",
    "places": "places place locations location towns town cities city dateline",
    "summary": "summary standfirst excerpt description abstract",
    "image": "image image_url thumbnail",
    "paywalled": "paywalled paywall premium is_premium",
    "tags": "tags tag tag_names post_tags keywords topics",
    "authors": "authors author author_names author_name byline creator dc_creator writer",
    "language": "language lang language_code in_language locale",
}
"""For each field of an article, its column's usual names, best first and with spaces between."""


@lru_cache(4_096)
def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation.

    >>> plain(" Session ID"), plain("session_id")
    ('sessionid', 'sessionid')
    """
    return re.sub(r"[\W_]", "", name.casefold())
