import itertools

import numpy as np
import pytest

from docgauge.datasets.corpus import Corpus
from docgauge.models.rbm.rsm import ReplicatedSoftmax


@pytest.fixture(scope="module")
def trained(toy):
    return ReplicatedSoftmax(hidden=20, epochs=10, learning_rate=0.01).fit(toy.train)


@pytest.mark.parametrize(("hidden", "tolerance"), [(4, 1e-9), (20, 0.05)], ids=["enumerated", "annealed"])
def test_probabilities_of_all_sequences_sum_to_one(hidden, tolerance):
    vocabulary = list("abcde")
    train = Corpus.from_ids([[0, 0, 1, 1], [2, 3, 3], [4, 4, 4]] * 10, vocabulary)
    model = ReplicatedSoftmax(hidden=hidden, epochs=3, learning_rate=0.02).fit(train)
    for length in (1, 2, 4):
        everything = Corpus.from_ids(itertools.product(range(5), repeat=length), vocabulary)
        assert np.exp(model.log_likelihood(everything)).sum() == pytest.approx(1, abs=tolerance)
        assert model.likelihood_error(everything).any() == (hidden > 16)


@pytest.mark.parametrize("options", [{}, {"gibbs_steps": 3, "persistent": False}, {"kernel": "tensorflow"}])
def test_it_beats_the_unigram_model(toy, options):
    model = ReplicatedSoftmax(hidden=8, epochs=10, learning_rate=0.02, **options).fit(toy.train)
    frequencies = np.bincount(toy.train.tokens.ids) / len(toy.train.tokens.ids)
    unigram = toy.test.counts @ np.log(frequencies)
    assert np.mean((model.log_likelihood(toy.test) - unigram) / toy.test.lengths) > 0.3


def test_a_score_depends_on_its_own_document_alone(toy, trained):
    together = trained.log_likelihood(toy.test)
    other = ReplicatedSoftmax(**trained.params)
    other._inputs = trained._inputs
    other.set_state(trained.get_state())
    assert other.log_likelihood(toy.test.take([7]).shuffled()) == pytest.approx(together[7], abs=1e-9)


def test_an_empty_document_scores_zero(trained):
    corpus = Corpus.from_ids([[], [1, 2]], trained.vocabulary)
    assert (trained.log_likelihood(corpus) == 0).tolist() == [True, False]
    assert (trained.likelihood_error(corpus) == 0).tolist() == [True, False]


def test_the_partition_function_follows_the_weights(toy):
    model = ReplicatedSoftmax(hidden=20, epochs=2, learning_rate=0.02, ais_steps=50)
    watched = [model.log_likelihood(toy.dev) for _ in model.fit_epochs(toy.train)]
    unwatched = ReplicatedSoftmax(**model.params).fit(toy.train).log_likelihood(toy.dev)
    np.testing.assert_array_equal(watched[-1], unwatched)


@pytest.mark.parametrize("kernel", ["auto", "tensorflow"])
def test_every_token_of_a_huge_document_counts(toy, kernel):
    huge = np.random.default_rng(0).integers(len(toy.train.vocabulary), size=200_000)
    train = Corpus.from_ids([huge, *toy.dev.tokens], toy.train.vocabulary)
    model = ReplicatedSoftmax(hidden=4, epochs=1, kernel=kernel).fit(train)
    whole, short = model.log_likelihood(Corpus.from_ids([huge, huge[:-1]], train.vocabulary))
    assert 1 < short - whole < 6
