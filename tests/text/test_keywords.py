import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dateline.text.corpus import Corpus
from dateline.text.keywords import Keywords
from dateline.text.words import stems

texts = st.lists(st.sampled_from(["river", "flood", "cup", "goal", "court", "fraud"]), min_size=1, max_size=8)


@given(st.lists(texts.map(" ".join), min_size=2, max_size=12))
def test_similarity_is_the_cosine_of_tf_idf(bodies):
    corpus, rows = Corpus(), np.arange(len(bodies), dtype=np.int32)
    for row, body in enumerate(bodies):
        corpus.put(row, "", body)
    keywords = Keywords(corpus)
    keywords.publish(rows.tolist())
    counts = corpus.counts(rows).toarray()
    vectors = np.where(counts > 0, 1 + np.log(np.maximum(counts, 1)), 0) * corpus.idf()
    vectors[:, (counts > 0).sum(axis=0) == 1] *= (len(bodies) + 100) / (len(bodies) + 200)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    source = vectors[1] + 0.5 * vectors[0]
    assert keywords.similarity([0, 1], 0.5, rows) == pytest.approx(vectors @ source / np.linalg.norm(source), abs=1e-4)
    nearest, cosines = keywords.nearest(0, 20, depth=20)
    assert sorted(nearest) == [row for row in rows[1:] if vectors[row] @ vectors[0] > 0]
    assert cosines == pytest.approx(vectors[nearest] @ vectors[0], abs=1e-4)
    terms = corpus.terms(bodies[0])
    shares = corpus.idf(terms) / corpus.idf(terms).sum()
    assert keywords.holding(terms, rows) == pytest.approx((counts[:, terms] > 0) @ shares, abs=1e-4)
    in_group = np.minimum(1.5 * (counts[:2] > 0).sum(axis=0) / ((counts > 0).sum(axis=0) + 0.5), 1)
    assert keywords.peculiarity([0, 1], 3, rows) == pytest.approx(vectors @ in_group, abs=1e-4)


def test_an_edited_article_loses_its_old_words():
    corpus = Corpus()
    keywords = Keywords(corpus)
    for row, title in [*enumerate(["flood", "flood", *["cup", "goal", "court", "fraud", "fire"]]), (1, "cup")]:
        corpus.put(row, title, "")
        keywords.publish([row])
    assert [keywords.nearest(row, 5, depth=9)[0].tolist() for row in (0, 2)] == [[], [1]]


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("english", "FLOODS", "flooded"),
        ("pt", "eleições", "eleic\u0327o\u0303es"),
        ("ja", "東京で洪水", "東京で洪水。"),
    ],
)
def test_forms_of_a_word_share_a_stem(language, one, other):
    assert stems(one, language) == stems(other, language) != []


def test_a_loaded_index_takes_a_new_article_without_being_copied():
    corpus = Corpus()
    for row in range(40):
        corpus.put(row, "", f"river word{row}")
    saved, loaded = Keywords(corpus), Keywords(corpus)
    saved.publish(list(range(40)))
    loaded.load(saved.state())
    weights = loaded.index().weights
    corpus.put(40, "", "river word7")
    loaded.publish([40])
    assert (loaded.nearest(40, 1, depth=50)[0].tolist(), loaded.index().weights is weights) == ([7], True)
