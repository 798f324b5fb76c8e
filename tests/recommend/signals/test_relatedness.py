from datetime import UTC, datetime, timedelta

import numpy as np

from dateline import Article, Engine

NOW = datetime(2024, 3, 1, tzinfo=UTC)


def test_a_related_story_is_found_as_soon_as_it_is_published():
    engine = Engine()
    engine.publish([Article("floods", "River floods"), *(Article(str(n), f"Cup tie w{n}") for n in range(300))])
    assert engine.recommend(["floods"], k=1)[0].reason.code != "related"
    engine.publish([Article("recede", "Floods recede"), *(Article(f"n{n}", f"Cup win v{n}") for n in range(40))])
    assert engine.recommend(["floods"], k=1)[0].article.id == "recede"


def test_what_is_remembered_of_a_story_is_what_a_new_search_would_find():
    random, asked, unasked = np.random.default_rng(0), Engine(), Engine()
    for n in range(290):
        id = str(random.integers(n) if n % 45 == 44 else n)
        words = [f"w{word}" for word in random.zipf(1.2, 30) % 400]
        story = Article(id, " ".join(words[:4]), " ".join(words), published=NOW + timedelta(minutes=n), tags=words[:1])
        for engine in (asked, unasked):
            engine.publish([story], story.published)
        lists = [asked.recommend([page], now=story.published) for page in ("0", "7", id)]
        if n % 21 == 20:
            unasked._signals.related._found.clear()
            assert lists == [unasked.recommend([page], now=story.published) for page in ("0", "7", id)]
