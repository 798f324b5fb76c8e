"""What the commands that work on a site's data folder share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from dateline.store.site_store import Store

Data = Annotated[Path, Option("--data", metavar="DIR", help="The site's data folder.")]
SettingsFile = Annotated[
    Path | None, Option("--settings", metavar="FILE", help="A TOML file.", show_default="dateline.toml in DIR")
]


def open_store(data: Path, settings_file: Path | None = None, *, create: bool = True) -> "Store":
    """The store that the site's settings name."""
    from dateline.server.config import load_config
    from dateline.store.site_store import Store

    return Store(data, load_config(data, settings_file).database_url, create=create)
