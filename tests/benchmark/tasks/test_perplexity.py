from dataclasses import replace

import numpy as np
import pytest

from docgauge.benchmark.criteria.perplexity import DevPerplexity
from docgauge.benchmark.task import Subject
from docgauge.benchmark.tasks.perplexity import Perplexity
from docgauge.datasets.corpus import Corpus
from docgauge.datasets.dataset import Dataset
from docgauge.datasets.recipe import Recipe
from docgauge.errors import InputError, NotApplicable, TrainingDiverged
from docgauge.models.base import Model
from docgauge.models.baselines.random import Random
from docgauge.models.baselines.unigram import Unigram


class Uniform(Model):
    likelihood_kind = "exact"

    def fit(self, train, dev=None):
        return self

    def log_likelihood(self, corpus):
        return -np.log(8) * corpus.lengths


class LikesRisingIds(Uniform):
    order: str = "shuffled"

    def log_likelihood(self, corpus):
        return np.array([-1.0 * len(words) - np.sum(np.diff(words) < 0) for words in corpus.tokens])


def subject_of(model, documents, **changes):
    corpus = replace(Corpus.from_ids(documents, list("abcdefgh")), **changes)
    return Subject(model.fit(corpus), Dataset("letters", corpus, corpus, corpus))


def test_a_uniform_model_over_8_words_has_perplexity_8():
    scores = Perplexity().score(subject_of(Uniform(), [[0, 1, 1], [7]]))
    assert {score.metric: score.value for score in scores} == pytest.approx({"perplexity": 8, "token_perplexity": 8})


def test_both_averages_by_hand_with_an_empty_document_left_out():
    by_document, by_token = Perplexity().score(subject_of(Unigram(), [[0, 0, 1], [], [2]]))
    long, short = (3 / 12) ** 2 * (2 / 12), 2 / 12
    assert by_document.value == pytest.approx((long ** (1 / 3) * short) ** -0.5)
    assert by_token.value == pytest.approx((long * short) ** -0.25)
    assert by_document.details == {"kind": "exact", "order": "shuffled", "empty": 1, "unigram": by_document.value}
    assert np.exp(by_document.documents["values"].mean()) == pytest.approx(by_document.value)
    rates, weights = by_token.documents["rates"], by_token.documents["weights"]
    assert np.exp(np.average(rates, weights=weights)) == pytest.approx(by_token.value)


def test_the_stored_order_matters_only_when_text_order_is_asked_for():
    documents = np.random.default_rng(0).integers(8, size=(20, 12))
    subjects = [subject_of(LikesRisingIds(), stored) for stored in (documents, np.sort(documents))]
    as_written, as_sorted = (Perplexity().score(subject)[0].value for subject in subjects)
    assert as_written == as_sorted > 3.5
    assert Perplexity(order="text").score(subjects[1])[0].value == pytest.approx(np.e)


def test_dev_perplexity_follows_the_order_that_the_model_trains_in():
    assert DevPerplexity().score(subject_of(LikesRisingIds(order="text"), [range(8)])) == pytest.approx(np.e)
    assert DevPerplexity().score(subject_of(LikesRisingIds(), [range(8)])) > 3
    assert DevPerplexity().score(subject_of(LikesRisingIds(order="text"), [range(8)], ordered=False)) > 3


@pytest.mark.parametrize(
    ("changes", "reason"), [({"ordered": False}, "keeps the order"), ({"recipe": Recipe()}, "raw")]
)
def test_text_order_needs_the_whole_text_in_order(changes, reason):
    with pytest.raises(NotApplicable, match=reason):
        Perplexity(order="text").score(subject_of(Uniform(), [[1, 2]], **changes))


def test_an_estimate_reports_its_standard_error_in_nats_a_word():
    class Estimated(Uniform):
        likelihood_kind = "estimate"

        def likelihood_error(self, corpus):
            return np.full(len(corpus), 0.6)

    by_document, by_token = Perplexity().score(subject_of(Estimated(), [[0], [1, 2, 3]]))
    assert by_document.details["kind"] == "estimate"
    assert (by_document.details["likelihood_error"], by_token.details["likelihood_error"]) == pytest.approx((0.4, 0.3))


@pytest.mark.parametrize("documents", [2, 3000])
def test_independent_errors_add_in_quadrature_and_dev_asks_for_none(documents):
    asked = []

    class Sampled(Uniform):
        likelihood_kind = "estimate"
        independent_errors = True

        def likelihood_error(self, corpus):
            asked.append(len(corpus))
            return 0.1 * np.sqrt(corpus.lengths)

    subject = subject_of(Sampled(), [[0], [1, 2, 3, 4]] * (documents // 2))
    DevPerplexity().score(subject)
    errors = [score.details["likelihood_error"] for score in Perplexity().score(subject)]
    assert errors == pytest.approx(0.1 * np.sqrt(np.array([(1 + 1 / 4) / 2, 1 / 2.5]) / documents))
    assert asked == [min(documents, 500)]


@pytest.mark.parametrize(
    ("answer", "error"),
    [([np.nan], TrainingDiverged), ([-np.inf], TrainingDiverged), ([-1e9], TrainingDiverged), ([[-1.0]], InputError)],
)
def test_a_broken_likelihood_never_becomes_a_score(answer, error):
    class Broken(Uniform):
        def log_likelihood(self, corpus):
            return np.array(answer)

    with pytest.raises(error, match="broken"):
        Perplexity().score(subject_of(Broken(), [[0]]))


def test_needs_a_likelihood_and_a_known_word():
    with pytest.raises(NotApplicable, match="no likelihood"):
        Perplexity().score(subject_of(Random(), [[0]]))
    with pytest.raises(NotApplicable, match="known word"):
        Perplexity().score(subject_of(Uniform(), [[]]))
