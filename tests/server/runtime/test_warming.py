"""No reader waits for a kernel. Numba compiles one again for each new type of argument, even an int for a float."""

import gc
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from numba.core.dispatcher import Dispatcher

from dateline import Engaged, Engine, Pin, Read, Rules, Settings, Shown
from dateline.core.checkpoint_folder import CheckpointFolder
from dateline.demo.newspaper import generate
from dateline.server.runtime.warming import warm_up
from dateline.settings import LiveSettings, NearSettings

PAPER = generate(days=1, sessions_per_day=300)
RULES = Rules(one_copy=True, new_share=0.02, max_age_days=365, most_per_section=2)
SETTINGS = Settings(rules=RULES, live=LiveSettings(via_weight=1, idle_hours=4), near=NearSettings(radius_km=50))


def test_a_days_work_needs_no_kernel_that_the_warm_up_did_not(tmp_path):
    engine = Engine(settings=SETTINGS)
    engine.publish(PAPER.articles)
    engine.observe(PAPER.reads[:100])
    engine.refresh()
    engine.save(tmp_path)
    assert subprocess.check_output([sys.executable, __file__, tmp_path], text=True) == ""


def kernels():
    found = [each for each in gc.get_objects() if isinstance(each, Dispatcher)]
    return {f"{each.py_func.__module__}.{each.__name__}{types}" for each in found for types in each.signatures}


def a_days_work(folder):
    """On what a trainer has made, as a worker loads it."""
    engine, manifest = Engine(settings=SETTINGS), folder.manifest()
    for name, part in engine.parts.by_name().items():
        part.load(folder.read(manifest, name))
    engine.parts.restore(manifest.parts)
    for n, read in enumerate(PAPER.reads[100:]):
        asked = {"history": [read.article] * (n % 5 > 0), "reader": read.reader, "now": read.time}
        lists = {
            "next": engine.recommend(place=read.place, serendipity=(0, 0.5, 1)[n % 3], session=read.session, **asked),
            "near": engine.near(read.place or "Leeds", session=read.session, **asked),
        }
        engine.observe([read])
        for box, items in lists.items():
            if ids := [item.article.id for item in items]:
                click = Read(None, ids[0], read.time, via=box, previous=read.article)
                seen = Shown(box, ids, read.time, read.session, read.article, read.place)
                engine.observe([seen, click, Engaged(ids[0], 3, read.time, None, box, read.article)])
    first, second, *_ = ids = [article.id for article in PAPER.articles]
    engine.rules = replace(RULES, pins=[Pin(first, read.time + timedelta(days=1))])
    engine.publish([replace(PAPER.articles[0], id="new")])
    engine.merge(second, "new")
    engine.explain([read.article], read.place, now=read.time)
    engine.recommend(among=ids, since=read.time - timedelta(days=1), only={"section": ["Sport"]}, now=read.time)
    for model in ("default", "distance"):
        engine.near("Leeds", among=ids, now=read.time, model=model)
    engine = Engine(settings=SETTINGS)
    engine.publish(PAPER.articles)
    for model in ("default", "most-read", "also-read", "similar", "session-knn"):
        engine.recommend([first], k=1, now=read.time, model=model)


if __name__ == "__main__":
    warm_up()
    before = kernels()
    a_days_work(CheckpointFolder(Path(sys.argv[1]), maps=True))
    sys.stdout.writelines(f"{name:.300}\n" for name in sorted(kernels() - before))
