"""Files as people have them, as one table of text whose columns are named by their roles."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from dateline.core.columns import plain
from dateline.core.progress import Progress, silent
from dateline.errors import InputError
from dateline.sources.tables.access_logs import BROWSER, CLIENT, HOST, LEFT_OUT
from dateline.sources.tables.formats import (
    LINE,
    SUFFIXES,
    Cells,
    frame_cells,
    is_log_name,
    is_text,
    looks_like_table,
    read_cells,
    suffix,
)
from dateline.sources.tables.text_files import MOST_ROWS

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

FILE = "#file"
FRAME = Path("the frame")
"""Stands for a frame among files."""
_BLANKS = ["", "-", "null", "NULL", "None", "undefined", "NaN", "nan", "NA", "N/A", "n/a", "\\N", "(not set)", "#N/A"]
_NO_ENDING = re.compile(r"|\.(?:txt|dat|.*\d.*)(?<!\.bz2)(?<!\.7z)|\.[a-f]{8}")
"""Endings that name no format, such as a shard's number or CloudFront's code for a file."""


@dataclass(frozen=True, slots=True)
class Layout:
    """What a kind of file holds."""

    names: Mapping[str, str]
    """For each role, its column's usual names, best first and with spaces between."""
    required: Sequence[Sequence[str]]
    """A file must have one role from each group."""
    flag: str = ""
    """The command's flag that names a column, if there is one, for messages."""
    also: Collection[str] = ()
    """Other columns, by plain name, that a role's may have to be made from."""
    blanks: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """What else stands for no value in a role."""


@dataclass(frozen=True, slots=True)
class Table:
    """`rows` has a column of text for each role, null where blank, and each row's `FILE` number and `LINE`."""

    rows: pl.DataFrame
    files: list[Path]

    def where(self, row: int) -> str:
        """Where a row came from, such as "clicks.csv line 812"."""
        return _where(self.files[self.rows[FILE][row]], self.rows[LINE][row])

    def refuse(self, wrong: pl.Series, role: str, complaint: str) -> None:
        """Raise for the first row that is `wrong`, quoting its cell before the complaint."""
        if wrong.any():
            row = wrong.arg_true()[0]
            cell = "a blank cell" if self.rows[role][row] is None else repr(self.rows[role][row])
            raise InputError(f"{self.where(row)}: {cell:.80} {complaint}")

    def refuse_rounded(self, *roles: str, decimals: int = 14) -> None:
        """A spreadsheet saves a long number as 1.50695E+15, which would merge ids or times that differ."""
        for role in roles:
            rounded = self.rows[role].str.contains(rf"^\d([.,]\d{{1,{decimals}}})?E\+\d\d$")
            self.refuse(rounded, role, f"was rounded by a spreadsheet; export the {role} column again, as text")


def read_table(
    paths: Paths | pl.DataFrame, layout: Layout, columns: Mapping[str, str] | None = None, progress: Progress = silent
) -> Table:
    """Read files, folders or a frame. `columns` names a role's column, or with "" leaves the role empty."""
    columns = columns or {}
    if unknown := sorted(columns.keys() - layout.names.keys()):
        raise InputError(f"{unknown[0]!r} is not a column's role; give one of {', '.join(layout.names)}")
    taken = set(map(plain, columns.values()))
    names = {role: [n for n in map(plain, usual.split()) if n not in taken] for role, usual in layout.names.items()}
    names |= {role: [plain(name)] if name else [] for role, name in columns.items()}
    wanted = {name for usual in (*names.values(), layout.also) for name in usual}
    files, frames, rows = [FRAME] if isinstance(paths, pl.DataFrame) else find_files(paths), list[pl.DataFrame](), 0
    for number, path in enumerate(files):
        progress("Reading files", number, len(files))
        cells = frame_cells(paths, wanted) if isinstance(paths, pl.DataFrame) else read_cells(path, wanted)
        frames.append(_by_role(path, cells, layout, names, columns).with_columns(pl.lit(number, pl.UInt32).alias(FILE)))
        rows += len(frames[-1])
        check_rows(rows, path)
    return Table(pl.concat(frames, how="diagonal"), files)


def check_rows(rows: int, last: Path) -> None:
    """Refuse more rows than may be held in memory, counted up to the end of the file `last`."""
    if rows > MOST_ROWS:
        raise InputError(f"the files up to {last} have over {MOST_ROWS:,} rows; give a shorter period")


def one_spelling(labels: pl.Series) -> pl.Series:
    """Labels that differ only in case or in how an accent or a space is stored, all spelled as the first of them.

    >>> one_spelling(pl.Series(["Sport", "SPORT", None])).to_list()
    ['Sport', 'Sport', None]
    """
    found = labels.drop_nulls().unique(maintain_order=True).to_frame("label")
    composed = pl.col("label").str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)
    changes = found.with_columns(first=composed.first().over(composed.str.to_lowercase()))
    changes = changes.filter(pl.col("label") != pl.col("first"))
    return labels.replace(changes["label"], changes["first"]) if len(changes) else labels


def find_files(paths: Paths, endings: Collection[str] = ()) -> list[Path]:
    """Each file once. In a folder, those that are tables or access logs, or have one of these `endings`."""
    files: dict[Path, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.exists():
            raise InputError(f"{path} does not exist; check the path")
        found = sorted(file for file in path.rglob("*") if _is_table(file, path, endings)) if path.is_dir() else [path]
        if not found:
            raise InputError(
                f"{path} holds no CSV, TSV, JSON or Parquet file, workbook or access log; name the files themselves"
            )
        for file in found:
            files.setdefault(file.resolve(), file)
    if not files:
        raise InputError("no file was given; name a file or a folder")
    return list(files.values())


def _is_table(file: Path, folder: Path, endings: Collection[str]) -> bool:
    if any(part.startswith((".", "_", "~$")) for part in file.relative_to(folder).parts) or not file.is_file():
        return False
    # An export in shards may have empty ones.
    if suffix(file) in {*SUFFIXES, *endings}:
        return file.stat().st_size > 0
    is_unnamed = _NO_ENDING.fullmatch(suffix(file)) and "error" not in file.name.lower()
    return is_log_name(file) or bool(is_unnamed and looks_like_table(file))


def _by_role(
    path: Path, found: Cells, layout: Layout, names: Mapping[str, list[str]], named: Mapping[str, str]
) -> pl.DataFrame:
    cells, header, line = found
    top = path if path is FRAME else _where(path, line)
    present = {role: [name for name in usual if name in cells.columns] for role, usual in names.items()}
    has = f"its columns are {', '.join(map(repr, header)):.600}" if header else "it is empty"
    # An access log has its own way to tell visitors apart, and none of the columns that flags name for other files.
    own = {name: cells[name] for name in (CLIENT, BROWSER, HOST, LEFT_OUT) if name in cells.columns}
    if own and "session" in names:
        present |= {"time": ["timestamp"], "article": present["article"] or ["pagepath"]}
        layout, named = replace(layout, required=()), {}
    for role, name in named.items():
        if name and not present[role]:
            raise InputError(f"{top}: there is no column {name!r}; {has}")
    has_flag = layout.flag and path is not FRAME
    for group in layout.required:
        if not any(present[role] for role in group):
            remedy = f"name it with {layout.flag} {group[0]}=NAME" if has_flag else f"call it {group[0]!r}"
            raise InputError(f"{top}: found no {' or '.join(group)} column; {remedy}; {has}")

    def best(role: str) -> pl.Series:
        """Exports hold columns that a site never fills, so the first with any value wins."""
        for name in present[role]:
            text = cells[name].str.strip_chars(" \t\r\n\0\xa0\ufeff")
            if not (blank := text.is_in([*_BLANKS, *layout.blanks.get(role, ())])).all():
                text = text.set(blank, None) if blank.any() else text
                # A column of whole numbers with a gap in it is often saved as floats.
                return text.str.strip_suffix(".0") if text.str.contains(r"^\d+\.0$").all() else text
        return pl.repeat(None, len(cells), dtype=pl.String, eager=True)

    return pl.DataFrame({LINE: cells[LINE]} | {role: best(role) for role in names} | own)


def _where(path: Path, line: int) -> str:
    if path is FRAME:
        return f"row {line - 1} of the frame"
    return f"{path} {'row' if path.is_file() and not is_text(path) else 'line'} {line}"
