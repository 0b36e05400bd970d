"""The hidden units of a Replicated Softmax with the words summed out: p(h | D) ∝ exp(D·f(h)) at length D."""

import math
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
_LARGEST_GROUP, _TABLE_CELLS = 7, 1 << 24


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
    """All the sweeps of a call run in one graph, and each step of it settles a group of units.

    One product gives f for every state of the group. Each pattern of flips then says which state each unit met,
    and so whether it would have flipped. Exactly one pattern agrees with itself: that of visiting them in turn.
    """
    W, a = rbm.W.numpy(), rbm.a.numpy()
    words, hidden = W.shape
    size = _group_size(W)
    groups = math.ceil(hidden / size)
    spare = groups * size - hidden
    patterns, places = np.arange(2**size), 2 ** np.arange(size)
    bits = (patterns[:, None] & places > 0).astype(np.float64)
    earlier = patterns[:, None] & (places - 1)
    with on_device():
        columns = tf.constant(np.pad(W.T, [(0, spare), (0, 0)]).reshape(groups, size, words))
        biases = tf.constant(np.pad(a, (0, spare)).reshape(groups, size) @ bits.T)
        factors = tf.exp(tf.constant(bits) @ columns) if size > 1 else None

    def log_sums(rest: tf.Tensor, group: tf.Tensor) -> tf.Tensor:
        """(chains, states of the group): log Σ_k exp(y_k), where the other units give y the part `rest`."""
        if factors is None:
            return tf.stack([tf.reduce_logsumexp(y, 1) for y in (rest, rest + columns[group])], 1)
        top = tf.reduce_max(rest, 1, keepdims=True)
        return top + tf.math.log(tf.matmul(tf.exp(rest - top), factors[group], transpose_b=True))

    def sweep(last: tuple[tf.Tensor, tf.Tensor], thresholds: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        def visit(group: tf.Tensor, h: tf.Tensor, y: tf.Tensor) -> tuple[tf.Tensor, ...]:
            own = h[:, group]
            rest = y - own @ columns[group]
            states = tf.bitwise.bitwise_xor(tf.cast(own @ double(places[:, None]), tf.int64), patterns)
            heights = tf.gather(biases[group] + log_sums(rest, group), states, batch_dims=1)
            gains = tf.gather(heights, earlier | places, axis=1) - tf.gather(heights, earlier, axis=1)
            agrees = tf.reduce_all(tf.equal(gains > thresholds[:, group, None], bits > 0), 2)
            new = tf.abs(own - double(agrees) @ bits)
            h += tf.one_hot(group, groups, dtype=tf.float64)[:, None] * (new - own)[:, None]
            return group + 1, h, rest + new @ columns[group]

        start = (0, grouped(last[0]), rbm.visible_input(last[0]))
        h = tf.while_loop(lambda group, *_: group < groups, visit, start, parallel_iterations=1)[1]
        h = tf.reshape(h, [-1, groups * size])[:, :hidden]
        return h, f(rbm, h)

    def grouped(values: tf.Tensor) -> tf.Tensor:
        """(chains, groups, size). The spare units have no weights, so their states change nothing."""
        return tf.reshape(tf.pad(values, [[0, 0], [0, spare]]), [-1, groups, size])

    def walk(h: tf.Tensor, thresholds: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        states, values = tf.scan(lambda last, row: sweep(last, grouped(row)), thresholds, (h, h[:, 0]))
        return states[-1], values

    step = compiled(walk, [tf.TensorSpec([None, hidden], tf.float64), tf.TensorSpec([None, None, hidden], tf.float64)])

    def sweeps(h: Doubles, thresholds: Doubles) -> tuple[Doubles, Doubles]:
        last, values = step(h, thresholds)
        return last.numpy(), values.numpy()

    return sweeps


def _group_size(W: Doubles) -> int:
    """The most units whose table of exp(W·state) fits in memory, and stays well within float64."""
    sizes = range(2, min(_LARGEST_GROUP, W.shape[1]) + 1)
    widest = np.abs(W).max()
    return max((size for size in sizes if W.size * 2**size / size < _TABLE_CELLS and size * widest < 300), default=1)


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
