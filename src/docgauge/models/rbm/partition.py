"""The Replicated Softmax's partition function, for every document length at once.

Summing out the words leaves Z(D) = Σ_h exp(D·f(h)). So the length D is an inverse temperature, and annealed
importance sampling (AIS; Neal 2001) from D = 0 upwards passes every length.

Those chains miss narrow peaks of f, which makes Z too small and flatters the model. So further chains start on the
peaks and anneal downwards. Each kind of chain is a way to draw the same paths h_0 ... h_T, and weighting every path
by the density of both together (Veach and Guibas 1995) counts nothing twice.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logit, logsumexp, softmax

from docgauge.models.compute.backend import on_device
from docgauge.models.rbm.machine import SoftmaxRBM
from docgauge.models.rbm.sweeps import Doubles, Sweeps, climb, f_values, make_sweeps, ranked, word_states

_MIDDLE_LENGTH = 20
"""Half of the steps lie below this length. Far below it they are even in D, and far above it even in 1/D."""
_PEAKS = 8


@dataclass(frozen=True, eq=False)
class Partition:
    """Weighted hidden states at rising lengths, such that Z(D) ≈ Σ w·exp((D − lengths[t])·f) at any stage t."""

    lengths: Doubles
    """(stages,), from 0."""
    log_w: Doubles
    """(stages, states)."""
    f: Doubles
    """(stages, states)."""
    groups: tuple[NDArray[np.int64], ...]
    """Each row of each array lists states that were drawn alike. An exact sum has none."""

    def log_z(self, lengths: ArrayLike) -> tuple[Doubles, Doubles]:
        """log Z(D) and its standard error for each length D."""
        distinct, position = np.unique(lengths, return_inverse=True)
        estimates, errors = np.zeros((2, len(distinct)))
        for index, length in enumerate(distinct):
            stage = np.searchsorted(self.lengths, length, side="right") - 1
            log_w = self.log_w[stage] + (length - self.lengths[stage]) * self.f[stage]
            estimates[index] = logsumexp(log_w)
            # What each state adds to log Z(D) − log Z(0), to first order.
            pull = softmax(log_w) - softmax(self.log_w[0])
            errors[index] = np.sqrt(sum(group.shape[1] * pull[group].var(1, ddof=1).sum() for group in self.groups))
        return estimates[position], errors[position]


def enumerate_states(rbm: SoftmaxRBM) -> Partition:
    """The exact sum over all hidden states."""
    hidden = rbm.W.shape[1]
    states = (np.arange(2**hidden)[:, None] >> np.arange(hidden) & 1).astype(np.float64)
    return Partition(np.zeros(1), np.zeros((1, len(states))), f_values(rbm, states)[None], groups=())


def anneal(rbm: SoftmaxRBM, steps: int, chains: int, seed: int, fused: bool) -> Partition:
    """One run of AIS, with `chains` chains upwards and at most as many downwards."""
    hidden = rbm.W.shape[1]
    lengths = _MIDDLE_LENGTH * np.arange(steps + 1) / np.arange(steps + 1, 0, -1)
    rng = np.random.default_rng([seed, 0, 1])

    sweeps = make_sweeps(rbm, fused)
    starts = (rng.random((chains, hidden)) < 0.5).astype(np.float64)
    ends, rising = _walk(rbm, sweeps, starts, lengths[1:], rng)

    # A sweep is undone by one that visits the units in the opposite order.
    with on_device():
        mirrored = replace(rbm, W=rbm.W[:, ::-1], a=rbm.a[::-1])
    peaks = _summits(rbm, sweeps, min(_PEAKS, chains // 2))
    each = chains // len(peaks)
    tops = np.repeat(peaks, each, 0)
    _, falling = _walk(mirrored, make_sweeps(mirrored, fused), tops[:, ::-1].copy(), lengths[:0:-1], rng)

    # log w_t = log Z(0) + Σ_{s<t} (D_{s+1} − D_s)·f(h_s), where Z(0) = 2^hidden
    f = np.hstack([rising, falling[::-1]])
    log_w = hidden * np.log(2) + np.cumsum(np.vstack([np.zeros(f.shape[1]), np.diff(lengths)[:, None] * f[:-1]]), 0)
    # A path that ends on a peak is w_T / exp(D_T·f(h_T)) times as likely downwards from there as it is upwards.
    on_peak = (np.vstack([ends, tops])[:, None] == peaks).all(2).any(1)
    downwards = np.where(on_peak, np.log(each) + log_w[-1] - lengths[-1] * f[-1], -np.inf)
    groups = (np.arange(chains)[None], chains + np.arange(len(tops)).reshape(-1, each))
    log_w -= np.logaddexp(np.log(chains), downwards)
    # Z(0) is known. Scaling the weights to match it cancels most of the noise at short lengths.
    return Partition(lengths, log_w - logsumexp(log_w[0]) + hidden * np.log(2), f, groups)


def _summits(rbm: SoftmaxRBM, sweeps: Sweeps, count: int) -> Doubles:
    """The highest states found that no single flip improves, since only there can a chain come to rest."""
    starts = word_states(rbm)
    # Flipping one unit at a time and moving all at once lead to different peaks.
    near = np.vstack([starts, ranked(rbm, climb(rbm, starts))[0][: 4 * count]])
    return ranked(rbm, sweeps(near, np.zeros((10, *near.shape)))[0])[0][:count]


def _walk(
    rbm: SoftmaxRBM, sweeps: Sweeps, h: Doubles, lengths: Doubles, rng: np.random.Generator
) -> tuple[Doubles, Doubles]:
    """One Gibbs sweep at each length. Returns the last states, and f at the start and after each sweep."""
    stages = [f_values(rbm, h)[None]]
    for part in np.array_split(lengths, math.ceil(len(lengths) / 32)):
        # A unit flips with probability σ(D·Δf), which is to say when Δf exceeds logistic noise over D.
        h, values = sweeps(h, logit(rng.random((len(part), *h.shape), np.float32)) / part[:, None, None])
        stages.append(values)
    return h, np.concatenate(stages)
