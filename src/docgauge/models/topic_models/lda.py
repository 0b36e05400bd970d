"""Latent Dirichlet allocation (Blei et al. 2003), by gensim's online variational Bayes (Hoffman et al. 2010)."""

import math
from typing import Annotated, Literal

import numpy as np
from gensim.models.ldamodel import LdaModel, LdaState
from gensim.utils import FakeDict
from numpy.typing import NDArray
from pydantic import Field
from scipy import sparse
from scipy.special import digamma, gammaln

from docgauge.datasets.corpus import Corpus
from docgauge.models.base import LikelihoodKind
from docgauge.models.compute.fused import jit
from docgauge.models.space import Choice, Range
from docgauge.models.topic_models.particles import estimate
from docgauge.models.training import IterativeModel, Training
from docgauge.settings import Added, Count, Positive

_ITERATIONS = 100
_TOLERANCE = 1e-3


class LDA(IterativeModel):
    """Latent Dirichlet allocation: each document mixes a few topics."""

    name = "lda"
    independent_errors = True
    check_every = 2
    search_space = {
        "hidden": Range(10, 200, log=True),
        "learn_alpha": Choice(True, False),
        "alpha": Range(0.02, 1.0, log=True),
        "eta": Range(0.01, 1.0, log=True),
        "iterations": Range(4, 30, log=True),
        "decay": Range(0.1, 0.6),
    }
    citation = """@article{blei2003latent,
  author = {Blei, David M. and Ng, Andrew Y. and Jordan, Michael I.},
  title = {Latent {D}irichlet allocation},
  journal = {Journal of Machine Learning Research},
  volume = {3},
  pages = {993--1022},
  year = {2003}
}"""

    hidden: Count = 50
    """Topics."""
    alpha: Positive = 0.1
    """The Dirichlet prior on each document's topics."""
    learn_alpha: bool = True
    """Start from `alpha` and fit one value for each topic."""
    eta: Positive = 0.1
    """The Dirichlet prior on each topic's words."""
    batch_size: Count = 2048
    decay: Annotated[float, Field(ge=0, le=1)] = 0.2
    """Update t has the step size (1 + t)^-decay."""
    iterations: Count = 10
    """The most steps of a document's E-step in training, where more settle on poor topics. Scoring allows 100."""
    embedding: Literal["root", "proportions"] = "root"
    """The topics' shares of a document's words, or their square roots, whose cosine is Hellinger's affinity."""
    epochs: Count = 20
    patience: Count = 3
    likelihood: Annotated[Literal["estimate", "bound"], Added(before="bound")] = "estimate"
    """Sequential Monte Carlo, or the variational bound."""
    particles: Annotated[Count, Added(before=64)] = 64
    """In each of the estimate's runs."""

    @property
    def likelihood_kind(self) -> LikelihoodKind:  # type: ignore[override]
        return self.likelihood

    def _begin(self, train: Corpus, rng: np.random.Generator) -> Training:
        words, batches = len(train.vocabulary), math.ceil(len(train) / self.batch_size)
        lda = LdaModel(None, self.hidden, FakeDict(words), eta=self.eta, random_state=self.seed, dtype=np.float64)
        lda.state.numdocs = len(train)
        self.topic_counts_, self.alpha_ = lda.state.sstats, np.full(self.hidden, self.alpha)

        def run_epoch(epoch: int, rng: np.random.Generator) -> float:
            lda.state.sstats, lda.alpha = self.topic_counts_.copy(), self.alpha_
            lda.sync_state()
            total = 0.0
            for step, rows in enumerate(np.array_split(rng.permutation(len(train)), batches), epoch * batches):
                batch = LdaState(lda.eta, (self.hidden, words), np.float64)
                gamma, bounds, expected = expectation(train.counts[rows], lda.expElogbeta, lda.alpha, self.iterations)
                batch.sstats, batch.numdocs = expected, len(rows)
                rate = (1 + step) ** -self.decay
                if self.learn_alpha and self.hidden > 1:
                    lda.update_alpha(gamma, rate)
                lda.do_mstep(rate, batch)
                total += bounds.sum()
            self.topic_counts_, self.alpha_ = lda.state.sstats, lda.alpha
            return -total / len(train.tokens.ids)

        return Training(run_epoch)

    def embed(self, corpus: Corpus) -> NDArray[np.float32]:
        shares = self.document_topics(corpus)
        return (np.sqrt(shares) if self.embedding == "root" else shares).astype(np.float32)

    def document_topics(self, corpus: Corpus) -> NDArray[np.float64]:
        """The topics' shares of each document's words."""
        gamma = expectation(corpus.counts, self.topic_weights(), self.alpha_)[0]
        return np.maximum(gamma - self.alpha_, 0) / np.maximum(corpus.lengths, 1)[:, None]

    def log_likelihood(self, corpus: Corpus) -> NDArray[np.float64]:
        """log p(words | α, β), with β the posterior mean of the topics."""
        if self.likelihood == "bound":
            return expectation(corpus.counts, self.topic_weights(), self.alpha_)[1]
        return estimate(corpus.counts, self.topic_weights(), self.alpha_, self.particles, self.seed)[0]

    def likelihood_error(self, corpus: Corpus) -> NDArray[np.floating]:
        if self.likelihood == "bound":
            return super().likelihood_error(corpus)
        return estimate(corpus.counts, self.topic_weights(), self.alpha_, self.particles, self.seed)[1]

    def topic_weights(self) -> NDArray[np.float64]:
        """β[k, w] = p(word w | topic k)."""
        pseudo_counts = self.topic_counts_ + self.eta
        return pseudo_counts / pseudo_counts.sum(axis=1, keepdims=True)

    def word_vectors(self) -> NDArray[np.float64]:
        """p(topic | word)."""
        pseudo_counts = self.topic_counts_ + self.eta
        return (pseudo_counts / pseudo_counts.sum(axis=0)).T


def expectation(
    counts: sparse.csr_matrix, beta: np.ndarray, alpha: np.ndarray, iterations: int = _ITERATIONS
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """The E-step: each document's γ and evidence bound, and the (topics, vocabulary) expected counts.

    It is gensim's, compiled and from a fixed start. gensim's own starts from random numbers, so that a
    document's result would depend on those before it.
    """
    gamma, word_terms = np.ones((counts.shape[0], len(alpha))), np.zeros(counts.shape[0])
    expected = np.zeros(beta.shape[::-1])
    by_word = np.ascontiguousarray(beta.T)
    _infer(counts.indptr, counts.indices, counts.data, by_word, alpha, iterations, gamma, word_terms, expected)
    # bound = Σ_w n_w log Σ_k exp(E[log θ_k]) β_kw − KL(Dir(γ) ‖ Dir(α))
    total = gamma.sum(axis=1)
    lengths = np.asarray(counts.sum(axis=1, dtype=np.float64)).ravel()
    log_theta = digamma(gamma) - digamma(total)[:, None]
    divergence = ((gamma - alpha) * log_theta - gammaln(gamma) + gammaln(alpha)).sum(axis=1)
    divergence += gammaln(total) - gammaln(alpha.sum())
    return gamma, np.where(lengths > 0, word_terms - lengths * digamma(total) - divergence, 0), expected.T


@jit
def _infer(
    starts: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    beta: np.ndarray,
    alpha: np.ndarray,
    iterations: int,
    gammas: np.ndarray,
    word_terms: np.ndarray,
    expected: np.ndarray,
) -> None:
    """Iterates φ_wk ∝ exp(ψ(γ_k)) β_wk and γ_k = α_k + Σ_w n_w φ_wk, for each document alone."""
    topics = len(alpha)
    theta, sums = np.empty(topics), np.empty(topics)
    for row in range(len(gammas)):
        gamma, change = gammas[row], np.inf
        for iteration in range(iterations + 1):
            last = iteration == iterations or change < _TOLERANCE * topics
            for k in range(topics):
                theta[k], sums[k] = _digamma(gamma[k]), 0.0
            peak = theta.max()
            for k in range(topics):
                # The floor keeps products clear of slow subnormal numbers, and is far below rounding.
                theta[k] = math.exp(max(theta[k] - peak, -300.0))
            for entry in range(starts[row], starts[row + 1]):
                column, norm = beta[words[entry]], 1e-300
                for k in range(topics):
                    norm += theta[k] * column[k]
                weight = counts[entry] / norm
                for k in range(topics):
                    sums[k] += weight * column[k]
                if last:
                    word_terms[row] += counts[entry] * (math.log(norm) + peak)
                    for k in range(topics):
                        expected[words[entry], k] += weight * column[k] * theta[k]
            if last:
                break
            change = 0.0
            for k in range(topics):
                updated = alpha[k] + theta[k] * sums[k]
                change += abs(updated - gamma[k])
                gamma[k] = updated


@jit
def _digamma(x: float) -> float:
    """ψ(x) to 1e-11: six steps of ψ(x) = ψ(x + 1) − 1/x, then the asymptotic series."""
    pair = x * (x + 5)
    steps = (2 * x + 5) * (1 / pair + 1 / (pair + 4) + 1 / (pair + 6))
    y = 1 / (x + 6)
    s = y * y
    return -math.log(y) - y / 2 - s * (1 / 12 - s * (1 / 120 - s * (1 / 252 - s * (1 / 240 - s / 132)))) - steps
