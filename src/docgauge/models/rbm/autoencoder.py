"""A stack of RBMs unrolled into an autoencoder (Hinton and Salakhutdinov 2006)."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from docgauge.models.backend import on_device, tf, variable
from docgauge.models.rbm.machine import RBM, Uniform, UpperRBM, double


@dataclass(frozen=True, eq=False)
class Autoencoder:
    """Layer l encodes with W and a, and decodes with U and b. Unrolling sets U = W; fine-tuning lets them part."""

    layers: list[dict[str, tf.Variable]]

    @classmethod
    def initial(cls, sizes: list[int], rng: np.random.Generator) -> Self:
        """Small random weights. `sizes` runs from the vocabulary to the code."""
        layers = []
        for below, above in pairwise(sizes):
            W = rng.normal(0, 0.01 if not layers else 0.1, (below, above))
            values = {"W": W, "a": np.zeros(above), "U": W, "b": np.zeros(below)}
            layers.append({name: variable(value) for name, value in values.items()})
        return cls(layers)

    @property
    def weights(self) -> list[tf.Variable]:
        return [layer[name] for layer in self.layers for name in "WaUb"]

    @property
    def stack(self) -> list[RBM]:
        """The RBMs that make up the encoder, from the words upwards."""
        return [
            (UpperRBM if depth else RBM)(layer["W"], layer["b"], layer["a"]) for depth, layer in enumerate(self.layers)
        ]

    def doubled(self) -> Self:
        return type(self)([{name: double(weight) for name, weight in layer.items()} for layer in self.layers])

    def set_word_rates(self, holding: NDArray[np.integer], documents: int) -> None:
        """Start each word's bias at the log-odds that a document holds it, which would be slow to learn."""
        # Smoothed towards the mean rate of all words, since an online model has one minibatch to go by.
        rates = (holding + 1) / (documents + 1 + documents / holding.mean())
        with on_device():
            self.layers[0]["b"].assign(np.log(rates / (1 - rates)).astype(np.float32))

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
        """The log-odds y that each word occurs."""
        for layer in reversed(self.layers):
            x = RBM(layer["U"], layer["b"], layer["a"]).visible_input(tf.sigmoid(x))
        return x

    def reconstruction_error(self, v: Any) -> tf.Tensor:
        """(documents,) cross-entropies, with nothing hidden and no noise."""
        return _cross_entropy(tf.constant(v.toarray()) if sparse.issparse(v) else v, self.decode(self.encode(v)))

    def loss(
        self, v: tf.Tensor, uniform: Uniform, dropout: float = 0.0, noise: float = 0.0
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The mean cross-entropy of the documents, rebuilt from some of their words through a noisy code; and x."""
        seen = v * tf.cast(uniform(tf.shape(v)) >= dropout, v.dtype) / (1 - dropout) if dropout else v
        x = self.encode(seen)
        jitter = (2 * tf.cast(uniform(tf.shape(x)), x.dtype) - 1) * (3**0.5 * noise) if noise else 0.0
        return tf.reduce_mean(_cross_entropy(v, self.decode(x + jitter))), x


def _cross_entropy(v: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    # −Σ_k [v_k log σ(y_k) + (1 − v_k) log(1 − σ(y_k))] = Σ_k [log(1 + exp(y_k)) − v_k y_k]
    return tf.reduce_sum(tf.nn.softplus(y) - v * y, 1)
