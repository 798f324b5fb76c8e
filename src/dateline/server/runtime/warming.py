"""Compiles every kernel before the first reader can be kept waiting for one."""

from datetime import UTC, datetime, timedelta

import numpy as np

from dateline.core.top_k import top
from dateline.engine import Engine
from dateline.recommend import read_next, training
from dateline.records import Article, Read, Shown
from dateline.settings import Rules, Settings
from dateline.text.language import language_of


def warm_up() -> None:
    """The gazetteer is needed last, since at first start another process is compiling it."""
    engine, now = Engine(settings=Settings(rules=Rules(one_copy=True, new_share=0.2))), datetime.now(UTC)
    engine.publish(
        [Article(id, f"story word {id}{id}", published=now, section="news", language="en") for id in "abcdef"]
    )
    for place in (None, "zone-1"):
        engine.observe(
            Read(f"{place} {n // 3}", "abcde"[n % 5], now + timedelta(seconds=n), place, "reader") for n in range(60)
        )
    for model in read_next.MODELS:
        if model == "default" or model not in training.BATCH_MODELS:
            engine.recommend(["a", "b"], "zone-1", "reader", serendipity=0.5, model=model)
    engine.recommend(reader="reader")
    engine.observe([Shown("next", ["b", "c"], now + timedelta(minutes=1), article="a")])
    engine.rules = Rules(one_copy=True)
    engine.explain(["a"])
    engine.merge("d", "e")
    engine.publish([Article("g", "In Leeds", places=["York"], language="en"), Article("h", "Of Otley", language="en")])
    engine.recommend(["a"], (53.8, -1.5))
    engine.near("Leeds")
    engine.observe([Shown("near", ["g"], now + timedelta(minutes=1), place="Leeds")])
    engine.refresh(["bow"])  # whose kernels the default's topics share
    engine.publish([Article("i", "In Leeds again", language="en")])
    for model in ("bow", "distance"):
        engine.near("York", model=model)
    top(np.zeros(1), 1)  # for a list that must be topped up from many articles
    language_of("Tampereella satoi lunta")
