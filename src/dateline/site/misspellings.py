"""Names that a site does not know, and what may have been meant."""

from difflib import get_close_matches

from dateline.records import Location
from dateline.site.publication import Site


def recent_labels(site: Site, key: str) -> list[str]:
    """The sections, tags or authors of the newest stories that are out, as the site spells them."""
    recent = filter(None, map(site.engine.article, filter(site.engine.is_out, site.newest)))
    labels = ({"section": [a.section], "tag": a.tags, "author": a.authors}[key] for a in recent)
    return sorted({name for names in labels for name in names if name})


def unknown_label(site: Site, key: str, name: str) -> str | None:
    """A complaint, unless some story has this section, tag or author."""
    if site.engine.has_label(key, name):
        return None
    return f"no story has the {key} “{name:.100}”.{_offer(label_meant(site, key, name))}"


def label_meant(site: Site, key: str, name: str) -> str | None:
    """The recent label that this may be a slip for. It tells nothing of a story that readers may not see."""
    known, typed = {each.casefold(): each for each in recent_labels(site, key)}, name[:100].casefold()
    return next((known[each] for each in get_close_matches(typed, known, 1) if each != typed), None)


def unknown_place(site: Site, name: Location) -> str | None:
    """A complaint, unless this is a known place, or a label of the site's own that its stories or its readers have."""
    localities, locator = site.engine.parts.near.localities, site.engine.locator
    if (found := localities.resolve(name)).place or found.key in localities.number or site.engine.near(name, 1):
        return None
    offer = _offer(*locator.labels(locator.suggest(found.name, 1)))
    return f"“{found.name:.80}” is no known place.{offer or ' Check the spelling, or add its region or country.'}"


def _offer(guess: str | None = None) -> str:
    return f" Did you mean “{guess}”?" if guess else ""
