from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given as for_all
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import accuracy_score, f1_score
from sklearn.neighbors import KNeighborsClassifier

from docgauge.benchmark.measures.votes import Neighbors
from docgauge.benchmark.tasks.knn import NearestNeighbors


def brute_force(cosines, labels, k, multi):
    last = sorted(cosines)[-k]
    share = Fraction(k - sum(cosine > last for cosine in cosines), cosines.count(last))
    weights = [1 if cosine > last else share if cosine == last else 0 for cosine in cosines]
    merits = []
    for label, carried in enumerate(labels.T):
        rows = np.flatnonzero(carried)
        merits.append((sum(weights[j] for j in rows), sum(weights[j] * cosines[j] for j in rows), len(rows), -label))
    majority = [2 * merit[0] > k for merit in merits]
    return majority if multi and any(majority) else [merit == max(merits) for merit in merits]


@for_all(seed=st.integers(0, 10_000), multi=st.booleans(), is_sparse=st.booleans())
def test_votes_equal_brute_force_with_ties(seed, multi, is_sparse):
    rng = np.random.default_rng(seed)
    # Four entries of ±1, or none: the cosines are exact multiples of 1/4, and mostly tied.
    vectors = rng.permuted(rng.choice([-1, 1], (35, 7)) * [1, 1, 1, 1, 0, 0, 0], axis=1)
    vectors[rng.random(35) < 0.1] = 0
    labels = np.eye(4, dtype=bool)[rng.integers(4, size=30)] | (rng.random((30, 4)) < 0.25 * multi)
    given = sparse.csr_matrix(vectors, dtype="f") if is_sparse else vectors.astype("f")

    sizes = [1, 2, 4, 9, 30]
    for k, predicted in zip(sizes, Neighbors(given[5:], labels, multi).predict(given[:5], sizes), strict=True):
        expected = [brute_force((vectors[5:] @ query).tolist(), labels, k, multi) for query in vectors[:5]]
        assert predicted.tolist() == expected


def test_equals_scikit_learn_with_k_chosen_on_dev(given, blobs):
    train, dev, test = blobs(classes=2)
    oracles = {k: KNeighborsClassifier(k, metric="cosine").fit(*train) for k in (1, 3, 15, 239)}
    best = max(oracles, key=lambda k: oracles[k].score(*dev))
    predicted = oracles[best].predict(test[0])

    accuracy, macro_f1 = NearestNeighbors(k=tuple(oracles)).score(given(train, dev, test))
    assert accuracy.details == {"k": best, "dev_accuracy": oracles[best].score(*dev)}
    assert accuracy.value == accuracy_score(test[1], predicted) == accuracy.documents["values"].mean()
    assert macro_f1.value == pytest.approx(f1_score(test[1], predicted, average="macro"))
    assert np.array(["a", "b"])[macro_f1.documents["predicted"]].tolist() == predicted.tolist()


def test_a_tied_vote_goes_to_the_larger_summed_similarity(given):
    train = ([[1, 0], [1, 1], [1, 0.2], [1, 0.3], [-1, 0]], list("aabba"))
    query = ([[1, 0]], ["b"])
    assert NearestNeighbors(k=[4]).score(given(train, query, query))[0].value == 1


def test_several_labels_must_all_be_right_and_k_cannot_exceed_train(given):
    train = ([[1, 0]] * 3, [("a", "b"), ("a", "b"), ("a", "c")])
    test = ([[1, 0]] * 2, [("a", "b"), ("a",)])
    accuracy, macro_f1 = NearestNeighbors(k=[50]).score(given(train, train, test))
    assert (accuracy.value, accuracy.details["k"]) == (0.5, 3)
    assert macro_f1.value == pytest.approx((1 + 2 / 3 + 0) / 3)
