"""Contrastive divergence on a CPU, for documents as lists of word ids.

A document and its sampled reconstruction hold few of the words, so four of the five products with W are sums of a
few of its rows. The fifth, from the hidden units down, stays with TensorFlow.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.packed import Packed
from docgauge.models.backend import tf
from docgauge.models.fused import jit, sigmoid
from docgauge.models.rbm.machine import RBM, SoftmaxRBM, Uniform

Floats = NDArray[np.float32]
Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]


def contrast(
    rbm: RBM,
    visible_mean: Callable[[Floats], tf.Tensor],
    v: Packed,
    uniform: Uniform,
    steps: int = 1,
    start: Floats | None = None,
) -> tuple[list[Floats], Floats]:
    """What `rbm.contrast` returns for the same documents and random numbers. `visible_mean` is the RBM's, compiled."""
    words, hidden = rbm.W.shape
    h = hidden_mean(rbm, v)
    h_model = h if start is None else start
    for _ in range(steps):
        p = _view(visible_mean((uniform(h.shape) < h_model).astype(np.float32)))
        if isinstance(rbm, SoftmaxRBM):
            v_model = Packed(_draw_words(p, v.offsets, uniform(v.ids.shape)), v.offsets)
        else:
            rows, ids = np.divmod(np.flatnonzero(uniform(p.shape) < p), words)
            v_model = Packed.from_lengths(ids, np.bincount(rows, minlength=len(v)))
        h_model = hidden_mean(rbm, v_model)

    share = np.float32(1 / len(v))
    dW, db = np.zeros((words, hidden), np.float32), np.zeros(words, np.float32)
    _add_statistics(dW, db, v_model.ids, v_model.offsets, h_model, share)
    _add_statistics(dW, db, v.ids, v.offsets, h, -share)
    return [dW, db, (_bias_scale(rbm, v)[:, None] * (h_model - h)).sum(0) * share], h_model


def hidden_mean(rbm: RBM, v: Packed) -> Floats:
    return _hidden_mean(v.ids, v.offsets, _bias_scale(rbm, v), _view(rbm.W.value()), _view(rbm.a.value()))


def _bias_scale(rbm: RBM, v: Packed) -> Floats:
    return (v.lengths if isinstance(rbm, SoftmaxRBM) else np.ones(len(v))).astype(np.float32)


def _view(tensor: Any) -> Floats:
    """The tensor's own memory, read-only, where `.numpy()` would copy it."""
    return np.asarray(memoryview(tensor))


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
def _draw_words(p: Floats, offsets: Offsets, u: Floats) -> Ids:
    """A word for each token, by inverting the distribution function of its document's row of p."""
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
