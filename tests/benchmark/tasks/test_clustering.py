import numpy as np
import pytest
from scipy import sparse
from scipy.stats import entropy

from docgauge.benchmark.tasks.clustering import Clustering
from docgauge.errors import NotApplicable


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix])
def test_clusters_by_direction_and_scores_by_the_definitions(given, convert):
    test = ([[1, 0], [900, 1], [2, 0], [0, 1], [1, 800], [0, 3]], list("aabbbb"))
    nmi, purity = Clustering().score(given(test, test, test, convert))
    truth, clusters, joint = entropy([2, 4]), entropy([3, 3]), entropy([2, 1, 3])
    assert nmi.value == pytest.approx(2 * (truth + clusters - joint) / (truth + clusters))
    assert purity.value == pytest.approx(5 / 6)


@pytest.mark.filterwarnings("error")
def test_equal_embeddings_score_no_information(given):
    test = ([[1, 1]] * 4, list("abbb"))
    assert [score.value for score in Clustering().score(given(test, test, test))] == [0, 0.75]


def test_documents_with_several_labels_are_left_out(given):
    test = ([[1, 0], [0, 1], [1, 1]], [("a",), ("b",), ("a", "c")])
    nmi, _ = Clustering().score(given(test, test, test))
    assert (nmi.value, nmi.details) == (1, {"clusters": 2, "left_out": 1})
    with pytest.raises(NotApplicable, match="one label each"):
        Clustering().score(given(test, test, ([[1, 1]], [("a", "b")])))
