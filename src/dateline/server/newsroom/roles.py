"""What each role may open and do. `pages.GuardedPage` holds every request to this."""

from typing import get_args

from dateline.store.events import Role

ROLES: tuple[Role, ...] = get_args(Role)
"""Each may do all that those before it may."""

_FOR_ALL = ("", "stories", "story", "offers", "map", "matches", "visit", "audiences", "audiences.csv", "places")
_LEAST: dict[tuple[str, str], Role] = {
    **{("GET", page): "viewer" for page in (*_FOR_ALL, "preview", "rules", "experiments", "account")},
    **{("POST", page): "editor" for page in ("story", "places", "rules", "experiments")},
    ("POST", "account"): "viewer",
}


def least_for(method: str, page: str) -> Role:
    """Whatever is not listed is for administrators, so a page that was forgotten here lets nobody else in."""
    return _LEAST.get((method, page), "administrator")


def allows(role: Role, method: str, page: str) -> bool:
    """
    >>> allows("viewer", "GET", "rules"), allows("viewer", "POST", "rules"), allows("editor", "GET", "a-new-page")
    (True, False, False)
    """
    return ROLES.index(role) >= ROLES.index(least_for(method, page))
