import pytest
from crawleruseragents import CRAWLER_USER_AGENTS_DATA

from dateline.sources.bots import is_crawler, not_a_story

CHROME = "Mozilla/5.0 (Linux; Android 10; {}) AppleWebKit/537.36 (KHTML, like Gecko) {}Chrome/120.0 Safari/537.36"


def test_every_example_of_the_list_is_a_crawler_but_for_what_people_read_in():
    missed = {e["pattern"] for e in CRAWLER_USER_AGENTS_DATA for agent in e["instances"] if not is_crawler(agent)}
    assert missed <= {"okhttp", "MetaIAB Facebook", "Fluid", "Amazon CloudFront"}


@pytest.mark.parametrize("agent", [CHROME.format("K", ""), CHROME.format("CUBOT", ""), "okhttp/4.12.0", ""])
def test_readers_are_not_crawlers(agent):
    assert not is_crawler(agent)


@pytest.mark.parametrize("agent", ["curl/8.5.0", "python-requests/2.31", "python-httpx/0.28", "Java/17.0.2"])
def test_libraries_are_crawlers_only_when_asked(agent):
    assert is_crawler(agent)
    assert not is_crawler(agent, libraries=False)


@pytest.mark.parametrize("agent", [CHROME.format("K", "Headless"), "Scrapy/2.11", "GPTBot/1.0", "BrandNewBot/0.1"])
def test_bots_are_always_crawlers(agent):
    assert is_crawler(agent, libraries=False)


@pytest.mark.parametrize(
    ("reason", "urls"),
    [
        ("asset", "/a/logo.PNG?v=2 /robots.txt /news/feed/ /?feed=rss2 /wp-json/wp/v2/posts /wp-login.php"),
        ("home page", "/ https://news.example https://m.news.example/?fbclid=1 /index.php /en/ /?page=2"),
        ("section page", "/sport/ /us-news /sport/football /tag/tour-de-france-2024 /2024/03/ /page/2/ /?s=floods"),
        (None, "a1 sport /?p=123 /index.php?story_id=4 /news/bridge-closed /story/floods /2024/03/14/floods /a1"),
        (None, "/floods.html /topics/weather/floods-close-the-a58 https://news.example/#/story/12 http://[ /news/12"),
    ],
)
def test_addresses_that_are_not_stories(reason, urls):
    assert {url: not_a_story(url) for url in urls.split()} == dict.fromkeys(urls.split(), reason)
