"""The hidden units of a Replicated Softmax with the words summed out: p(h | D) ∝ exp(D·f(h)) at length D."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from docgauge.models.compute.backend import compiled, on_device, tf
from docgauge.models.compute.fused import jit, parallel_map
from docgauge.models.rbm.machine import SoftmaxRBM, double

Doubles = NDArray[np.float64]
Sweeps = Callable[[Doubles, Doubles], tuple[Doubles, Doubles]]
"""From states (chains, hidden) and thresholds (sweeps, chains, hidden): the last states, and f after each sweep.

A sweep visits the units in order, and flips each one for which that raises f by more than its threshold.
"""

_STARTS = 256
_CLIMB = 6


def f(rbm: SoftmaxRBM, h: tf.Tensor) -> tf.Tensor:
    # f(h) = a·h + log Σ_k exp(b_k + W_k·h)
    return tf.reduce_sum(h * rbm.a, 1) + tf.reduce_logsumexp(rbm.visible_input(h), 1)


def f_values(rbm: SoftmaxRBM, states: Doubles) -> Doubles:
    """f of any number of states, a block at a time."""
    parts = min(len(states), 1 + len(states) * rbm.W.shape[0] // 2**18)
    with on_device():
        precise = rbm.doubled()
        return np.concatenate([f(precise, tf.constant(part)) for part in np.array_split(states, parts)])


def word_states(rbm: SoftmaxRBM) -> Doubles:
    """Where to look for peaks of f: the states that the strongest words switch on alone.

    The highest peaks tend to be narrow ones, which stand for a few words repeated without end, and which no chain
    meets by chance.
    """
    W, b, a = (weight.numpy() for weight in rbm.weights)
    # Word k alone gives its state a height of at least b_k + Σ_j max(0, a_j + W_kj).
    words = np.argsort(-(b + (a + W).clip(min=0).sum(1)), kind="stable")[:_STARTS]
    return (a + W[words] > 0).astype(np.float64)


def climb(rbm: SoftmaxRBM, states: Doubles) -> Doubles:
    """f is convex, so it cannot fall when h moves to the corner that its gradient points at."""
    with on_device():
        h = tf.constant(states, tf.float32)
        for _ in range(_CLIMB):
            h = tf.cast(rbm.a + tf.matmul(rbm.visible_mean(h), rbm.W) > 0, tf.float32)
    return h.numpy().astype(np.float64)


def ranked(rbm: SoftmaxRBM, states: Doubles) -> tuple[Doubles, Doubles]:
    """The distinct states and their values of f, the highest first."""
    distinct = np.unique(states, axis=0)
    heights = f_values(rbm, distinct)
    order = np.argsort(-heights, kind="stable")
    return distinct[order], heights[order]


def make_sweeps(rbm: SoftmaxRBM, fused: bool) -> Sweeps:
    """For the weights as they are now."""
    with on_device():
        precise = rbm.doubled()
    if fused and (sweeps := _fused_sweeps(*(weight.numpy() for weight in precise.weights))):
        return sweeps
    return _tensorflow_sweeps(precise)


def _tensorflow_sweeps(rbm: SoftmaxRBM) -> Sweeps:
    hidden = rbm.W.shape[1]

    def sweep(h: tf.Tensor, thresholds: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        columns = tf.transpose(rbm.W)

        def visit(j: tf.Tensor, h: tf.Tensor, y: tf.Tensor, log_sum: tf.Tensor) -> tuple[tf.Tensor, ...]:
            sign = 1 - 2 * h[:, j, None]
            y_flipped = y + sign * columns[j]
            log_sum_flipped = tf.reduce_logsumexp(y_flipped, 1, keepdims=True)
            flip = sign * rbm.a[j] + log_sum_flipped - log_sum > thresholds[:, j, None]
            h += sign * double(flip) * tf.one_hot(j, hidden, dtype=tf.float64)
            return j + 1, h, tf.where(flip, y_flipped, y), tf.where(flip, log_sum_flipped, log_sum)

        y = rbm.visible_input(h)
        start = (0, h, y, tf.reduce_logsumexp(y, 1, keepdims=True))
        h = tf.while_loop(lambda j, *_: j < hidden, visit, start, parallel_iterations=1)[1]
        return h, f(rbm, h)

    step = compiled(sweep, [tf.TensorSpec([None, hidden], tf.float64)] * 2)

    def sweeps(h: Doubles, thresholds: Doubles) -> tuple[Doubles, Doubles]:
        values = np.empty(thresholds.shape[:2])
        for index, row in enumerate(thresholds):
            h, values[index] = step(h, row)
        return np.asarray(h), values

    return sweeps


def _fused_sweeps(W: Doubles, b: Doubles, a: Doubles) -> Sweeps | None:
    """The `Sweeps` of this RBM, or None if its probabilities could underflow, so that logarithms are needed.

    A chain keeps p = softmax(b + Wh). Flipping unit j multiplies p by exp(±W_j), so Δf = ±a_j + log(p·exp(±W_j)) is one
    dot product and no exponential. While a chain stands still, as it mostly does at great lengths, even that is reused.
    """
    # No state gives a word a log-probability below −spread.
    spread = (b + W.clip(min=0).sum(1)).max() - (b + W.clip(max=0).sum(1)).min() + np.log(len(b))
    dtype = next((kind for kind in (np.float32, np.float64) if spread < -np.log(np.finfo(kind).tiny)), None)
    if dtype is None:
        return None
    columns = np.ascontiguousarray(W.T)
    factors = np.exp([columns, -columns]).astype(dtype)

    def sweeps(h: Doubles, thresholds: Doubles) -> tuple[Doubles, Doubles]:
        h, values = h.copy(), np.empty(thresholds.shape[:2])
        parallel_map(lambda i: _walk(h[i], thresholds[:, i], values[:, i], columns, factors, b, a), range(len(h)))
        return h, values

    return sweeps


@jit
def _walk(
    h: Doubles, thresholds: Doubles, values: Doubles, columns: Doubles, factors: NDArray[Any], b: Doubles, a: Doubles
) -> None:
    """Sweep one chain once for each row of `thresholds`, and put f after each sweep in `values`."""
    words, hidden = len(b), len(a)
    # p and f are worked out afresh at each call, so rounding cannot build up.
    y, f = b.copy(), 0.0
    for j in range(hidden):
        if h[j]:
            f += a[j]
            for k in range(words):
                y[k] += columns[j, k]
    top, total = y.max(), 0.0
    for k in range(words):
        y[k] = np.exp(y[k] - top)
        total += y[k]
    f += top + np.log(total)
    p = np.empty(words, factors.dtype)
    for k in range(words):
        p[k] = y[k] / total

    gains, known_at, flips = np.empty(hidden), np.full(hidden, -1), 0
    for sweep in range(len(thresholds)):
        for j in range(hidden):
            factor, bias = factors[int(h[j]), j], (1 - 2 * h[j]) * a[j]
            if known_at[j] != flips:
                ratio = p.dtype.type(0)
                for k in range(words):
                    ratio += p[k] * factor[k]
                gains[j], known_at[j] = bias + np.log(np.float64(ratio)), flips
            if gains[j] > thresholds[sweep, j]:
                norm = p.dtype.type(np.exp(bias - gains[j]))
                for k in range(words):
                    p[k] *= factor[k] * norm
                h[j], f, flips = 1 - h[j], f + gains[j], flips + 1
        values[sweep] = f
