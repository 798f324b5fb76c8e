"""A server that has learned a day of a log, and what the widget would send it for the reads that follow.

The log's articles are given the text and the datelines of ARTICLES, in turn, and its regions the commonest of those
towns. Times are moved so that the day ends now.
"""

import json
import time
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import polars as pl
from common import BROWSER, Server, eventually, parser, reads_of

ROUTES = ("recommendations", "near", "reads", "boxes", "engaged")
_COMING = 5_000
_HEADERS = {
    "host": "dateline.news.example",
    "user-agent": BROWSER,
    "accept": "*/*",
    "accept-encoding": "gzip, deflate, br, zstd",
    "accept-language": "en-GB,en;q=0.9",
    "origin": "https://news.example",
    "sec-fetch-site": "same-site",
    "sec-fetch-mode": "cors",
    "sec-fetch-dest": "empty",
}


def options(description):
    found = parser(description)
    found.add_argument("reads")
    found.add_argument("articles")
    found.add_argument("--folder", type=Path, help="keep the site here, for the next run")
    return found


def url_of(article):
    return article and f"https://news.example/news/2024/03/a-story-of-the-day-{article}"


class Day:
    """`coming` are the reads after the day, of stories that the server has."""

    def __init__(self, server, coming):
        self.server, self.coming, self._rounds = server, coming, count()
        towns = {
            name: server.admin.get("/v1/near", params={"place": name}).json()["place"] for name in {*coming["place"]}
        }
        self._views, histories = [], {}
        for read in coming.iter_rows(named=True):
            (history := histories.setdefault(read["session"], [])).append(url_of(read["article"]))
            view = read | {"history": history[-20:], "place": towns[read["place"]]["id"], "visit": len(histories)}
            view["previous"] = history[-2] if history[1:] else None
            view["listed"] = server.ids(**self._query(view, "recommendations"))
            assert len(view["listed"]) == 5, "short lists would flatter the time"
            self._views.append(view)

    def requests(self, route):
        """One for each coming read. Each call's come from new addresses, and its reports from new sessions."""
        round = next(self._rounds)
        return [self._request(view, route, round) for view in self._views]

    def learned(self):
        """Wait until the server has caught up. It asks seldom, since the asking counts in the server's time."""
        while self.server.stats()["behind"]:
            time.sleep(0.5)

    def empty_requests(self):
        return [_written("GET /", 0, view["visit"]) for view in self._views]

    def _request(self, view, route, round):
        if route in ROUTES[:2]:
            return _written(f"GET /v1/{route}?{urlencode(self._query(view, route), doseq=True)}", round, view["visit"])
        event = {"article": view["history"][-1], "session": f"{view['session']} in round {round}"}
        asked = {"place": view["place"], "context": {name: view[name] for name in ("device", "referrer")}}
        event |= {
            "reads": asked | {"previous": view["previous"]},
            "boxes": asked | {"box": "next", "action": "seen", "items": view["listed"], "listed": view["listed"]},
            "engaged": {"previous": view["previous"], "seconds": 40},
        }[route]
        return _written(f"POST /v1/{route}", round, view["visit"], json.dumps([event]))

    def _query(self, view, route):
        query = {name: view[name] for name in ("session", "place", "history")}
        query |= {"k": 5, "page": view["history"][-1], "page_language": "en-GB"}
        query |= {"exclude": view["previous"]} if view["previous"] else {}
        if route == "near":
            return query | {"shown": view["listed"]}
        return query | {name: view[name] for name in ("device", "referrer")}


def _written(line, round, visit, body=""):
    """The reader's address is only a header's text."""
    headers = _HEADERS | {"x-forwarded-for": f"10.{round % 256}.{visit // 256}.{visit % 256}"}
    headers |= {"content-type": "text/plain;charset=UTF-8", "content-length": len(body)} if body else {}
    return "\r\n".join(
        [f"{line} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", body]
    ).encode()


@contextmanager
def served_day(arguments):
    texts = pl.read_ndjson(arguments.articles).filter(pl.col("title") != "", pl.col("body") != "").to_dicts()
    reads = reads_of(arguments.reads).drop("reader")
    end = reads["time"][len(reads) * 99 // 100]  # a log's last reads trail their sessions by days
    towns = Counter(place for text in texts for place in text["places"] or ()).most_common()
    regions = reads["place"].value_counts().sort("count", "place", descending=True)["place"]
    reads = reads.with_columns(
        pl.col("place").replace(dict(zip(regions, (town for town, _ in towns), strict=False))),
        time=pl.col("time") + (datetime.now(UTC) - end),
        published=(pl.col("time") + (datetime.now(UTC) - end)).min().over("article"),
        before_end=end - pl.col("time"),
    )
    day = reads.filter(pl.col("before_end").is_between(timedelta(0), timedelta(days=1)))
    coming = reads.filter(pl.col("before_end") < timedelta(0), pl.col("article").is_in(day["article"].implode()))
    with TemporaryDirectory() as scratch:
        server = Server(arguments.folder or Path(scratch, "site"))
        if not any(server.data.iterdir()):
            _fill(server, day, texts, Path(scratch))
        try:
            server.start(seconds=3_600)
            eventually(lambda: "Surveyed" in server.log and server.stats()["models"], 3_600)  # the trainer has ended
            yield Day(server, coming.head(_COMING))
        finally:
            server.stop()


def _fill(server, day, texts, scratch):
    firsts = day.unique("article", keep="first", maintain_order=True).select("section", "published", id="article")
    articles = [
        {name: text[name] for name in ("title", "body", "places")}
        | facts
        | {"url": url_of(facts["id"]), "image": f"{url_of(facts['id'])}.jpg"}
        for facts, text in zip(firsts.iter_rows(named=True), cycle(texts))
    ]
    pl.DataFrame(articles).write_ndjson(scratch / "articles.jsonl")
    day.select("time", "session", "article", "place", "device", "referrer").write_parquet(scratch / "reads.parquet")
    result = server.run("import", scratch / "articles.jsonl", scratch / "reads.parquet")
    assert not result.returncode, result.stderr
    print(f"{len(articles):,} articles and {len(day):,} reads", flush=True)
