"""ProdLDA: Srivastava and Sutton (2017), Autoencoding Variational Inference for Topic Models."""

import math
from collections.abc import Callable, Iterator
from typing import Annotated

import numpy as np
import tensorflow as tf
from pydantic import Field

import docgauge as dg

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]

ENCODER_UNITS = 100
ADAM_MOMENTUM = 0.99  # With batch normalisation, the paper's cure for topics that collapse into one.
STATISTICS_MOMENTUM = 0.9
BLOCK = 500


class ProdLDA(dg.Model):
    """A variational autoencoder whose topics combine as a product of experts."""

    name = "prodlda"
    likelihood_kind = "bound"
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
    samples: Count = 10
    """Pairs of draws from the posterior in `log_likelihood`."""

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

    def log_likelihood(self, corpus: dg.Corpus) -> np.ndarray:
        """The evidence lower bound. All documents share one set of draws, in opposite pairs."""
        noise = np.random.default_rng(self.seed).standard_normal((self.samples, self.hidden), np.float32)
        bounds = []
        for counts in _blocks(corpus):
            mean, log_variance = self._posterior(counts)
            draws = [self._reconstruction(counts, _shares(mean, log_variance, draw)) for draw in (*noise, *-noise)]
            bounds.append(tf.reduce_mean(draws, axis=0) - self._divergence(mean, log_variance))
        return np.where(corpus.lengths > 0, np.concatenate(bounds), 0.0)

    def topic_weights(self) -> np.ndarray:
        return self.weights_["topics"].numpy()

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

    def _divergence(self, mean: tf.Tensor, log_variance: tf.Tensor) -> tf.Tensor:
        # The Laplace approximation of a symmetric Dirichlet has mean 0 and variance s = (1 − 1/K) / α.
        # KL(q ‖ prior) = ½ Σ_k (σ_k² + μ_k²) / s − 1 + log s − log σ_k²
        prior = (1 - 1 / self.hidden) / self.alpha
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


def _shares(mean: tf.Tensor, log_variance: tf.Tensor, noise: tf.Tensor) -> tf.Tensor:
    # θ = softmax(μ + σε)
    return tf.nn.softmax(mean + tf.exp(log_variance / 2) * noise)


def _blocks(corpus: dg.Corpus) -> Iterator[tf.Tensor]:
    for start in range(0, max(len(corpus), 1), BLOCK):
        yield tf.constant(corpus.counts[start : start + BLOCK].toarray())
