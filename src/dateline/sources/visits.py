"""Which reads belong together, and which are the same read twice."""

from datetime import timedelta
from hashlib import blake2b

import polars as pl

from dateline.records import LONGEST_LABEL
from dateline.sources.access_logs import BROWSER, CLIENT
from dateline.sources.identity import story_key, tidy
from dateline.sources.tables import FILE
from dateline.sources.urls import ADDRESS, NETWORK_ADDRESS
from dateline.workers import Workers

IDLE = timedelta(minutes=30)
FINGERPRINT = "#fingerprint"
_AT_ONCE = 100_000
_HASH_BITS = 40


def without_network_addresses(rows: pl.DataFrame) -> pl.DataFrame:
    """A session or a reader that is a network address becomes the `CLIENT`, which only groups reads into visits."""
    for role in ("session", "reader"):
        is_address = rows[role].str.contains(NETWORK_ADDRESS)
        if is_address.any():
            client = pl.when(is_address).then(role).otherwise(CLIENT)
            rows = rows.with_columns(client.alias(CLIENT), pl.when(~is_address).then(role).alias(role))
    return rows


def fingerprints(rows: pl.DataFrame, workers: Workers) -> pl.Series:
    """A number for each read that is the same in every export that holds it, and owes nothing to a network address.

    Reads that are alike in all else are told apart by their order, and a visitor's own repeats are not.
    """
    addresses = rows["article"].filter(rows["article"].str.contains(ADDRESS)).unique()
    keys = {address: story_key(tidy(address, secrets=True)) for address in addresses}
    article = pl.col("article").replace(keys) if keys else pl.col("article")
    rows = rows.select("time", article, "session", "reader", BROWSER, CLIENT, FILE, order=pl.lit(0, pl.Int64))
    if (is_nameless := rows["session"].is_null() & rows["reader"].is_null()).any():
        alike = "time", "article", BROWSER
        by_client = pl.col(CLIENT).rank("dense").over(alike).cast(pl.Int64) - 1
        by_row = pl.int_range(pl.len()).over(*alike, FILE)
        order = rows.filter(is_nameless).select(by_client.fill_null(by_row)).to_series()
        rows = rows.with_columns(rows["order"].scatter(is_nameless.arg_true(), order))
    parts = pl.col("time").dt.epoch("us"), *map(pl.col, ("article", "session", "reader", BROWSER, "order"))
    text = pl.concat_str((part.cast(pl.String).fill_null("") for part in parts), separator="\x1f").cast(pl.Binary)
    # Polars's own hash may change with its version.
    slices = (part.select(text).to_series() for part in rows.iter_slices(_AT_ONCE))
    return pl.concat([pl.Series(dtype=pl.Int64), *workers.map(_numbers, slices)]).alias(FINGERPRINT)


def _numbers(texts: pl.Series) -> pl.Series:
    hashes = (blake2b(text, digest_size=8).digest() for text in texts.to_list())
    return pl.Series([int.from_bytes(each, signed=True) for each in hashes], dtype=pl.Int64)


def sessions(rows: pl.DataFrame, workers: Workers, *, lasting: bool) -> pl.Series:
    """A session for every read. Each depends only on the reads up to it, so the future cannot rename the past.

    `lasting` ids are also safe beside those of other logs. Where a session is missing, `rows` needs its `FINGERPRINT`.
    """
    session, reader = pl.col("session"), pl.col("reader")
    # Some trackers number each reader's visits from 1, or by the second, so readers share a session's id.
    owner = reader.first(ignore_nulls=True).over(session)
    own = pl.when(reader != owner).then(session + "/" + reader).otherwise(session)
    if lasting:
        who = reader.fill_null(owner)
        own = pl.when(session.str.contains(r"^\d{1,10}$") & who.is_not_null()).then(session + "/" + who).otherwise(own)
    named = rows.select(own.alias("session")).to_series()
    if named.has_nulls():
        rows = rows.select("time", FINGERPRINT, reader.fill_null(pl.col(CLIENT))).with_row_index()
        parts = rows.with_columns(part=reader.hash() % workers.size).partition_by("part", include_key=False)
        named = named.fill_null(pl.concat(workers.map(_visits, parts)).sort("index")["visit"])
    return named.str.tail(LONGEST_LABEL)


def _visits(rows: pl.DataFrame) -> pl.DataFrame:
    """Cut some readers' reads at each idle spell."""
    reader = pl.col("reader")
    begins = reader.is_null() | (pl.col("time").diff().over(reader) > IDLE).fill_null(True)
    visit = pl.when(begins).then(FINGERPRINT).forward_fill().over(reader).reinterpret(signed=False)
    return rows.select("index", visit=pl.format("#visit-{}", visit))
