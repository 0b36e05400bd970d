"""A stack of RBMs unrolled into an autoencoder, and its fine-tuning (Hinton and Salakhutdinov 2006)."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse

from docgauge.datasets.packed import Packed
from docgauge.models.compute.backend import compiled, on_device, tf, variable
from docgauge.models.compute.optimisers import Adam
from docgauge.models.rbm.learner import KEY, RATE, densify, draw_key
from docgauge.models.rbm.machine import RBM, Uniform, UpperRBM, double, stateless


@dataclass(frozen=True, eq=False)
class Autoencoder:
    """v is 1 for each word that a document holds. Every method takes a row for each document."""

    layers: list[dict[str, tf.Variable]]
    """Each encodes with W and a, and decodes with U and b. Unrolling sets U = W; fine-tuning lets them part."""
    usual_length: tf.Variable
    """The mean of Σ_k v_k over the documents that training began with."""

    @classmethod
    def initial(cls, sizes: list[int], rng: np.random.Generator) -> Self:
        """Small random weights. `sizes` runs from the vocabulary to the code."""
        layers = []
        for depth, (below, above) in enumerate(pairwise(sizes)):
            W = rng.normal(0, 0.1 if depth else 0.01, (below, above))
            values = {"W": W, "a": np.zeros(above), "U": W, "b": np.zeros(below)}
            layers.append({name: variable(value) for name, value in values.items()})
        return cls(layers, variable(1.0))

    @property
    def weights(self) -> list[tf.Variable]:
        return [layer[name] for layer in self.layers for name in "WaUb"]

    @property
    def stack(self) -> list[RBM]:
        """The RBMs that make up the encoder, from the words upwards."""
        kinds = [RBM] + [UpperRBM] * (len(self.layers) - 1)
        return [kind(layer["W"], layer["b"], layer["a"]) for kind, layer in zip(kinds, self.layers, strict=True)]

    def doubled(self) -> Self:
        layers = [{name: double(weight) for name, weight in layer.items()} for layer in self.layers]
        return type(self)(layers, double(self.usual_length))

    def calibrate(self, v: sparse.csr_matrix) -> None:
        """Start each word's bias at the log-odds that a document holds it, which would be slow to learn."""
        documents, words = v.shape
        # Smoothed towards the mean rate of all words, since an online model has one minibatch to go by.
        rates = (v.getnnz(axis=0) + 1) / (documents + 1 + documents * words / v.nnz)
        with on_device():
            self.layers[0]["b"].assign(np.log(rates / (1 - rates)).astype(np.float32))
            self.usual_length.assign(v.nnz / documents)

    def unroll(self) -> None:
        with on_device():
            for layer in self.layers:
                layer["U"].assign(layer["W"])

    def encode(self, v: Any) -> tf.Tensor:
        """The input x of the code units."""
        *lower, top = self.stack
        for rbm in lower:
            v = rbm.hidden_mean(v)
        return top.hidden_input(v)

    def decode(self, x: tf.Tensor) -> tf.Tensor:
        """The log-odds that each word occurs in a document of the usual length."""
        for layer in reversed(self.layers):
            x = RBM(layer["U"], layer["b"], layer["a"]).visible_input(tf.sigmoid(x))
        return x

    def cross_entropy(self, v: tf.Tensor, x: tf.Tensor) -> tf.Tensor:
        """(documents,) −log p(v | x)."""
        # The decoder is told each document's length, so that the code need not spend itself on that.
        y = self.decode(x) + tf.math.log(tf.reduce_sum(v, 1, keepdims=True) / self.usual_length)
        # −Σ_k [v_k log σ(y_k) + (1 − v_k) log(1 − σ(y_k))] = Σ_k [log(1 + exp(y_k)) − v_k y_k]
        return tf.reduce_sum(tf.nn.softplus(y) - v * y, 1)

    def reconstruction_error(self, v: Any) -> tf.Tensor:
        """The cross-entropies with nothing hidden and no noise."""
        return self.cross_entropy(tf.constant(v.toarray()) if sparse.issparse(v) else v, self.encode(v))

    def loss(self, v: tf.Tensor, uniform: Uniform, dropout: float, noise: float) -> tf.Tensor:
        """The mean cross-entropy of documents that are rebuilt from some of their words, through a noisy code."""
        x = self.encode(v * tf.cast(uniform(tf.shape(v)) >= dropout, v.dtype) / (1 - dropout))
        # Uniform on ±√3 has a standard deviation of 1.
        x += (2 * tf.cast(uniform(tf.shape(x)), x.dtype) - 1) * (3**0.5 * noise)
        return tf.reduce_mean(self.cross_entropy(v, x))


class Tuner:
    """Fine-tunes an autoencoder by back-propagation."""

    def __init__(self, network: Autoencoder, dropout: float, noise: float) -> None:
        self.network, self.dropout, self.noise = network, dropout, noise
        self.optimiser = Adam(network.weights)
        self._words = network.stack[0].W.shape[0]
        self._loss = variable(0.0)
        self._compiled_step = compiled(self._step, [tf.TensorSpec([None, self._words]), RATE, KEY])

    def session(self) -> AbstractContextManager[None]:
        """The scope in which to call `learn`. The variables are up to date once it ends."""
        return nullcontext()

    def learn(self, v: Packed, rate: float, rng: np.random.Generator) -> None:
        """One update from a minibatch. Nothing comes back, so the host need not wait for the device."""
        self._compiled_step(densify(v, self._words), np.float32(rate), draw_key(rng))

    def take_loss(self) -> float:
        """Summed over the documents since the last call."""
        with on_device():
            total = float(self._loss)
            self._loss.assign(0.0)
        return total

    def _step(self, v: tf.Tensor, rate: tf.Tensor, key: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            loss = self.network.loss(v, stateless(key), self.dropout, self.noise)
        self.optimiser.apply(tape.gradient(loss, self.network.weights), rate)
        self._loss.assign_add(loss * tf.cast(tf.shape(v)[0], loss.dtype))
