import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from docgauge.benchmark.score import Score
from docgauge.reports.analysis.inference import bootstrap
from docgauge.reports.analysis.inference.ranks import all_pairs
from docgauge.reports.analysis.inference.statistics import Estimate, difference

DOCUMENTS, RATIOS = 100, [0.1, 1, 10, 100]


def estimate(rows):
    """From (seeds, documents)."""
    return Estimate.of([Score("m", row.mean(), True, "mean", {"values": row}) for row in rows])


def simulate(rng, ratio, shared=0.0):
    """Three seeds of a model whose true score is 0. One seed varies `ratio` times as much as the test set's mean."""
    return estimate(shared + rng.normal(size=DOCUMENTS) + rng.normal(0, np.sqrt(ratio / DOCUMENTS), (3, 1)))


@pytest.mark.parametrize("ratio", RATIOS)
def test_intervals_cover_the_true_mean(ratio):
    rng = np.random.default_rng(0)
    trials = [simulate(rng, ratio) for _ in range(1500)]
    assert 0.93 <= np.mean([abs(each.mean) <= each.half_width for each in trials]) <= 0.99


@pytest.mark.parametrize("ratio", RATIOS)
def test_one_of_two_equal_models_seldom_wins(ratio):
    rng = np.random.default_rng(1)
    hardness = rng.normal(0, 2, (1000, DOCUMENTS))
    tests = [difference(simulate(rng, ratio, shared), simulate(rng, ratio, shared)) for shared in hardness]
    assert np.mean([test.significant for test in tests]) <= 0.07


def test_the_interval_follows_its_formula():
    rows = np.random.default_rng(0).normal(size=(3, 50))
    seeds = stats.t.ppf(0.975, 2) ** 2 * rows.mean(axis=1).var(ddof=1) / 3
    documents = 1.96**2 * rows.mean(axis=0).var() / 50
    assert estimate(rows).half_width == pytest.approx(np.sqrt(seeds + documents), rel=1e-4)


def test_pairing_finds_a_small_steady_gain_on_varied_documents():
    rng = np.random.default_rng(0)
    hardness = rng.normal(size=400)
    a, b = (estimate(hardness + gain + rng.normal(0, 0.02, (3, 400))) for gain in (0.02, 0))
    assert a.mean - b.mean < a.half_width / 3
    assert difference(a, b).significant


@pytest.mark.parametrize("gap", [0.5, 3, 20])
def test_without_documents_a_difference_is_welchs_test(gap):
    a, b = np.array([1, 2, 2.5]) + gap, np.array([0.0, 1.1, 2.3, 3.0, 1.7])
    test = difference(*(Estimate.of([Score("m", value) for value in values]) for values in (a, b)))
    oracle = stats.ttest_ind(a, b, equal_var=False)
    assert test.p == pytest.approx(oracle.pvalue, rel=1e-6)
    assert test.half_width == pytest.approx(np.ptp(oracle.confidence_interval()) / 2, rel=1e-9)


@pytest.mark.parametrize(("values", "deterministic"), [([0.7], False), ([0.7], True), ([0.7] * 3, False)])
def test_without_seeds_that_vary_or_documents_there_is_no_interval_and_no_test(values, deterministic):
    bare = Estimate.of([Score("m", value) for value in values], deterministic)
    varied = Estimate.of([Score("m", value) for value in (0.1, 0.11, 0.12)])
    assert (bare.half_width, all_pairs({"bare": bare, "varied": varied})) == (None, {})


def test_a_measure_of_the_model_needs_no_sample():
    small, large = (Estimate.of([Score("parameters", count)], True, exact=True) for count in (100, 101))
    assert small.half_width == 0
    assert difference(small, large).significant
    assert not difference(small, small).significant
    assert Estimate.of([Score("coherence", 0.1)], deterministic=False, exact=True).half_width is None


def test_a_model_does_not_differ_from_its_twin():
    rows = np.random.default_rng(0).normal(size=(3, 50))
    assert difference(estimate(rows), estimate(rows[::-1])).p == 1


def cases():
    rng = np.random.default_rng(0)
    truth, predicted = rng.integers(9, size=25), rng.integers(1, 12, size=25)
    labels = {"truth": truth, "predicted": np.where(rng.random(25) < 0.6, truth, predicted)}
    several = {"truth": rng.random((25, 6)) < 0.1, "predicted": rng.random((25, 6)) < 0.2}
    yield "macro_f1", labels, lambda t, p: f1_score(t, p, average="macro")
    yield "macro_f1", several, lambda t, p: f1_score(t, p, average="macro", zero_division=0)
    yield "nmi", labels, normalized_mutual_info_score
    yield "purity", labels, lambda t, p: contingency_matrix(t, p).max(axis=0).sum() / len(t)
    yield "exp_ratio", {"values": rng.uniform(4, 7, 25)}, lambda v: np.exp(v.mean())
    yield "exp_ratio", {"values": rng.uniform(40, 70, 25), "weights": truth + 5}, lambda v, w: np.exp(v.sum() / w.sum())
    yield "exp_ratio", {"rates": rng.uniform(4, 7, 25), "weights": truth + 5}, lambda r, w: np.exp(r @ w / w.sum())


@pytest.mark.parametrize(("statistic", "documents", "oracle"), list(cases()))
def test_a_replicate_is_the_metric_of_the_resampled_documents(statistic, documents, oracle):
    drawn = bootstrap.resamples(25)[:, :15]
    rows = [np.repeat(np.arange(25), counts.astype(int)) for counts in drawn.T]
    expected = [oracle(*(array[chosen] for array in documents.values())) for chosen in rows]
    assert bootstrap.replicates(Score("m", 0, True, statistic, documents), drawn) == pytest.approx(expected, rel=1e-5)


def test_resampled_variance_agrees_with_the_exact_one():
    values = np.random.default_rng(0).normal(0, 0.1, 500)
    scores = [Score("m", 0, True, statistic, {"values": values}) for statistic in ("mean", "exp_ratio")]
    exact, drawn = (bootstrap.deviations([score])[0] for score in scores)
    assert drawn @ drawn == pytest.approx(exact @ exact, rel=0.12)
