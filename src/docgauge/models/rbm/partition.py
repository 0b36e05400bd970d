"""The Replicated Softmax's partition function, for every document length at once.

Summing out the words leaves Z(D) = Σ_h exp(D·f(h)), with f(h) = a·h + log Σ_k exp(b_k + W_k·h). So the length D is
an inverse temperature, and annealed importance sampling (AIS; Neal 2001) from D = 0 upwards passes every length.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logit

from docgauge.models.backend import compiled, on_device, tf
from docgauge.models.rbm.machine import SoftmaxRBM, double

Doubles = NDArray[np.float64]
Sweeps = Callable[[Doubles, Doubles], tuple[Doubles, Doubles]]
"""From states (chains, hidden) and thresholds (sweeps, chains, hidden): the last states, and f after each sweep."""

LAST_LENGTH = 2000
"""Where annealing ends. The chains have settled by then, and their last states serve every longer document."""


@dataclass(frozen=True, eq=False)
class Partition:
    """Weighted hidden states at rising lengths, such that Z(D) ≈ mean(w·exp((D − lengths[t])·f)) at any stage t."""

    lengths: Doubles
    """(stages,), from 0."""
    log_w: Doubles
    """(stages, states)."""
    f: Doubles
    """(stages, states)."""
    exact: bool

    def log_z(self, lengths: ArrayLike) -> tuple[Doubles, Doubles]:
        """log Z(D) and its standard error for each length D."""
        distinct, position = np.unique(lengths, return_inverse=True)
        estimates, errors = np.zeros((2, len(distinct)))
        for index, length in enumerate(distinct):
            stage = np.searchsorted(self.lengths, length, side="right") - 1
            log_w = self.log_w[stage] + (length - self.lengths[stage]) * self.f[stage]
            w = np.exp(log_w - log_w.max())
            estimates[index] = log_w.max() + np.log(w.mean())
            if not self.exact:
                errors[index] = w.std(ddof=1) / np.sqrt(len(w)) / w.mean()
        return estimates[position], errors[position]


def f(rbm: SoftmaxRBM, h: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(h * rbm.a, 1) + tf.reduce_logsumexp(rbm.visible_input(h), 1)


def enumerate_states(rbm: SoftmaxRBM) -> Partition:
    """The exact sum over all hidden states."""
    words, hidden = rbm.W.shape
    states = (np.arange(2**hidden)[:, None] >> np.arange(hidden) & 1).astype(np.float64)
    with on_device():
        precise = rbm.doubled()
        parts = np.array_split(states, min(len(states), 1 + len(states) * words // 2**18))
        values = np.concatenate([f(precise, tf.constant(part)) for part in parts])
    return Partition(np.zeros(1), np.full((1, len(states)), hidden * np.log(2)), values[None], exact=True)


def anneal(rbm: SoftmaxRBM, steps: int, chains: int, seed: int, fused: bool) -> Partition:
    """One run of AIS. Each step raises the length, and then resamples each hidden unit in turn."""
    hidden = rbm.W.shape[1]
    # Even steps up to a length of about one, and geometric ones from there.
    lengths = np.geomspace(1, 1 + LAST_LENGTH, steps + 1) - 1
    rng = np.random.default_rng([seed, 0, 1])
    h = (rng.random((chains, hidden)) < 0.5).astype(np.float64)
    with on_device():
        precise = rbm.doubled()
        stages = [f(precise, tf.constant(h)).numpy()[None]]
    sweeps = (fused and _fused_sweeps(precise)) or _tensorflow_sweeps(precise)
    for part in np.array_split(lengths[1:], math.ceil(steps / 32)):
        # A unit flips with probability σ(D·Δf), which is to say when Δf exceeds logistic noise over D.
        thresholds = logit(rng.random((len(part), chains, hidden), np.float32)) / part[:, None, None]
        h, values = sweeps(h, thresholds)
        stages.append(values)
    values = np.concatenate(stages)
    # log w_t = log Z(0) + Σ_{s<t} (D_{s+1} − D_s)·f(h_s), where Z(0) = 2^hidden
    gains = np.cumsum(np.diff(lengths)[:, None] * values[:-1], 0)
    return Partition(lengths, hidden * np.log(2) + np.vstack([np.zeros(chains), gains]), values, exact=False)


def _fused_sweeps(rbm: SoftmaxRBM) -> Sweeps | None:
    from docgauge.models.rbm.gibbs_ops import prepare_sweeps

    return prepare_sweeps(*(weight.numpy() for weight in rbm.weights))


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
