from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from dateline import Article, Engine, Read

START = datetime(2024, 3, 4, tzinfo=UTC)
GROUPS = {"trends", "what others read next", "place", "context", "section", "words", "taste", "freshness"}


def strongest(item):
    return max(item.signals, key=item.signals.get)


def test_it_explains_the_list_that_is_recommended_and_the_parts_add_up(taught, newspaper):
    engine, read = taught(1_000), newspaper.reads[1_000]
    query = {"history": [read.article], "place": "Otley", "reader": read.reader, "now": read.time, "k": 10}
    items = engine.explain(**query)
    assert [(i.article, i.score, i.reason) for i in items] == [
        (i.article, i.score, i.reason) for i in engine.recommend(**query)
    ]
    assert all(item.signals.keys() == GROUPS for item in items)
    assert np.ptp([item.score - sum(item.signals.values()) for item in items]) < 1e-3
    assert [item.signals for item in engine.explain(model="most-read", **query)] == [{}] * 10
    assert Engine().explain(["unknown"]) == []


def test_on_a_site_with_no_reads_the_credit_goes_to_words_and_freshness():
    engine = Engine()
    titles = {"a": "River floods the valley", "b": "Valley counts the cost of river floods", "c": "Bakery wins"}
    engine.publish([Article(id, title, published=START) for id, title in titles.items()])
    engine.publish([Article("d", "Cup tie ends level", published=START + timedelta(days=1))])
    assert [strongest(item) for item in engine.explain(["a"], k=2)] in (["words", "freshness"], ["freshness", "words"])


@pytest.mark.parametrize("cause", ["place", "what others read next"])
def test_the_credit_goes_to_the_cause_that_was_planted(cause):
    engine, random = Engine(), np.random.default_rng(0)
    for n, (first, zone) in enumerate(random.integers(10, size=(800, 2))):
        path = f"first {first}", f"second {zone if cause == 'place' else first}"
        engine.observe([Read(str(n), id, START + timedelta(seconds=10 * n), f"zone-{zone}") for id in path])
    best = engine.explain(["first 3"], "zone-3")[0]
    assert (best.article.id, strongest(best)) == ("second 3", cause)
