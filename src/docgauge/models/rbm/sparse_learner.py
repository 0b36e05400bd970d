"""Contrastive divergence on a CPU, for documents as lists of word ids.

A document and its sampled reconstruction hold few of the words, so four of the five products with W are sums of a
few of its rows. Only the one from the hidden units down is dense.
"""

import functools
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from docgauge.datasets.packed import Packed
from docgauge.models import runtime
from docgauge.models.backend import Adam, on_device
from docgauge.models.fused import jit, sigmoid
from docgauge.models.rbm.learner import Learner
from docgauge.models.rbm.machine import SoftmaxRBM, Uniform

Floats = NDArray[np.float32]
Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]

_thread_pools = functools.cache(ThreadpoolController)


class SparseLearner(Learner):
    """Makes the updates of a `Learner` on copies of its variables, which go back to TensorFlow after a session."""

    @contextmanager
    def session(self) -> Iterator[None]:
        variables = [*self.rbm.weights, *self.state]
        arrays = [np.array(variable) for variable in variables]
        self._weights, self._state = arrays[:3], arrays[3:]
        self._dW = np.zeros_like(arrays[0])
        try:
            with _thread_pools().limit(limits=runtime.threads(), user_api="blas"), np.errstate(all="ignore"):
                yield
        finally:
            with on_device():
                for variable, array in zip(variables, arrays, strict=True):
                    variable.assign(array)

    def hidden_mean(self, v: Packed) -> Floats:
        W, _, a = self._weights
        return _hidden_mean(v.ids, v.offsets, self._bias_scale(v), W, a)

    def learn(self, v: Packed, rate: float, rng: np.random.Generator) -> None:
        chains = self._state[-1][: len(v)] if self.rule.chains else None
        gradients, ends = self.contrast(v, lambda shape: rng.random(shape, np.float32), chains)
        self._descend(gradients, rate)
        if chains is not None:
            chains[:] = ends

    def contrast(self, v: Packed, uniform: Uniform, start: Floats | None) -> tuple[list[Floats], Floats]:
        """What `RBM.contrast` returns for the same documents and random numbers."""
        W, b, _ = self._weights
        h = self.hidden_mean(v)
        h_model = h if start is None else start
        for _ in range(self.rule.steps):
            y = (uniform(h.shape) < h_model).astype(np.float32) @ W.T
            y += b
            if isinstance(self.rbm, SoftmaxRBM):
                y -= y.max(1, keepdims=True)
                v_model = Packed(_draw_words(np.exp(y, out=y), v.offsets, uniform(v.ids.shape)), v.offsets)
            else:
                rows, ids = np.divmod(np.flatnonzero(_draw_bits(y, uniform(y.shape))), len(b))
                v_model = Packed.from_lengths(ids, np.bincount(rows, minlength=len(v)))
            h_model = self.hidden_mean(v_model)
        share, db = np.float32(1 / len(v)), np.zeros_like(b)
        _add_statistics(self._dW, db, v_model.ids, v_model.offsets, h_model, share)
        _add_statistics(self._dW, db, v.ids, v.offsets, h, -share)
        return [self._dW, db, share * self._bias_scale(v) @ (h_model - h)], h_model

    def _bias_scale(self, v: Packed) -> Floats:
        return (v.lengths if isinstance(self.rbm, SoftmaxRBM) else np.ones(len(v))).astype(np.float32)

    def _descend(self, gradients: list[Floats], rate: float) -> None:
        """The optimiser's step. It leaves the gradients at zero, ready for the next sum."""
        slots = [array.reshape(-1) for array in self._state]
        if isinstance(self.optimiser, Adam):
            slots[0] += 1
            rate *= np.sqrt(1 - Adam.BETA2 ** int(slots[0][0])) / (1 - Adam.BETA1 ** int(slots[0][0]))
        own = np.array([[rate, self.rule.weight_decay], [rate, 0], [rate * self.rule.hidden_bias_rate, 0]], np.float32)
        for index, (weight, gradient) in enumerate(zip(self._weights, gradients, strict=True)):
            arguments = (weight.reshape(-1), gradient.reshape(-1), *own[index])
            if isinstance(self.optimiser, Adam):
                constants = np.array([Adam.BETA1, Adam.BETA2, Adam.EPSILON], np.float32)
                _adam(*arguments, slots[1 + index], slots[4 + index], *constants)
            else:
                _momentum(*arguments, slots[index], np.float32(self.optimiser.momentum))


@jit
def _hidden_mean(ids: Ids, offsets: Offsets, scale: Floats, W: Floats, a: Floats) -> Floats:
    h = np.empty((len(scale), len(a)), np.float32)
    for row in range(len(scale)):
        x = h[row]
        for j in range(len(a)):
            x[j] = scale[row] * a[j]
        for token in range(offsets[row], offsets[row + 1]):
            w = W[ids[token]]
            for j in range(len(a)):
                x[j] += w[j]
        for j in range(len(a)):
            x[j] = sigmoid(x[j])
    return h


@jit
def _draw_bits(y: Floats, u: Floats) -> NDArray[np.bool_]:
    bits = np.empty(y.shape, np.bool_)
    for row in range(y.shape[0]):
        for word in range(y.shape[1]):
            bits[row, word] = u[row, word] < sigmoid(y[row, word])
    return bits


@jit
def _draw_words(p: Floats, offsets: Offsets, u: Floats) -> Ids:
    """A word for each token, in proportion to its document's row of p."""
    ids = np.empty(len(u), np.int32)
    cumulative = np.empty(p.shape[1])
    for row in range(len(p)):
        total = 0.0
        for word in range(len(cumulative)):
            total += p[row, word]
            cumulative[word] = total
        for token in range(offsets[row], offsets[row + 1]):
            # A bisection without branches to mispredict, which stays in range even if p is NaN.
            target, word, size = u[token] * total, 0, len(cumulative)
            while size > 1:
                half = size >> 1
                word += half * (cumulative[word + half - 1] <= target)
                size -= half
            ids[token] = word
    return ids


@jit
def _add_statistics(dW: Floats, db: Floats, ids: Ids, offsets: Offsets, h: Floats, weight: np.float32) -> None:
    """dW += weight·vᵀh and db += weight·Σv."""
    for row in range(len(h)):
        source = h[row]
        for token in range(offsets[row], offsets[row + 1]):
            db[ids[token]] += weight
            target = dW[ids[token]]
            for j in range(len(source)):
                target[j] += weight * source[j]


@jit
def _momentum(w: Floats, g: Floats, rate: float, decay: float, velocity: Floats, momentum: float) -> None:
    for i in range(len(w)):
        velocity[i] = momentum * velocity[i] + g[i] + decay * w[i]
        w[i] -= rate * velocity[i]
        g[i] = 0


@jit
def _adam(
    w: Floats, g: Floats, rate: float, decay: float, m: Floats, s: Floats, beta1: float, beta2: float, epsilon: float
) -> None:
    for i in range(len(w)):
        gradient = g[i] + decay * w[i]
        m[i] = gradient + beta1 * (m[i] - gradient)
        s[i] = gradient * gradient + beta2 * (s[i] - gradient * gradient)
        w[i] -= rate * m[i] / (np.sqrt(s[i]) + epsilon)
        g[i] = 0
