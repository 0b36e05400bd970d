"""LDA's p(words | α, β) by sequential Monte Carlo over the words' topics (Wallach et al. 2009)."""

# ruff: noqa: NPY002  Compiled code can seed a generator only through the legacy calls.

import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import logsumexp

from docgauge.datasets.packed import Packed
from docgauge.models.compute.fused import jit, parallel_map

RUNS = 4
"""Independent filters for each document, whose spread gives the standard error."""
_BLOCK = 64


def estimate(
    counts: sparse.csr_matrix, beta: np.ndarray, alpha: np.ndarray, particles: int, seed: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each document's log-likelihood and its standard error. The draws follow from its counts and `seed` alone."""
    bags = Packed.from_counts(counts)
    seeds = bags.digests(seed).astype(np.uint32)
    # Each word's largest probability is taken out, so that single precision is enough however rare the word.
    peaks = beta.max(axis=0)
    by_word = np.ascontiguousarray(np.maximum(beta / peaks, 1e-20).T, np.float32)
    prior, runs = alpha.astype(np.float32), np.zeros((len(bags), RUNS))

    def run_block(start: int) -> None:
        rows = slice(start, start + _BLOCK)
        _filter_each(bags.ids, bags.offsets[start:], seeds[rows], by_word, prior, particles, runs[rows])

    parallel_map(run_block, range(0, len(bags), _BLOCK))
    # A run is unbiased for the probability, so runs are averaged as probabilities. The error is the jackknife's.
    estimates = logsumexp(runs, axis=1) - math.log(RUNS) + counts @ np.log(peaks)
    without_one = [logsumexp(np.delete(runs, run, axis=1), axis=1) for run in range(RUNS)]
    return estimates, np.sqrt((RUNS - 1) * np.var(without_one, axis=0))


@jit
def _filter_each(
    ids: np.ndarray,
    offsets: np.ndarray,
    seeds: np.ndarray,
    beta: np.ndarray,
    alpha: np.ndarray,
    particles: int,
    runs: np.ndarray,
) -> None:
    for row in range(len(runs)):
        np.random.seed(seeds[row])  # Numba's own generator, of which each thread has one.
        words = ids[offsets[row] : offsets[row + 1]].copy()
        for run in range(RUNS):
            np.random.shuffle(words)
            runs[row, run] = _filter(words, beta, alpha, particles)


@jit
def _filter(words: np.ndarray, beta: np.ndarray, alpha: np.ndarray, particles: int) -> float:
    """Σ_n log p(w_n | earlier words). A particle is α plus the topic counts c of one assignment of those words."""
    topics = len(alpha)
    held = np.zeros((particles, topics), np.float32) + alpha
    weights, masses = np.full(particles, 1 / particles), np.empty(particles, np.float32)
    total, prior = 0.0, alpha.sum()
    for n, word in enumerate(words):
        # p(w | c) = Σ_k (α_k + c_k) β_kw / (Σα + n)
        for p in range(particles):
            mass = np.float32(0)
            for k in range(topics):
                mass += held[p, k] * beta[word, k]
            masses[p] = mass
            weights[p] *= mass
        predicted = weights.sum()
        total += math.log(predicted / (prior + n))
        weights /= predicted

        # Systematic resampling, once the effective number of particles is below half.
        if 1 / (weights * weights).sum() < particles / 2:
            points = (np.arange(particles) + np.random.random()) / particles
            parents = np.searchsorted(np.cumsum(weights[:-1]), points)
            held, masses = held[parents], masses[parents]
            weights[:] = 1 / particles

        # p(topic k | w, c) ∝ (α_k + c_k) β_kw
        for p in range(particles):
            left, k = np.float32(np.random.random()) * masses[p], 0
            while k < topics - 1:
                left -= held[p, k] * beta[word, k]
                if left < 0:
                    break
                k += 1
            held[p, k] += 1
    return total
