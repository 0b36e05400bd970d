"""ProdLDA: Srivastava and Sutton (2017), Autoencoding Variational Inference for Topic Models."""

import math
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, Literal

import numpy as np
import tensorflow as tf
from pydantic import Field
from scipy import sparse, special

import docgauge as dg

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]

ENCODER_UNITS = 100
ADAM_MOMENTUM = 0.99  # With batch normalisation, the paper's cure for topics that collapse into one.
STATISTICS_MOMENTUM = 0.9
REFINEMENT_RATE = 0.6
BLOCK = 500


class ProdLDA(dg.Model):
    """A variational autoencoder whose topics combine as a product of experts."""

    name = "prodlda"
    independent_errors = True
    check_every = 5
    citation = """@inproceedings{srivastava2017autoencoding,
  author = {Srivastava, Akash and Sutton, Charles},
  title = {Autoencoding Variational Inference for Topic Models},
  booktitle = {International Conference on Learning Representations},
  year = {2017}
}"""
    search_space = {"learning_rate": dg.Range(1e-3, 1e-2, log=True), "dropout": dg.Range(0.0, 0.4)}

    hidden: Annotated[int, Field(ge=2)] = 50
    """The number of topics."""
    epochs: Count = 100
    batch_size: Annotated[int, Field(ge=2)] = 200
    learning_rate: Positive = 2e-3
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.2
    alpha: Positive = 1.0
    """Of the symmetric Dirichlet prior."""
    likelihood: Literal["estimate", "bound"] = "estimate"
    """Importance sampling, or the evidence lower bound."""
    draws: Annotated[int, Field(ge=2)] = 32
    """From each document's proposal, in the estimate."""
    refinements: Annotated[int, Field(ge=0)] = 40
    """Steps that fit the proposal to its document. With 0 it is the encoder's posterior."""
    samples: Count = 10
    """Pairs of draws from the posterior, in the bound."""

    @property
    def likelihood_kind(self) -> str:
        return self.likelihood

    def fit_epochs(self, train: dg.Corpus, dev: dg.Corpus | None = None) -> Iterator[dict[str, float]]:
        counts = train.counts[train.lengths > 0]
        documents = counts.shape[0]
        if documents < 2:
            raise dg.InputError("prodlda needs at least two training documents that have a known word.")
        rng = np.random.default_rng(self.seed)
        self._initialise(np.asarray(counts.sum(axis=0)).ravel(), rng)
        step = self._training_step(counts.shape[1])
        for _ in range(self.epochs):
            # Batches of nearly equal size: a small last one would upset the normalisation.
            batches = np.array_split(rng.permutation(documents), max(1, documents // self.batch_size))
            losses = [step(counts[rows].toarray(), rng.integers(2**31, size=(3, 2))) for rows in batches]
            yield {"loss": float(np.mean(losses))}

    def embed(self, corpus: dg.Corpus) -> np.ndarray:
        """The posterior mean μ, of which the topic shares are the softmax."""
        return np.concatenate([self._posterior(counts)[0] for counts in _blocks(corpus)])

    def document_topics(self, corpus: dg.Corpus) -> np.ndarray:
        return special.softmax(self.embed(corpus), axis=1)

    def log_likelihood(self, corpus: dg.Corpus) -> np.ndarray:
        return self._bound(corpus) if self.likelihood == "bound" else self._estimate(corpus)[0]

    def likelihood_error(self, corpus: dg.Corpus) -> np.ndarray:
        return super().likelihood_error(corpus) if self.likelihood == "bound" else self._estimate(corpus)[1]

    def topic_weights(self) -> np.ndarray:
        return self.weights_["topics"].numpy()

    def set_state(self, learnt: Mapping[str, Any]) -> None:
        if "format_" not in learnt:
            self.likelihood = "bound"  # Saved by 0.1.0, which had no other: it gives the numbers that it gave.
        super().set_state(learnt)

    def _estimate(self, corpus: dg.Corpus) -> tuple[np.ndarray, np.ndarray]:
        """log p(document) by importance sampling, and its standard error."""
        # The shares sum to one, so normalising each topic's logits normalises any mixture of them.
        logits = self._normalised(self.weights_["topics"], "topics", training=False).numpy()
        log_weights = np.zeros((len(corpus), self.draws))
        known = np.flatnonzero(corpus.lengths)
        for start in range(0, len(known), BLOCK):
            rows = known[start : start + BLOCK]
            counts = corpus.counts[rows]
            noise = np.stack([self._noise(document) for document in counts], axis=1)
            mean, log_variance = self._posterior(tf.constant(counts.toarray()))
            proposal = _Proposal(counts, logits, self._prior_variance, mean.numpy(), log_variance.numpy() / 2)
            proposal.refine(noise[: self.refinements])
            log_weights[rows] = np.transpose([proposal.log_weights(draw) for draw in noise[self.refinements :]])
        estimates = special.logsumexp(log_weights, axis=1) - math.log(self.draws)
        relative = np.exp(log_weights - estimates[:, None])
        return estimates, relative.std(axis=1, ddof=1) / math.sqrt(self.draws)

    def _noise(self, document: sparse.csr_matrix) -> np.ndarray:
        """Seeded by the counts, so that a document's estimate depends on no other and errors average out."""
        content = zlib.crc32(np.array([document.indices, document.data], "<i8").tobytes())
        shape = (self.refinements + self.draws, self.hidden)
        return np.random.default_rng([self.seed, content]).standard_normal(shape, np.float32)

    def _bound(self, corpus: dg.Corpus) -> np.ndarray:
        """The evidence lower bound. All documents share one set of draws, in opposite pairs."""
        noise = np.random.default_rng(self.seed).standard_normal((self.samples, self.hidden), np.float32)
        bounds = []
        for counts in _blocks(corpus):
            mean, log_variance = self._posterior(counts)
            draws = [self._reconstruction(counts, _shares(mean, log_variance, draw)) for draw in (*noise, *-noise)]
            bounds.append(tf.reduce_mean(draws, axis=0) - self._divergence(mean, log_variance))
        return np.where(corpus.lengths > 0, np.concatenate(bounds), 0.0)

    def _posterior(self, counts: tf.Tensor, seed: tf.Tensor | None = None) -> tuple[tf.Tensor, tf.Tensor]:
        """μ and log σ² of q(z | document). A `seed` means training."""
        w = self.weights_
        layer = tf.nn.softplus(counts @ w["first"] + w["first_bias"])
        layer = tf.nn.softplus(layer @ w["second"] + w["second_bias"])
        if training := seed is not None:
            layer = tf.nn.experimental.stateless_dropout(layer, self.dropout, seed)
        return (
            self._normalised(layer @ w["mean"], "mean", training),
            self._normalised(layer @ w["log_variance"], "log_variance", training),
        )

    def _reconstruction(self, counts: tf.Tensor, shares: tf.Tensor, training: bool = False) -> tf.Tensor:
        # Σ_n log p(w_n | θ), with p(w | θ) = softmax(βθ)
        logits = self._normalised(shares @ self.weights_["topics"], "topics", training)
        return tf.reduce_sum(counts * tf.nn.log_softmax(logits), axis=1)

    @property
    def _prior_variance(self) -> float:
        """The Laplace approximation of a symmetric Dirichlet has mean 0 and variance s = (1 − 1/K) / α."""
        return (1 - 1 / self.hidden) / self.alpha

    def _divergence(self, mean: tf.Tensor, log_variance: tf.Tensor) -> tf.Tensor:
        # KL(q ‖ prior) = ½ Σ_k (σ_k² + μ_k²) / s − 1 + log s − log σ_k²
        prior = self._prior_variance
        terms = (tf.exp(log_variance) + mean**2) / prior - 1 + math.log(prior) - log_variance
        return 0.5 * tf.reduce_sum(terms, axis=1)

    def _normalised(self, values: tf.Tensor, layer: str, training: bool) -> tf.Tensor:
        """Batch normalisation with a learnt shift and no scale. Scoring uses the statistics of training."""
        running = self.statistics_[layer]
        moments = tf.nn.moments(values, axes=[0]) if training else running
        if training:
            for average, moment in zip(running, moments, strict=True):
                average.assign_add((1 - STATISTICS_MOMENTUM) * (moment - average))
        return tf.nn.batch_normalization(values, *moments, self.weights_[f"{layer}_bias"], None, 1e-3)

    def _initialise(self, frequencies: np.ndarray, rng: np.random.Generator) -> None:
        words = len(frequencies)
        shapes = {
            "first": (words, ENCODER_UNITS),
            "second": (ENCODER_UNITS, ENCODER_UNITS),
            "mean": (ENCODER_UNITS, self.hidden),
            "log_variance": (ENCODER_UNITS, self.hidden),
            "topics": (self.hidden, words),
        }
        start = {name: rng.uniform(-1, 1, shape) * math.sqrt(6 / sum(shape)) for name, shape in shapes.items()}
        start |= {f"{name}_bias": np.zeros(columns) for name, (_, columns) in shapes.items()}
        start["topics_bias"] = np.log((frequencies + 1) / (frequencies + 1).sum())
        self.format_ = 2
        self.weights_ = {name: tf.Variable(values, dtype=tf.float32) for name, values in start.items()}
        self.statistics_ = {
            name: [tf.Variable(tf.zeros(shapes[name][1])), tf.Variable(tf.zeros(shapes[name][1]))]
            for name in ("mean", "log_variance", "topics")
        }

    def _training_step(self, words: int) -> Callable[[np.ndarray, np.ndarray], tf.Tensor]:
        weights = list(self.weights_.values())
        optimiser = tf.keras.optimizers.Adam(self.learning_rate, beta_1=ADAM_MOMENTUM)
        optimiser.build(weights)

        def step(counts: tf.Tensor, seeds: tf.Tensor) -> tf.Tensor:
            with tf.GradientTape() as tape:
                mean, log_variance = self._posterior(counts, seeds[0])
                shares = _shares(mean, log_variance, tf.random.stateless_normal(tf.shape(mean), seeds[1]))
                shares = tf.nn.experimental.stateless_dropout(shares, self.dropout, seeds[2])
                bound = self._reconstruction(counts, shares, training=True) - self._divergence(mean, log_variance)
                loss = -tf.reduce_mean(bound)
            optimiser.apply(tape.gradient(loss, weights), weights)
            return loss

        graph = tf.function(step, autograph=False)
        return graph.get_concrete_function(tf.TensorSpec([None, words]), tf.TensorSpec([3, 2], tf.int64))


class _Proposal:
    """q(z) = N(μ, σ²) for each of some documents, under a decoder with these (topics, vocabulary) logits."""

    def __init__(
        self, counts: sparse.csr_matrix, logits: np.ndarray, prior: float, mean: np.ndarray, log_scale: np.ndarray
    ) -> None:
        self.logits, self.prior = logits, prior
        self.sums, self.lengths = counts @ logits.T, np.asarray(counts.sum(axis=1))
        self.parameters = np.stack([mean, log_scale])

    def refine(self, noise: np.ndarray) -> None:
        """A step up each document's own evidence bound for each draw, by RMSprop at a falling rate."""
        squares = np.zeros_like(self.parameters)
        for step, draw in enumerate(noise):
            z, shares, odds, _ = self._decode(draw)
            by_share = self.sums - self.lengths * (odds @ self.logits.T) / odds.sum(axis=1, keepdims=True)
            # The gradient of log p(words, z) − log q(z) through z alone, which vanishes where q is the posterior.
            by_z = shares * (by_share - (shares * by_share).sum(axis=1, keepdims=True)) - z / self.prior
            scale = np.exp(self.parameters[1])
            by_z += draw / scale
            gradient = np.stack([by_z, by_z * scale * draw / 2])
            squares += (gradient**2 - squares) / min(step + 1, 5)
            self.parameters += REFINEMENT_RATE * (1 - step / len(noise)) * gradient / np.sqrt(squares + 1)

    def log_weights(self, draw: np.ndarray) -> np.ndarray:
        """log p(words | z) + log p(z) − log q(z), at z = μ + σ·draw."""
        z, shares, odds, peaks = self._decode(draw)
        words = (shares * self.sums).sum(axis=1) - self.lengths[:, 0] * (np.log(odds.sum(axis=1)) + peaks)
        return words + (draw**2 / 2 + self.parameters[1] - z**2 / self.prior / 2 - math.log(self.prior) / 2).sum(axis=1)

    def _decode(self, draw: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """z, θ, the words' odds against the likeliest, and that word's logit."""
        z = self.parameters[0] + np.exp(self.parameters[1]) * draw
        shares = special.softmax(z, axis=1)
        odds = shares @ self.logits
        peaks = odds.max(axis=1)
        odds -= peaks[:, None]
        return z, shares, np.exp(odds, out=odds), peaks


def _shares(mean: tf.Tensor, log_variance: tf.Tensor, noise: tf.Tensor) -> tf.Tensor:
    # θ = softmax(μ + σε)
    return tf.nn.softmax(mean + tf.exp(log_variance / 2) * noise)


def _blocks(corpus: dg.Corpus) -> Iterator[tf.Tensor]:
    for start in range(0, max(len(corpus), 1), BLOCK):
        yield tf.constant(corpus.counts[start : start + BLOCK].toarray())
