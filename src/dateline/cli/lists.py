"""`dateline lists`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from dateline.cli.site import Data, SettingsFile, open_store
from dateline.cli.terminal import console, progress_bars
from dateline.errors import InputError

_MOST_NAMED = 5


def lists(
    readers: Annotated[Path, Argument(help="A table with the column reader, place, or both.")],
    out: Annotated[Path, Argument(dir_okay=False, help="The JSON Lines file to write.")],
    data: Data,
    name: Annotated[Literal["front", "next", "near"], Option("--list", help="Which list each reader gets.")] = "front",
    query: Annotated[str, Option(help="Parameters of that list's route, such as 'k=3&since=P1D'.")] = "",
    settings: SettingsFile = None,
) -> None:
    """Write a list for each of many readers, as for a newsletter, even while the site runs."""
    from dateline.server.http import mailing
    from dateline.site.config import load_config

    if out.exists() and readers.exists() and out.samefile(readers):
        raise InputError(f"{out} holds the readers; name another file to write")
    with open_store(data, settings, create=False) as store, progress_bars() as progress:
        written = mailing.write(store, load_config(data, settings), name, query, readers, out, progress)
    count, empty, complaints = written
    note = f"; {empty:,} of them {'has' if empty == 1 else 'have'} no story" if empty else ""
    more = [f"There are {len(complaints):,} such places."] * (len(complaints) > _MOST_NAMED)
    for line in (f"Wrote {count:,} list{'s' * (count != 1)} to {out}{note}", *complaints[:_MOST_NAMED], *more):
        console().print(line, soft_wrap=True, markup=False)
