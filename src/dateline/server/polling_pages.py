"""What a fetched page adds to the store."""

from dataclasses import replace

from dateline.records import Article
from dateline.sources.bots import not_a_story
from dateline.sources.entries import Entry
from dateline.sources.hosts import OwnHosts
from dateline.sources.identity import story_key
from dateline.sources.pages import Page
from dateline.store.events import Published
from dateline.store.stories import Stories, filled, from_sitemap


def enriched(stories: Stories, story: Article, page: Page, own: OwnHosts) -> Published | None:
    """A story with its page's text, flag and canonical address. What the feed or the API said of it stands."""
    if not (story.title or page.is_story):
        return None
    moved = story_key(page.entry.url) != story_key(story.url or story.id)
    if not page.is_about(story) and (moved or not page.is_story or page.walled):
        return None
    names = [name for name in _addresses(page, own) if (stories.find(name) or story).id == story.id]
    article = filled(story, replace(page.entry, body=""))
    is_fixed = stories.is_the_publisher_s(story)
    if page.improves_on(story, is_reread=stories.source_of_text(story) == "page") and not (is_fixed and story.body):
        article = replace(article, body=page.entry.body)
    if not is_fixed:
        paywalled = story.paywalled if page.entry.paywalled is None else page.entry.paywalled
        article = replace(article, url=names[0] if names else story.url, paywalled=paywalled)
    return Published(replace(article, **stories.sent_fields(story)), stories.unclaimed(*names))


def discovered(stories: Stories, listed: Entry, page: Page, own: OwnHosts) -> Published | None:
    """The story on a page that a sitemap lists, which may be a known story at another address."""
    names = [*_addresses(page, own), listed.url]
    for name in list(names):
        known = stories.find(name)
        if known and (name in (page.entry.url, listed.url) or _is_same(known, page)):
            event = enriched(stories, known, page, own) or Published(known)
            return replace(event, aliases=stories.unclaimed(*names))
        if known:
            # A template that gives every page one canonical link must not fold the archive into one story.
            names.remove(name)
    if not (names and (page.is_story or listed.title)):
        return None
    listed = replace(listed, url=names[0], published=listed.published or page.entry.published)
    article = from_sitemap(stories, listed).article
    if page.is_story:
        paywalled = article.paywalled or bool(page.entry.paywalled)
        article = replace(filled(article, replace(page.entry, body="")), paywalled=paywalled)
        article = replace(article, body=page.entry.body) if page.improves_on(article) else article
    return Published(article, stories.unclaimed(*names[1:]))


def _is_same(story: Article, page: Page) -> bool:
    return story.title.casefold() == page.entry.title.casefold() or story.published == page.entry.published


def _addresses(page: Page, own: OwnHosts) -> list[str]:
    """The page's addresses that can be trusted, best first."""
    names = [page.entry.url]
    if page.canonical and page.canonical in own:
        # A canonical link to the page's own section is a template's mistake, whatever the section is called.
        is_parent = story_key(page.entry.url).startswith((f"{story_key(page.canonical)}/",))
        is_list = not_a_story(page.canonical, guess=not not_a_story(page.entry.url))
        names = (
            names
            if is_list or (is_parent and not page.canonical[-2:].strip("/").isdigit())
            else [page.canonical, *names]
        )
    return [name for name in names if not_a_story(name) != "home page"]
