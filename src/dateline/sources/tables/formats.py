"""One file of CSV, TSV, JSON or Parquet, a workbook or an access log, as columns of text."""

import csv
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from dateline.core.columns import plain
from dateline.errors import InputError
from dateline.sources.tables import trackers, workbooks
from dateline.sources.tables.access_logs import access_frames, from_fields, is_access_log, is_w3c, w3c_items
from dateline.sources.tables.text_files import LONGEST_LINE, MOST_ROWS, explained, first_text, lines, open_text

_JSON_ENDINGS = {".jsonl", ".ndjson", ".json"}
SUFFIXES = _JSON_ENDINGS | {".parquet", ".pq", ".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}

LINES_ABOVE_HEADER = 30
LINE = "#line"
_ROWS_AT_ONCE, _LINES_AT_ONCE = 500, 2_000
"""So few stay in the processor's cache, and are gone before the collector runs."""
_PARQUET_MARK = b"PAR1"
_JSON_OPENS = re.compile(r'\s*(?:\{\s*"|\[\s*\{)')
_HEADER = re.compile(r'"?[\w .()-]{1,60}"?(?:\t|([,;|])"?[\w .()-]{1,60}"?\1)[\w .()",;|\t-]*\n')
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_LIST_OPENS, _LIST_GOES_ON = re.compile(r"\s*\[\s*(\]\s*\Z)?"), re.compile(r"\s*(?:,\s*|(\]\s*\Z))")

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


class Cells(NamedTuple):
    """`frame` has `LINE`, and each wanted column that the file has, under its plain name."""

    frame: pl.DataFrame
    header: list[str]
    header_line: int


def suffix(path: Path) -> str:
    """The ending that names a file's format, such as ".csv" for clicks.CSV.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_cells(path: Path, wanted: Collection[str], most: int | None = None) -> Cells:
    """The columns whose plain names are wanted. Numbers keep their digits, and a list becomes JSON text.

    With `most`, only about that many rows are read.
    """
    if mark := _mark(path):
        cells = (_parquet if mark == _PARQUET_MARK else _workbook)(path, wanted, most)
    else:
        top = first_text(path)
        with explained(path):
            if _JSON_OPENS.match(top) or (suffix(path) in _JSON_ENDINGS and not _begins_rows(top)):
                cells = _json(path, _list_items(path) if _LIST_OPENS.match(top) else _line_items(path), wanted, most)
            elif (
                is_access_log(top)
                or (not top and is_log_name(path))
                or (is_w3c(top) and not any(w3c_items(lines(path, is_log=True))))
            ):
                return _access_log(path, 0 if is_w3c(top) else most)
            elif is_w3c(top):
                cells = _json(path, w3c_items(lines(path, is_log=True)), wanted, most)
            else:
                cells = (_snowplow if trackers.is_snowplow(top.partition("\n")[0]) else _delimited)(path, wanted, most)
    return _as_usual(cells, wanted)


def frame_cells(frame: pl.DataFrame, wanted: Collection[str]) -> Cells:
    """`read_cells` for a frame."""
    try:
        return _as_usual(_typed(frame.lazy(), wanted), wanted)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"the frame cannot be read ({str(error).splitlines()[0]}); give plain columns") from None


def _as_usual(cells: Cells, wanted: Collection[str]) -> Cells:
    return cells._replace(frame=from_fields(trackers.as_usual(cells.frame, wanted)))


def is_text(path: Path) -> bool:
    """Whether a file is neither Parquet nor a workbook."""
    return not _mark(path)


def _mark(path: Path) -> bytes | None:
    with path.open("rb") as file:
        return mark if (mark := file.read(4)) in (_PARQUET_MARK, *workbooks.MARKS) else None


def looks_like_table(path: Path) -> bool:
    """Whether a file whose ending says nothing holds rows."""
    return not is_text(path) or bool(_JSON_OPENS.match(top := first_text(path))) or _begins_rows(top)


def _begins_rows(top: str) -> bool:
    line = top.partition("\n")[0]
    return bool(_HEADER.match(top)) or is_access_log(line) or is_w3c(top) or trackers.is_snowplow(line)


def is_log_name(path: Path) -> bool:
    """Whether a file is named as access logs are, rotated or not."""
    name = path.name.lower()
    return bool(re.search(r"access|[._-]log(?:$|[.-])", name)) and "error" not in name and suffix(path) not in SUFFIXES


def _access_log(path: Path, most: int | None) -> Cells:
    # A log that has just been rotated is empty.
    frame = pl.concat(access_frames(chain(islice(lines(path, is_log=True), most), [""]), LINE))
    return Cells(frame, ["timestamp", "page_path", "referrer", "device"], 1)


def _snowplow(path: Path, wanted: Collection[str], most: int | None) -> Cells:
    places = {name: place for name, place in trackers.SNOWPLOW.items() if name in wanted}

    def records() -> Iterator[list[Any]]:
        for number, line in enumerate(lines(path), 1):
            if len(cells := line.split("\t")) == trackers.SNOWPLOW_FIELDS:
                yield [number, *[cells[place] for place in places.values()]]
            elif line.strip():
                cause = f"has {len(cells)} cells, where a Snowplow event has {trackers.SNOWPLOW_FIELDS}"
                raise InputError(f"{path} line {number} {cause}; export it again")

    frame = _stack(islice(records(), most), lambda batch: pl.DataFrame(batch, _schema(places), orient="row"))
    return Cells(frame, list(trackers.SNOWPLOW), 1)


def _parquet(path: Path, wanted: Collection[str], most: int | None) -> Cells:
    try:
        scan = pl.scan_parquet(path, glob=False)
        if scan.select(pl.len()).collect().item() > MOST_ROWS:
            raise InputError(f"{path} has over {MOST_ROWS:,} rows; give a shorter period")
        return _typed(scan if most is None else scan.head(most), wanted)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{path} cannot be read as Parquet ({str(error).splitlines()[0]}); export it again") from None


def _typed(scan: pl.LazyFrame, wanted: Collection[str]) -> Cells:
    scan = scan.unnest(pl.selectors.struct(), separator=".")
    schema = scan.collect_schema()
    columns = {plain(name): _text(name, kind) for name, kind in reversed(schema.items()) if plain(name) in wanted}
    if nested := trackers.parquet_parameters(schema, wanted):
        columns = nested | {name: text for name, text in columns.items() if name != trackers.PARAMETERS}
    return Cells(scan.with_row_index(LINE, 1).select(LINE, **columns).collect(), schema.names(), 1)


def _text(name: str, kind: pl.DataType) -> pl.Expr:
    if kind.is_nested():
        return pl.struct(v=pl.col(name)).struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")
    return pl.col(name).cast(pl.String)


def _workbook(path: Path, wanted: Collection[str], most: int | None) -> Cells:
    """The sheet with the most wanted columns, and any that go on with the same table."""
    found = []
    for sheet in workbooks.read_sheets(path):
        top = sheet.head(LINES_ABOVE_HEADER + 1).rows()
        above = max(range(len(top)), key=lambda n: _likeness(top[n], n, wanted))
        rows = enumerate(map(list, sheet.slice(above).iter_rows()), above + 1)
        found.append(_under_header(path, rows, wanted, most))
    if not found:
        raise InputError(f"{path} is empty; export it again, or leave it out")
    best = max(found, key=lambda cells: (cells.frame.width, cells.frame.height))
    names = set(best.frame.columns) - {LINE}
    frames = [c.frame for c in found if c is best or len(names.intersection(c.frame.columns)) > len(names) / 2]
    return best._replace(frame=pl.concat(frames, how="diagonal"))


def _likeness(cells: Sequence[str], line: int, wanted: Collection[str]) -> tuple[int, int]:
    """How like a header a row is."""
    known = len({plain(cell) for cell in cells if plain(cell) in wanted})
    return known, -line if known else sum(map(bool, cells))


def _delimited(path: Path, wanted: Collection[str], most: int | None) -> Cells:
    rest = lines(path)
    top = list(islice(rest, LINES_ABOVE_HEADER + 1))
    if not any(map(str.strip, top)):
        raise InputError(f"{path} is empty; export it again, or leave it out")
    guesses = ((n, separator) for n in range(len(top)) for separator in ",\t;|")
    above, separator = max(guesses, key=lambda at: _likeness(top[at[0]][:100_000].split(at[1]), at[0], wanted))
    split = partial(csv.reader, delimiter=separator, skipinitialspace=True, strict=True)

    def numbered(text: Iterable[str], first: int) -> Iterator[tuple[int, list[str]]]:
        reader, line = split(text), first
        try:
            for cells in reader:
                yield line, cells
                line = first + reader.line_num
        except csv.Error as error:
            remedy = "put the cell in quotes, and double each quote inside it"
            raise InputError(f"{path} line {line} has a stray or unclosed quote ({error}); {remedy}") from None

    text = chain(top[above:], rest)
    first, header = next(numbered(text, above + 1))
    line, frames, block = first + 1 + "".join(header).count("\n"), list[pl.DataFrame](), list[str]()
    while most is None and (block := list(islice(text, _LINES_AT_ONCE))):
        if (frame := _regular(split(block), len(block), header, wanted)) is None:
            break
        frames.append(frame.with_row_index(LINE, line))
        line += len(block)
    others = _under_header(path, chain([(first, header)], numbered(chain(block, text), line)), wanted, most, separator)
    return others._replace(frame=pl.concat([*frames, others.frame], rechunk=True))


def _regular(reader: Iterator[list[str]], size: int, header: list[str], wanted: Collection[str]) -> pl.DataFrame | None:
    """Lines that are each one whole row, as nearly all are, can be taken by the column. None if any is not."""
    try:
        rows = list(reader)
    except csv.Error:
        return None
    if len(rows) != size or set(map(len, rows)) != {len(header)} or header in rows:
        return None
    columns = list(zip(*rows, strict=True))
    frame = pl.DataFrame([pl.Series(name, columns[n], pl.String) for name, n in _places(header, wanted).items()])
    return frame if any(column.str.contains(r"\w").all() for column in frame) else None


def _places(header: list[str], wanted: Collection[str]) -> dict[str, int]:
    return {plain(name): n for n, name in reversed(list(enumerate(header))) if plain(name) in wanted}


def _under_header(
    path: Path, rows: Iterator[tuple[int, list[str]]], wanted: Collection[str], most: int | None, separator: str = ""
) -> Cells:
    """`rows` are numbered, and begin with the header."""
    first, header = next(rows)
    places = _places(header, wanted)

    def records() -> Iterator[list[Any]]:
        for line, cells in rows:
            if len(cells) != len(header):
                if "".join(cells[len(header) :]).strip():
                    cause = f"has {len(cells)} cells under {len(header)} column names"
                    raise InputError(f"{path} line {line} {cause}; put quotes round a cell that holds {separator!r}")
                cells += [""] * (len(header) - len(cells))
            # Files joined end to end repeat their header, and a table copied from a page ends with its code fence.
            if cells != header and "".join(cells).strip() not in ("", "```"):
                yield [line, *[cells[n] for n in places.values()]]

    frame = _stack(islice(records(), most), lambda batch: pl.DataFrame(batch, _schema(places), orient="row"))
    return Cells(frame, header, first)


def _line_items(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines(path), 1):
        if line := line.strip():
            record, end = _object(line, 0)
            if record is None or end < len(line):
                cause = f"{line!r:.60} is not one JSON object"
                raise InputError(f"{path} line {number}: {cause}; write each row as {{...}} on its own line")
            yield number, record


def _list_items(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of one JSON list, each with the line that it begins on. The file is never held whole."""
    text, at, line, gap = "", 0, 1, _LIST_OPENS
    with open_text(path) as stream:
        for _ in range(MOST_ROWS + 1):
            if len(text) - at < LONGEST_LINE and (more := stream.read(LONGEST_LINE)):
                text, at = text[at:] + more, 0
            if not (found := gap.match(text, at)):
                raise InputError(f"{path} line {line}: the list is cut short, or more follows it; export it again")
            if found[1]:
                return
            line += found[0].count("\n")
            record, at = _object(text, start := found.end())
            if record is None:
                cause = f"{text[start : start + 60]!r} is not one JSON object"
                raise InputError(f"{path} line {line}: {cause}; write the list as [{{...}}, {{...}}]")
            yield line, record
            line, gap = line + text.count("\n", start, at), _LIST_GOES_ON
    raise InputError(f"{path} has over {MOST_ROWS:,} rows; give a shorter period")


def _object(text: str, start: int) -> tuple[dict[str, Any] | None, int]:
    """The JSON object that begins at `start`, if one does, and where it ends."""
    try:
        return _JSON.raw_decode(text, start) if text.startswith("{", start) else (None, start)
    except (ValueError, RecursionError):
        return None, start


def _json(path: Path, items: Iterator[tuple[int, dict[str, Any]]], wanted: Collection[str], most: int | None) -> Cells:
    header: dict[str, str] = {}
    """Each key, and its plain name."""
    columns: dict[str, None] = {}

    def records() -> Iterator[dict[str, Any]]:
        for number, record in items:
            if "event_params" in record:
                record |= trackers.parameters(record.pop("event_params"))
            for key in [key for key, value in record.items() if isinstance(value, dict)]:
                record.update({f"{key}.{inner}": value for inner, value in record.pop(key).items()})
            if new := {key: plain(key) for key in record if key not in header}:
                header.update(new)
                columns.update((name, None) for name in new.values() if name in wanted)
            yield {LINE: number} | {
                name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                for key, value in record.items()
                if value is not None and (name := header[key]) in columns
            }

    frame = _stack(islice(records(), most), lambda batch: pl.DataFrame(batch, _schema(columns)))
    if not header:
        raise InputError(f"{path} is empty; export it again, or leave it out")
    return Cells(frame, list(header), frame[LINE][0])


def _schema(names: Iterable[str]) -> pl.Schema:
    return pl.Schema({LINE: pl.UInt32(), **dict.fromkeys(names, pl.String())})


def _stack(records: Iterator[Any], as_frame: Callable[[list[Any]], pl.DataFrame]) -> pl.DataFrame:
    """Python's rows take ten times the room of a frame's, so only a few are held at once."""
    frames = [as_frame(batch) for batch in iter(lambda: list(islice(records, _ROWS_AT_ONCE)), [])]
    return pl.concat(frames or [as_frame([])], how="diagonal", rechunk=True)
