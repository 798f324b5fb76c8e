"""BOW, a baseline: the cosine of TF-IDF vectors."""

from collections.abc import Sequence

from dateline.arrays import Rows
from dateline.catalogue import Catalogue
from dateline.topics.evidence import Description, PlaceEvidence
from dateline.topics.model import TopicModel
from dateline.topics.tables import Query, SparseTable, entries, plain
from dateline.topics.wording import Wording, chunks, rows_with_text


class BOW(TopicModel):
    """Compares an article's words with a place's name, headlines and keywords."""

    def __init__(self, catalogue: Catalogue, evidence: PlaceEvidence, wording: Wording) -> None:
        self._wording, self._words = wording, SparseTable()
        super().__init__(catalogue, evidence, self._words)
        self._add(rows_with_text(wording.corpus))
        self._words.invert()

    def _add(self, rows: Rows) -> None:
        self._places.clear()  # any article may bring the first use of a place's name
        for chunk in chunks(rows):
            self._words.put(chunk, self._wording.add(chunk))

    def _queries(self, descriptions: Sequence[Description]) -> list[Query]:
        words = self._wording.places(descriptions)
        return [plain(*entries(words, n)) for n in range(len(descriptions))]

    def _tie(self, name: str, query: Query, row: int) -> str | None:
        return f"Uses words linked with {name}" if len(self._words.shared(query, row)) else None
