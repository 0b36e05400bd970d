"""Sweeps over the hidden units on a CPU.

A chain keeps p = softmax(b + Wh). Flipping unit j multiplies p by exp(±W_j), so Δf = ±a_j + log(p·exp(±W_j)) is one
dot product and no exponential. While a chain stands still, as it mostly does at great lengths, even that is reused.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from docgauge.models.compute import runtime
from docgauge.models.compute.fused import in_parallel, jit
from docgauge.models.rbm.sweeps import Doubles, Sweeps


def fused_sweeps(W: Doubles, b: Doubles, a: Doubles) -> Sweeps | None:
    """The `Sweeps` of this RBM, or None if its probabilities could underflow, so that logarithms are needed."""
    # No state gives a word a log-probability below −spread.
    spread = (b + W.clip(min=0).sum(1)).max() - (b + W.clip(max=0).sum(1)).min() + np.log(len(b))
    dtype = next((kind for kind in (np.float32, np.float64) if spread < -np.log(np.finfo(kind).tiny)), None)
    if dtype is None:
        return None
    columns = np.ascontiguousarray(W.T)
    factors = np.exp([columns, -columns]).astype(dtype)

    def sweeps(h: Doubles, thresholds: Doubles) -> tuple[Doubles, Doubles]:
        h, values = h.copy(), np.empty(thresholds.shape[:2])
        parts = min(runtime.threads(), len(h))

        def work(part: int) -> None:
            for chain in range(part, len(h), parts):
                _walk(h[chain], thresholds[:, chain], values[:, chain], columns, factors, b, a)

        in_parallel(work, parts)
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
