"""Concept bases from generated MediaWiki dumps."""

import bz2
import gzip
import re
import threading
import tracemalloc
from http.server import BaseHTTPRequestHandler, HTTPServer
from xml.sax.saxutils import escape, quoteattr

import pytest

from dateline.errors import InputError
from dateline.sources.wikipedia import build as wikipedia_build
from dateline.sources.wikipedia import dump as wikipedia_dump
from dateline.sources.wikipedia.build import build_base

PROSE = " The town has a market, a bridge and a long history of trade." * 6


def page(title, text=PROSE, namespace=0, redirect=None):
    mark = f"<redirect title={quoteattr(redirect)} />" if redirect else ""
    revision = f"<revision><text>{escape(text)}</text></revision>"
    return f"<page><title>{escape(title)}</title><ns>{namespace}</ns>{mark}{revision}</page>"


def dump(*pages, language="en", namespaces=""):
    root = f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="{language}">'
    return f"{root}<siteinfo><namespaces>{namespaces}</namespaces></siteinfo>{''.join(pages)}</mediawiki>".encode()


TOWNS = dump(
    page("Leeds", f"Wool from [[otley]], [[Leeds]] and [[Atlantis]].{PROSE}"),
    page("Otley", f"Cattle for [[York]] and [[Leeds|the city]].{PROSE}"),
    page("York", f"Vikings.{{{{Navigation|[[Leeds]]}}}} [[Otley]].{PROSE}"),
)


@pytest.fixture
def build(tmp_path):
    def build(content, pack=bz2.compress, name="dump", **options):
        (tmp_path / name).write_bytes(pack(content))
        return build_base(tmp_path / name, **{"workers": 1} | options)

    return build


def links(base):
    return {(base.titles[source], base.titles[target]) for source, target in zip(*base.links.nonzero(), strict=True)}


def content_of(base):
    return base.language, base.titles, base.terms, base.index.toarray().tolist(), links(base)


@pytest.mark.parametrize("pack", [bz2.compress, gzip.compress, bytes])
def test_a_dump_gives_concepts_with_their_words_and_links(build, pack):
    base = build(TOWNS, pack)
    assert base.titles == ["Otley", "Leeds", "York"]
    assert links(base) == {("Leeds", "Otley"), ("Otley", "York"), ("Otley", "Leeds"), ("York", "Otley")}
    assert base.vectors(["a viking"]).toarray().tolist() == [[0, 0, 1]]


@pytest.mark.parametrize("counts_held", [0, 100])
def test_links_follow_redirects_and_count_for_their_targets(build, monkeypatch, counts_held):
    monkeypatch.setattr(wikipedia_build, "_COUNTS_HELD", counts_held)
    base = build(
        dump(
            page("Hull", f"[[Jorvik]], [[Leeds]], [[Here]].{PROSE}"),
            page("Leeds", f"[[Eboracum]].{PROSE}"),
            page("York"),
            page("Jorvik", redirect="Eboracum"),
            page("Eboracum", f"#REDIRECT [[York#Romans]]\n{PROSE}"),
            page("Here", redirect="There"),
            page("There", redirect="Here"),
        ),
        most=2,
    )
    assert base.titles == ["York", "Leeds"]
    assert links(base) == {("Leeds", "York")}


@pytest.mark.parametrize(
    "other",
    [
        page("Halifax (disambiguation)"),
        page("Halifax", PROSE + "{{Place name disambiguation}}"),
        page("Halifax", PROSE + "__DISAMBIG__"),
        page("Halifax", PROSE + "{{Begriffsklärung}}"),
        page("List of mills"),
        page("Mills", "\n* A mill by the river, now flats" * 100 + f"\n{PROSE}"),
        page("Pool", PROSE + "{{WestYorkshire-geo-stub}}"),
        page("Pool", "Pool is a village.{{Infobox|" + PROSE + "}}"),
        page("Talk:Leeds", namespace=1),
        page("Category:Towns").replace("<ns>0</ns>", ""),
    ],
    ids=lambda xml: xml[13:].partition("<")[0],
)
def test_pages_that_are_not_articles_are_dropped(build, other):
    assert build(dump(page("Leeds"), other, page("Stubbs: A Life"))).titles == ["Leeds", "Stubbs: A Life"]


def test_the_last_revision_is_read(build):
    old = f"<revision><text>Vandalism.{PROSE}</text></revision>"
    base = build(dump(page("Leeds", f"Wool.{PROSE}").replace("<revision>", f"{old}<revision>")))
    assert "wool" in base.terms
    assert "vandal" not in base.terms


def test_another_language_uses_its_own_stemmer_and_namespaces(build):
    content = dump(
        page("Évora", f"Cidade de agricultores.[[Categoria:Esconderijos]] [[óbidos]]{PROSE}"),
        page("Óbidos"),
        page("Lista de cidades"),
        page("Porto (desambiguação)"),
        language="pt-BR",
        namespaces='<namespace key="0" /><namespace key="14">Categoria</namespace>',
    )
    base = build(content)
    assert (base.language, base.titles, links(base)) == ("pt", ["Óbidos", "Évora"], {("Évora", "Óbidos")})
    assert base.vectors(["cidades", "esconderijos"]).toarray().tolist() == [[0, 1], [0, 0]]
    assert "cid" not in build(content, language="english").terms


MANY = dump(
    *(page(f"Town{n}", f"Word{n} [[Alias{n * n % 40}]] [[Categoria:Hidden]]{PROSE}") for n in range(40)),
    *(page(f"Alias{n}", "", redirect=f"Town{n}") for n in range(40)),
    language="pt",
    namespaces='<namespace key="14">Categoria</namespace>',
)


@pytest.mark.parametrize(("stretch", "workers"), [(50, 1), (700, 1), (3_000, 1), (3_000, 2)])
def test_the_base_is_the_same_however_the_dump_is_cut(build, monkeypatch, stretch, workers):
    whole = build(MANY, bytes, most=30)
    monkeypatch.setattr(wikipedia_dump, "_STRETCH", stretch)
    assert content_of(build(MANY, bytes, most=30, workers=workers)) == content_of(whole)
    assert (whole.language, whole.titles[0], "hidden" in whole.terms) == ("pt", "Town1", False)


def test_tags_in_comments_and_in_cdata_are_not_pages(build):
    quoting = page("York", "TEXT").replace("TEXT", f"<![CDATA[</page><page>{PROSE}]]>")
    assert build(dump(f"<!-- {page('Hull')} -->", page("Leeds"), quoting)).titles == ["Leeds", "York"]


def test_damage_between_whole_pages_is_an_error(build):
    with pytest.raises(InputError, match=r"damaged \(mismatched tag\)"):
        build(dump(page("Leeds"), page("Hull").replace("</title>", ""), page("York")))


def test_memory_does_not_follow_the_dump_or_the_titles_that_it_links_to(tmp_path, monkeypatch):
    monkeypatch.setattr(wikipedia_build, "_COUNTS_HELD", 100)
    monkeypatch.setattr(wikipedia_dump, "_STRETCH", 2**15)

    def peak(pages):
        texts = (PROSE + "".join(f"[[{n} {k}{' lane' * 40}|]]" for k in range(10)) for n in range(pages))
        (tmp_path / "dump").write_bytes(dump(*(page(f"Town{n}", text) for n, text in enumerate(texts))))
        tracemalloc.start()
        try:
            build_base(tmp_path / "dump", most=5, workers=1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(400) < 1.5 * peak(100)


@pytest.mark.parametrize("pack", [bz2.compress, gzip.compress, bytes])
@pytest.mark.parametrize("missing", [3, 150])
def test_a_truncated_dump_is_an_error(build, pack, missing):
    with pytest.raises(InputError, match="cut short"):
        build(TOWNS, lambda content: pack(content)[:-missing])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"title,text", "is not XML"),
        (b"<rss></rss>", "XML of another kind"),
        (dump("<a>" * 50), "nests its XML"),
        (dump(page("List of mills")), "has no articles"),
    ],
    ids=range(4),
)
def test_what_is_not_a_dump_is_named(build, content, message):
    with pytest.raises(InputError, match=message):
        build(content)


def test_json_lines_are_known_by_their_name(build):
    assert build(b'{"title": "Leeds", "text": "Wool"}', gzip.compress, "c.jsonl.gz").titles == ["Leeds"]


@pytest.fixture(scope="module")
def address():
    packed = bz2.compress(TOWNS)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404 if self.path == "/missing" else 200)
            self.send_header("Content-Length", str(len(packed)))
            self.end_headers()
            self.wfile.write(packed[:-100] if self.path == "/dropped" else packed)

    with HTTPServer(("127.0.0.1", 0), Handler) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_an_address_gives_the_same_base_as_a_file(build, address):
    stages = set()
    base = build_base(f"{address}/dump.xml.bz2", workers=1, progress=lambda stage, *_: stages.add(stage))
    assert content_of(base) == content_of(build(TOWNS))
    assert stages == {"Reading the dump (kB)", "Resolving redirects", "Indexing concepts"}


@pytest.mark.parametrize(
    ("path", "message"), [("missing", "cannot be opened .*404"), ("dropped", "cut short"), ("c.jsonl", "download it")]
)
def test_a_failed_download_is_named(address, path, message):
    with pytest.raises(InputError, match=message):
        build_base(f"{address}/{path}", workers=1)


def test_a_multistream_dump_gives_the_same_base(build, monkeypatch):
    def in_streams(xml):
        return b"".join(map(bz2.compress, re.split(b"(?=<page>|</mediawiki>)", xml)))

    whole = build(MANY, bytes, most=30)
    monkeypatch.setattr(wikipedia_dump, "_STRETCH", 3_000)
    assert content_of(build(MANY, in_streams, most=30, workers=2)) == content_of(whole)
