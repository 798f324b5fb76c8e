"""Where a site's articles come from."""

from collections.abc import Sequence
from dataclasses import dataclass

from dateline.settings.checks import check_range


@dataclass(frozen=True, slots=True, kw_only=True)
class FeedSettings:
    """`urls` are feeds or sitemaps."""

    urls: Sequence[str] = ()
    hosts: Sequence[str] = ()
    """The publisher's own hosts, besides those of `urls`. Nothing is fetched from any other."""
    poll_seconds: float = 60.0
    fetch_pages: bool = True
    backfill: int = 500
    """How many of the sitemap's newest stories to fetch at first start."""

    def __post_init__(self) -> None:
        check_range(self, "poll_seconds", low=1)
        check_range(self, "backfill", low=0)
