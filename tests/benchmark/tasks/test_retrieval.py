from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given as for_all
from hypothesis import strategies as st
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from docgauge.benchmark.measures.precision import precision_at
from docgauge.benchmark.task import Subject
from docgauge.benchmark.tasks.retrieval import FRACTIONS, Retrieval
from docgauge.datasets.dataset import Dataset
from docgauge.errors import InputError, NotApplicable
from docgauge.models.baselines.random import Random
from docgauge.models.baselines.unigram import Unigram


def brute_force(cosines, gains, cut):
    last = sorted(cosines, reverse=True)[cut - 1]
    above = [gain for cosine, gain in zip(cosines, gains, strict=True) if cosine > last]
    tied = [gain for cosine, gain in zip(cosines, gains, strict=True) if cosine == last]
    return float(sum(above) + (cut - len(above)) * sum(tied) / len(tied)) / cut


@for_all(seed=st.integers(0, 10_000), size=st.integers(1, 150), is_sparse=st.booleans())
def test_equals_brute_force_with_ties_and_several_labels(seed, size, is_sparse):
    rng = np.random.default_rng(seed)
    # Four entries of ±1, or none: the cosines are exact multiples of 1/4, and mostly tied.
    vectors = rng.permuted(rng.choice([-1, 1], (size + 4, 6)) * [1, 1, 1, 1, 0, 0], axis=1)
    vectors[rng.random(size + 4) < 0.15] = 0
    labels = rng.random((size + 4, 3)) < 0.4
    labels[np.arange(4), rng.integers(3, size=4)] = True
    given = sparse.csr_matrix(vectors, dtype="f") if is_sparse else vectors.astype("f")

    ours = precision_at(given[:4], labels[:4], given[4:], labels[4:], FRACTIONS)
    for query in range(4):
        gains = [Fraction(int((own & labels[query]).sum()), int(labels[query].sum())) for own in labels[4:]]
        cosines = vectors[4:] @ vectors[query]
        assert ours[query] == pytest.approx([brute_force(cosines, gains, max(1, round(f * size))) for f in FRACTIONS])


def test_equals_scikit_learns_search(given, blobs):
    train, dev, test = blobs(sizes=(5000, 1, 25))
    scores = {score.metric: score for score in Retrieval().score(given(train, dev, test))}
    search = NearestNeighbors(n_neighbors=5000, metric="cosine").fit(train[0].astype(float))
    hits = np.array(train[1])[search.kneighbors(test[0].astype(float))[1]] == np.array(test[1])[:, None]

    assert list(scores) == [f"precision@{fraction:g}" for fraction in FRACTIONS]
    for fraction, score in zip(FRACTIONS, scores.values(), strict=True):
        expected = hits[:, : max(1, round(fraction * 5000))].mean(axis=1)
        assert score.value == pytest.approx(expected.mean())
        if fraction == 0.02:
            np.testing.assert_allclose(score.documents["values"], expected, rtol=1e-6)
        else:
            assert not score.documents
            assert score.variance == pytest.approx(expected.var() / 25)


@pytest.mark.parametrize("vector", [[0.3, -1.7, 0.1], [0, 0, 0]])
@pytest.mark.parametrize("step", [1, -1])
def test_equal_embeddings_score_the_labels_share_of_train_in_either_order(given, vector, step):
    train = ([vector] * 100, (["a"] * 30 + ["b"] * 70)[::step])
    scores = Retrieval().score(given(train, ([vector], ["a"]), ([vector], ["a"])))
    assert [score.value for score in scores] == pytest.approx([0.3] * len(FRACTIONS))


def test_a_query_without_labels_is_left_out(given):
    train = ([[1, 0], [0, 1]], [("a",), ("b",)])
    subject = given(train, train, ([[1, 0], [0, 1], [0, 1]], [("a", "b"), (), ("b",)]))
    assert Retrieval(fractions=()).score(subject)[0].documents["values"].tolist() == [0.5, 1]


def test_needs_labels_an_embedding_and_real_fractions(toy):
    with pytest.raises(NotApplicable, match="bare has no labels"):
        Retrieval().score(Subject(Random().fit(toy.train), Dataset("bare", toy.train, toy.dev, toy.test)))
    with pytest.raises(NotApplicable, match="unigram has no embedding"):
        Retrieval().score(Subject(Unigram().fit(toy.train), toy))
    with pytest.raises(InputError, match="fractions"):
        Retrieval(fractions=[2])
