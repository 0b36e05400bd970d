"""The pieces of training on a CPU, for documents as lists of word ids. Arrays are float32."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from docgauge.models.compute import fused, runtime
from docgauge.models.compute.backend import Adam, on_device, tf
from docgauge.models.compute.fused import jit
from docgauge.models.rbm.learner import Momentum

Floats = NDArray[np.float32]
Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]

_ADAM = tuple(map(np.float32, (Adam.BETA1, Adam.BETA2, Adam.EPSILON)))
_thread_pools = functools.cache(ThreadpoolController)


@contextmanager
def borrowed(variables: Sequence[tf.Variable]) -> Iterator[list[Floats]]:
    """Copies of the variables to work on in place, which become their values when the scope ends."""
    arrays = [np.array(variable.numpy()) for variable in variables]
    try:
        # Overflow is no warning: it shows as a loss that is not finite.
        with _thread_pools().limit(limits=runtime.threads(), user_api="blas"), np.errstate(all="ignore"):
            yield arrays
    finally:
        with on_device():
            for variable, array in zip(variables, arrays, strict=True):
                variable.assign(array)


def descend(
    optimiser: Adam | Momentum,
    arrays: list[Floats],
    gradients: list[Floats],
    rates: Sequence[float],
    weight_decay: float = 0.0,
) -> None:
    """`optimiser.apply` on copies of its weights and then its state. The first weight decays; gradients end at zero."""
    count = len(gradients)
    flat = [array.reshape(-1) for array in arrays]
    if isinstance(optimiser, Adam):
        flat[count] += 1
        t = int(flat[count][0])
        rates = [rate * (1 - Adam.BETA2**t) ** 0.5 / (1 - Adam.BETA1**t) for rate in rates]
    for i, (gradient, rate) in enumerate(zip(gradients, rates, strict=True)):
        step = (flat[i], gradient.reshape(-1), np.float32(rate), np.float32(0 if i else weight_decay))
        if isinstance(optimiser, Adam):
            _adam(*step, flat[count + 1 + i], flat[2 * count + 1 + i], *_ADAM)
        else:
            _momentum(*step, flat[count + i], np.float32(optimiser.momentum))


@jit
def product(ids: Ids, offsets: Offsets, W: Floats) -> Floats:
    """v·W."""
    x = np.zeros((len(offsets) - 1, W.shape[1]), np.float32)
    for row in range(len(x)):
        target = x[row]
        for token in range(offsets[row], offsets[row + 1]):
            source = W[ids[token]]
            for j in range(len(source)):
                target[j] += source[j]
    return x


@jit
def sigmoid(x: Floats) -> Floats:
    """σ of a matrix, in place."""
    for row in range(x.shape[0]):
        for j in range(x.shape[1]):
            x[row, j] = fused.sigmoid(x[row, j])
    return x


@jit
def draw_words(p: Floats, offsets: Offsets, u: Floats) -> Ids:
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
def add_outer(dW: Floats, ids: Ids, offsets: Offsets, h: Floats) -> None:
    """dW += vᵀh."""
    for row in range(len(h)):
        source = h[row]
        for token in range(offsets[row], offsets[row + 1]):
            target = dW[ids[token]]
            for j in range(len(source)):
                target[j] += source[j]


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
