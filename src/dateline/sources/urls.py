"""Addresses as logs record them."""

import polars as pl

from dateline.sources.identity import AMP_CACHE, TRACKERS

_TRACKER = rf"(?i)([?&])(?:{TRACKERS})=[^&#]*"


def without_tracking(ids: pl.Series) -> pl.Series:
    """Ids that are addresses, without campaign tags, a jump within the page or the AMP cache. Others stay as they are.

    >>> without_tracking(pl.Series(["https://a.example/?utm_source=x&p=12#comments", "story#1"])).to_list()
    ['https://a.example/?p=12', 'story#1']
    """
    is_address = ids.str.contains("^(https?:/)?/")
    if not is_address.any():
        return ids
    clean = (
        ids.str.replace(AMP_CACHE, "https://")
        .str.replace(r"#([^/!].*)?$", "")
        .str.replace_all(_TRACKER, "$1")
        .str.replace_all(r"([?&])&+", "$1")
        .str.replace(r"[?&]$", "")
    )
    return clean.zip_with(is_address, ids)


def host(labels: pl.Series) -> pl.Series:
    """The site of each label that is an address, since a whole address is too rare to learn from.

    >>> host(pl.Series(["https://www.search.example/?q=floods", "social"])).to_list()
    ['search.example', 'social']
    """
    return labels.str.replace(r"(?s)^[\w-]+://(?:[^/?#]*@)?(?:www\.)?([^/?#]+).*", "$1")
