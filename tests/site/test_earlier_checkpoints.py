"""Checkpoints that earlier code wrote, with their logs. Run this file with a name to add one of your own.

If a part is called damaged here, its layout has changed and its version must be raised.
"""

import json
import sys
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from dateline import Article, Read
from dateline.server.runtime.trainer import train
from dateline.settings import LiveSettings
from dateline.settings.server import Config
from dateline.site import recovery
from dateline.site.publication import Site, alias
from dateline.store import events, tables
from dateline.store.checkpoints import Checkpoints
from dateline.store.erasure import expire
from dateline.store.log import Batch
from dateline.store.site_store import Store

FOLDERS = Path(__file__).parent / "checkpoints"
CONFIG = Config(live=LiveSettings(dimensions=4, most_articles=100, most_audiences=100), other_models=["whole-t", "bow"])
LOG = tables.head, tables.commits, tables.editorial, tables.traffic
NOON = datetime(2024, 3, 4, 12, tzinfo=UTC)
TITLES = ["Flood in Otley", "Otley dries out", "Leeds win the cup", "Fair opens in York", "Libel", "Twin of a libel"]


def write(file):
    """Its reads have expired, but for one, so only the checkpoint knows what they taught."""
    stories = [
        Article(
            f"s{n}",
            title,
            f"{title}, readers say.",
            f"https://news.example/{n}-slug",
            NOON,
            "News",
            ["Leeds"] * (n == 2),
        )
        for n, title in enumerate(TITLES)
    ]
    edits = [
        *map(events.Published, stories),
        events.Withdrawn("https://news.example/4-slug"),
        events.Merged("s5", "s4"),
    ]
    batch = Batch().edit([*edits, events.Withdrawn("https://news.example/later?utm_source=x")], "API")
    for n in range(24):
        read = Read(f"visit {n // 2}", ("s0", "s3", "s1", "s3")[n % 4], NOON + timedelta(minutes=n), "Otley")
        batch.add(events.WasRead(read))
    batch.add(events.WasRead(Read("last", "s2", NOON + timedelta(hours=1), reader="ann")))
    with TemporaryDirectory() as scratch:
        with Store(folder := Path(scratch)) as store:
            store.log.append(batch)
            train(store, CONFIG)
            expire(store, NOON + timedelta(minutes=30))
            with store.database.reading() as connection:
                log = {table.name: [row._asdict() for row in connection.execute(table.select())] for table in LOG}
        with zipfile.ZipFile(file, "x", zipfile.ZIP_LZMA) as archive:
            archive.writestr("log.json", json.dumps(log))
            for path in sorted(folder.glob("checkpoint/*")):
                archive.write(path, path.relative_to(folder))


def plain(part):
    return json.dumps(part.state(), default=np.ndarray.tolist)


@pytest.mark.parametrize("outdated", [None, "site"])
@pytest.mark.parametrize("name", sorted(file.stem for file in FOLDERS.glob("*.zip")))
def test_an_earlier_checkpoint_loads_as_far_as_it_says_it_fits(name, outdated, tmp_path, caplog):
    def listed(**query):
        return [item.article.id for item in site.engine.recommend(k=9, now=NOON + timedelta(hours=2), **query)]

    with zipfile.ZipFile(FOLDERS / f"{name}.zip") as archive:
        archive.extractall(tmp_path)
    if outdated:
        manifest = json.loads((file := tmp_path / "checkpoint" / "checkpoint.json").read_text())
        manifest["parts"][outdated]["version"] = 0
        file.write_text(json.dumps(manifest))
    with Store(tmp_path) as store:
        with store.database.writing() as connection:
            for table in LOG:
                connection.execute(table.delete())
                connection.execute(table.insert(), json.loads((tmp_path / "log.json").read_text())[table.name])
        new = Site(CONFIG)
        loaded = recovery.loadable(Checkpoints(store).fitting(), new)
        later = Article("later", "Taken down before it came", url="https://news.example/later", published=NOON)
        store.log.append(Batch().edit([events.Published(later)], "API"))
        site = recovery.catch_up(store, recovery.open_site(store, CONFIG))
        assert [record.message for record in caplog.records if record.levelname != "INFO"] == []
        assert "ranker" in loaded
        assert plain(site.parts()["ranker"]) != plain(new.parts()["ranker"])
        assert plain(site) == plain(recovery.catch_up(store, new)), 'raise the version of the part "site"'
        assert (set(listed()), set(listed(reader=alias("ann")))) == ({"s0", "s1", "s2", "s3"}, {"s0", "s1", "s3"})
        assert (site.engine.article("s0").body, site.engine.places_of("s0")) == (
            "Flood in Otley, readers say.",
            ["Otley"],
        )
        assert (listed(model="also-read", history=["s0"])[0] == "s3") or "counts" not in loaded
        assert ("whole-t" in site.models, "bow" in site.models) == ("maps" in loaded, "topics" in loaded)
        train(store, CONFIG)
        assert recovery.is_whole(Checkpoints(store).fitting(), site)


if __name__ == "__main__":
    FOLDERS.mkdir(exist_ok=True)
    write(FOLDERS / f"{sys.argv[1]}.zip")
