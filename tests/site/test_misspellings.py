from datetime import UTC, datetime

from dateline import Article, Read
from dateline.settings.server import Config
from dateline.site.misspellings import unknown_place
from dateline.site.publication import Site


def test_a_label_that_only_readers_have_is_no_misspelling():
    site, now = Site(Config()), datetime.now(UTC)
    site.engine.publish([Article("a", "Mill closes", url="https://news.example/a", published=now)])
    assert "no known place" in unknown_place(site, "zone-7")
    site.engine.observe([Read(f"s{n}", "a", now, "zone-7") for n in range(9)])
    assert unknown_place(site, "zone-7") is None
