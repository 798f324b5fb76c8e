"""The memory and time of `dateline concepts build`, on generated Wikipedia dumps of several sizes.

    python benchmarks/concepts_memory.py --gigabytes 0.3 1 5

A dump is plain MediaWiki XML, and is deleted afterwards. Words and link targets follow power laws with no last rank, so
new ones keep coming, and many links lead to no page. Four pages in ten are redirects and two are in other namespaces.
Articles have templates, tables, references and captions, and the earliest are the longest and the most linked.
`TMPDIR` needs room for twice the largest dump.
"""

import sys
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import escape

import numpy as np
from commands import run
from common import parser

SYLLABLES = [consonant + vowel for consonant in "bcdfghjklmnprstvwxyz" for vowel in "aeiou"]
LONGEST_WORD, WORDS_AT_ONCE, LINKS_PER_WORD, WORDS_IN_A_PARAGRAPH = 5, 200_000, 0.04, 80
HEADER = """<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">
  <siteinfo>
    <sitename>Generated</sitename>
    <case>first-letter</case>
    <namespaces>
      <namespace key="0" case="first-letter" />
      <namespace key="6" case="first-letter">File</namespace>
      <namespace key="10" case="first-letter">Template</namespace>
      <namespace key="14" case="first-letter">Category</namespace>
    </namespaces>
  </siteinfo>
"""
PAGE = """  <page>
    <title>{title}</title>
    <ns>{namespace}</ns>
    <id>{id}</id>{redirect}
    <revision>
      <id>{id}</id>
      <timestamp>2020-01-01T00:00:00Z</timestamp>
      <contributor>
        <username>Generator</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="{bytes}" xml:space="preserve">{text}</text>
      <sha1 />
    </revision>
  </page>
"""
OPENING = """{{{{Infobox settlement
| name = {0}
| image = {0}.jpg
| region = [[{1}]]
| area = {{{{convert|12|km2}}}}
}}}}
[[File:{0}.jpg|thumb|{0} from [[{1}]]]]
'''{0}''' <!-- checked --> """
REFERENCE = """.<ref name="{1}">{{{{cite web |url=https://example.org/{1}/{0} |title={0} and {1} |publisher=[[{1}]]
|date=1 January 2020 |access-date=2 January 2020 |archive-url=https://example.org/archive/{1}/{0}}}}}</ref>

"""
ENDING = """
{{| class="wikitable"
! Year !! People
|-
| 2001 || [[{1}|1,200]]
|}}
== References ==
{{{{Reflist}}}}
* [https://example.org/{0} {0}]
[[Category:{1}]]"""


def title_of(number):
    digits = (number // len(SYLLABLES) ** n for n in range(LONGEST_WORD))
    return "".join(SYLLABLES[digit % len(SYLLABLES)] for digit in digits if digit).capitalize() + " town"


def ranks(random, size, exponent, head):
    """From 1 up, with a chance that falls as (rank + head) ** -exponent."""
    return 1 + np.minimum(head * random.pareto(exponent - 1, size), 1e17).astype(np.int64) % (10**10 - 1)


def paragraphs(random):
    """Without end. A word is a row of bytes, whose zeros are dropped."""
    syllables = np.frombuffer("".join(SYLLABLES).encode(), np.uint16)
    while True:
        numbers, is_link = ranks(random, WORDS_AT_ONCE, 1.5, 20), random.random(WORDS_AT_ONCE) < LINKS_PER_WORD
        numbers[is_link] = ranks(random, is_link.sum(), 1.2, 2_000)
        rows = np.zeros((WORDS_AT_ONCE, LONGEST_WORD + 5), np.uint16)
        for n in range(LONGEST_WORD):
            rows[:, 1 + n] = syllables[numbers % len(SYLLABLES)] * (numbers > 0)
            numbers //= len(SYLLABLES)
        letters = rows.view(np.uint8)
        letters[is_link, :2], letters[is_link, -8:-1] = list(b"[["), list(b" town]]")
        letters[:, -1], letters[WORDS_IN_A_PARAGRAPH - 1 :: WORDS_IN_A_PARAGRAPH, -1] = ord(" "), ord("\n")
        yield from letters.tobytes().translate(None, b"\0").decode().splitlines()


def pages(seed):
    random = np.random.default_rng(seed)
    prose = paragraphs(random)
    for id in count(1):
        title, other, kind = title_of(id), title_of(int(random.integers(1, id + 1))), random.random()
        namespace, redirect = 0, ""
        if kind < 0.4:
            redirect, text = f'\n    <redirect title="{other}" />', f"#REDIRECT [[{other}]]\n\n{{{{R from move}}}}"
        elif kind < 0.6:
            namespace, title = (10, f"Template:{title}") if kind < 0.5 else (14, f"Category:{title}")
            text = next(prose)
        else:
            length = min(int(random.lognormal(1.5, 1) * (1 + 5 * 20_000 / (id + 20_000))) + 1, 1_000)
            body = REFERENCE.format(title, other).join(next(prose) for _ in range(length))
            stub = "\n{{geo-stub}}" if length < 3 else ""
            text = OPENING.format(title, other) + body + ENDING.format(title, other) + stub
        yield PAGE.format(
            title=title, namespace=namespace, id=id, redirect=redirect, bytes=len(text), text=escape(text)
        )


def main():
    options = parser(__doc__)
    options.add_argument("--gigabytes", type=float, nargs="+", default=[0.3, 1, 5])
    options.add_argument("--workers", default="1", help="with more, the memory is that of the largest process")
    options.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()
    with TemporaryDirectory() as scratch, Path(scratch, "dump.xml").open("wb") as dump:
        unwritten, written, size = pages(arguments.seed), 0, dump.write(HEADER.encode())
        for gigabytes in sorted(arguments.gigabytes):  # each dump is the start of the next
            dump.seek(size)
            while size < gigabytes * 1e9:
                written, size = written + 1, size + dump.write(next(unwritten).encode())
            dump.write(b"</mediawiki>\n")
            dump.flush()
            flags = "--out", str(Path(scratch, "concepts")), "--workers", arguments.workers
            cpu, wall, megabytes, output = run(sys.executable, "concepts", "build", dump.name, *flags)
            print(f"{gigabytes} GB, {written:,} pages: {megabytes} MB at most, {cpu:.0f} s of CPU in {wall:.0f} s")
            print(output, flush=True)


if __name__ == "__main__":
    main()
