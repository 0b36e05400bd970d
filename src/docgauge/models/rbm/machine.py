"""The restricted Boltzmann machine (RBM), and its gradient by contrastive divergence (Hinton 2002)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from docgauge.models.compute.backend import tf

Uniform = Callable[[Any], Any]
"""Takes a shape and returns fresh float32 numbers from [0, 1). It is the only source of randomness."""

_BLOCK_CELLS = 1 << 21


@dataclass(frozen=True, eq=False)
class RBM:
    """Binary visible units v and binary hidden units h, with p(v, h) ∝ exp(−E) and E = −b·v − a·h − vᵀWh.

    Every method takes a row for each document.
    """

    W: tf.Tensor
    """(visible, hidden)."""
    b: tf.Tensor
    """(visible,)."""
    a: tf.Tensor
    """(hidden,)."""

    @property
    def weights(self) -> list[tf.Variable]:
        return [self.W, self.b, self.a]

    def doubled(self) -> Self:
        """A copy in float64, whose rounding is too fine to show which documents shared a batch."""
        return replace(self, W=double(self.W), b=double(self.b), a=double(self.a))

    def hidden_input(self, v: Any) -> tf.Tensor:
        # x_j = s·a_j + Σ_k v_k W_kj
        return self._bias_scale(v) * self.a + product(v, self.W)

    def hidden_mean(self, v: Any) -> tf.Tensor:
        # p(h_j = 1 | v) = σ(x_j)
        return tf.sigmoid(self.hidden_input(v))

    def visible_input(self, h: tf.Tensor) -> tf.Tensor:
        # y_k = b_k + Σ_j W_kj h_j
        return tf.nn.bias_add(tf.matmul(h, self.W, transpose_b=True), self.b)

    def visible_mean(self, h: tf.Tensor) -> tf.Tensor:
        # p(v_k = 1 | h) = σ(y_k)
        return tf.sigmoid(self.visible_input(h))

    def free_energy(self, v: Any) -> tf.Tensor:
        # F(v) = −log Σ_h exp(−E) = −b·v − Σ_j log(1 + exp(x_j))
        return -product(v, self.b[:, None])[:, 0] - tf.reduce_sum(tf.nn.softplus(self.hidden_input(v)), 1)

    def contrast(
        self, v: tf.Tensor, uniform: Uniform, steps: int = 1, start: tf.Tensor | None = None, tokens: Any = None
    ) -> tuple[list[tf.Tensor], tf.Tensor]:
        """The CD gradient of the mean −log p(v) for each of `weights`, and p(h | v') where the chains ended.

        The chains make `steps` Gibbs steps from the data, or from the hidden probabilities `start`.
        `tokens` is the sum of v, if the host knows it. It sets a shape, for which the host would wait on the device.
        """
        h = self.hidden_mean(v)
        h_model = h if start is None else start
        for _ in range(steps):
            v_model = self._reconstruct(self.visible_mean(_bernoulli(h_model, uniform)), v, uniform, tokens)
            h_model = self.hidden_mean(v_model)
        # ∂(−log p)/∂W = ⟨v hᵀ⟩_model − ⟨v hᵀ⟩_data
        share = 1 / tf.cast(tf.shape(v)[0], v.dtype)
        dW = tf.matmul(tf.concat([v_model, v], 0), tf.concat([h_model, -h], 0) * share, transpose_a=True)
        db = tf.reduce_sum(v_model - v, 0) * share
        da = tf.reduce_sum(self._bias_scale(v) * (h_model - h), 0) * share
        return [dW, db, da], h_model

    def _bias_scale(self, v: Any) -> Any:
        return 1.0

    def _reconstruct(self, p: tf.Tensor, v: tf.Tensor, uniform: Uniform, tokens: Any = None) -> tf.Tensor:
        return _bernoulli(p, uniform)


class UpperRBM(RBM):
    """An RBM stacked on another. Its data are probabilities, so its reconstructions are too."""

    def _reconstruct(self, p: tf.Tensor, v: tf.Tensor, uniform: Uniform, tokens: Any = None) -> tf.Tensor:
        return p


class SoftmaxRBM(RBM):
    """v counts the D words of a document, each one softmax unit, and E = −b·v − D·a·h − vᵀWh."""

    def visible_mean(self, h: tf.Tensor) -> tf.Tensor:
        # p(word = k | h) = exp(y_k) / Σ_l exp(y_l)
        return tf.nn.softmax(self.visible_input(h))

    def _bias_scale(self, v: Any) -> tf.Tensor:
        # s = D
        return product(v, tf.ones_like(self.b)[:, None])

    def _reconstruct(self, p: tf.Tensor, v: tf.Tensor, uniform: Uniform, tokens: Any = None) -> tf.Tensor:
        """The counts of D words drawn from each row of p, in memory that is linear in the number of tokens."""
        # Row i's distribution function is laid over [i, i + 1], so one search serves documents of all lengths.
        cumulative = tf.cumsum(double(p), 1)
        rows = tf.range(tf.shape(p, tf.int64)[0])
        edges = tf.reshape(double(rows)[:, None] + cumulative / cumulative[:, -1:], [-1])
        ends = tf.cumsum(tf.cast(tf.reduce_sum(double(v), 1), tf.int64))
        owners = tf.searchsorted(
            ends, tf.cast(tf.range(ends[-1] if tokens is None else tokens), tf.int64), side="right"
        )
        cells = tf.searchsorted(edges, double(owners) + double(uniform(tf.shape(owners))), side="right")
        # Only weights that have diverged can send the search past the end.
        cells = tf.minimum(cells, tf.size(p) - 1)
        return tf.reshape(tf.math.unsorted_segment_sum(tf.ones_like(cells, p.dtype), cells, tf.size(p)), tf.shape(p))


def _bernoulli(p: tf.Tensor, uniform: Uniform) -> tf.Tensor:
    return tf.cast(tf.less(uniform(tf.shape(p)), p), p.dtype)


def double(x: Any) -> tf.Tensor:
    return tf.cast(x, tf.float64)


def product(v: Any, W: tf.Tensor) -> tf.Tensor:
    """v·W. Outside a traced step, v may be one of SciPy's sparse matrices."""
    return tf.constant(v @ np.asarray(W), W.dtype) if sparse.issparse(v) else tf.matmul(v, W)


def stateless(key: tf.Tensor) -> Uniform:
    """Random numbers that are made on the device and depend on `key` (two integers) alone."""
    draws = 0

    def uniform(shape: Sequence[int]) -> tf.Tensor:
        nonlocal draws
        draws += 1
        return tf.random.stateless_uniform(shape, key + tf.constant([0, draws], key.dtype), alg="philox")

    return uniform


def blocks(matrix: sparse.csr_matrix, dense: bool) -> Iterator[Any]:
    """The rows in float64, a minibatch at a time. A matrix without rows gives one empty block."""
    size = int(np.clip(_BLOCK_CELLS // matrix.shape[1], 64, 1024))
    for start in range(0, max(matrix.shape[0], 1), size):
        block = matrix[start : start + size].astype(np.float64)
        yield tf.constant(block.toarray()) if dense else block
