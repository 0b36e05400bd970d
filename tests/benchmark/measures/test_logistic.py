import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from docgauge.benchmark.measures.logistic import LogisticPath

STRENGTHS = (0.01, 1.0, 10.0)


@pytest.mark.parametrize(
    ("classes", "multi", "dimensions", "is_sparse"),
    [(4, False, 12, False), (2, False, 12, False), (3, True, 12, False), (3, False, 250, False), (3, False, 12, True)],
)
def test_probabilities_are_those_of_scikit_learn_run_to_convergence(classes, multi, dimensions, is_sparse):
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(260, dimensions))
    features = (hidden @ rng.normal(size=(dimensions, dimensions)) * rng.lognormal(size=dimensions) + 3).astype("f")
    merit = 2 * hidden[:200, :classes] + rng.normal(size=(200, classes))
    labels = merit > 1 if multi else merit == merit.max(axis=1, keepdims=True)
    features = sparse.csr_matrix(features) if is_sparse else features

    path = LogisticPath(features[:200], labels, multi, STRENGTHS)
    for strength in STRENGTHS:
        exact = LogisticRegression(C=strength, solver="newton-cholesky", tol=1e-8)
        scaler = MaxAbsScaler() if is_sparse else StandardScaler()
        oracle = make_pipeline(scaler, OneVsRestClassifier(exact) if multi else exact)
        oracle.fit(features[:200].astype(float), labels if multi else labels.argmax(axis=1))
        logits = path.logits(features[200:], strength)
        ours = expit(logits) if multi else softmax(logits, axis=1)
        np.testing.assert_allclose(ours, oracle.predict_proba(features[200:].astype(float)), atol=5e-3)


def test_a_label_that_all_or_no_documents_carry_is_predicted_so():
    features = np.linspace(-1, 1, 20, dtype=np.float32)[:, None]
    labels = np.column_stack([np.ones(20, bool), np.zeros(20, bool), features[:, 0] > 0])
    np.testing.assert_array_equal(LogisticPath(features, labels, True, [1]).predict(features, 1), labels)
    np.testing.assert_array_equal(LogisticPath(features, labels[:, :2], False, [1]).predict(features, 1), labels[:, :2])


def test_constant_features_predict_the_commonest_label():
    features, labels = np.ones((9, 3), np.float32), np.eye(3, dtype=bool)[[0, 1, 1, 1, 1, 2, 2, 2, 0]]
    assert LogisticPath(features, labels, False, [10]).predict(features, 10)[:, 1].all()
