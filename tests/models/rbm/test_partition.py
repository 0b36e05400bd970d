"""The partition function: enumeration against its definition, and AIS against enumeration."""

import itertools

import numpy as np
import pytest
from scipy.special import logsumexp

from docgauge.models.compute.backend import variable
from docgauge.models.rbm.machine import SoftmaxRBM
from docgauge.models.rbm.partition import anneal, enumerate_states
from docgauge.models.rbm.sweeps import _group_size, make_sweeps

LENGTHS = np.array([1, 2, 10, 100, 500, 200_000])


def make(words, hidden, spread=0.5):
    rng = np.random.default_rng(0)
    W = rng.normal(0, spread, (words, hidden))
    # This bias leaves each unit undecided, so that there are modes to find.
    return SoftmaxRBM(variable(W), variable(rng.normal(size=words)), variable(-W.mean(0) - spread**2 / 2))


def test_enumeration_sums_over_every_sequence_and_state():
    rbm = make(3, 4)
    W, b, a = (weight.numpy() for weight in rbm.weights)
    states = np.array(list(itertools.product([0, 1], repeat=4)))
    expected = [
        logsumexp(
            [
                sum(b[word] + W[word] @ h + a @ h for word in words)
                for words in itertools.product(range(3), repeat=length)
                for h in states
            ]
        )
        for length in (3, 0, 1, 3)
    ]
    log_z, error = enumerate_states(rbm).log_z([3, 0, 1, 3])
    np.testing.assert_allclose(log_z, expected, atol=1e-5)
    assert not error.any()


def test_ais_agrees_with_enumeration_at_every_length():
    rbm = make(40, 12)
    exact, _ = enumerate_states(rbm).log_z(LENGTHS)
    estimate, error = anneal(rbm, steps=500, chains=64, seed=0, fused=True).log_z(LENGTHS)
    assert np.all(np.abs(estimate - exact) / LENGTHS < 0.01)
    assert np.all(np.abs(estimate - exact)[:-1] < 4 * error[:-1])


def test_ais_counts_a_narrow_peak_that_upward_chains_miss():
    rbm = make(40, 14, spread=0.3)
    # One word outweighs the rest only when nearly every unit is on, and the hidden bias pulls them all off.
    W, b = rbm.W.numpy(), rbm.b.numpy()
    W[0], b[0] = 8, 5.5 + 14 * 1.5 - 14 * 8
    rbm = SoftmaxRBM(variable(W), variable(b), variable(np.full(14, -1.5)))
    exact, _ = enumerate_states(rbm).log_z(LENGTHS)
    run = anneal(rbm, steps=200, chains=32, seed=0, fused=True)
    assert run.f[-1, :32].max() < run.f[-1].max() - 0.5
    assert np.all((np.abs(run.log_z(LENGTHS)[0] - exact) / LENGTHS)[LENGTHS >= 10] < 0.01)


def test_the_standard_error_is_the_spread_over_seeds():
    rbm = make(40, 12)
    runs = np.array([anneal(rbm, steps=100, chains=64, seed=seed, fused=True).log_z([20]) for seed in range(40)])
    assert runs[:, 0].std() == pytest.approx(runs[:, 1].mean(), rel=0.3)


# The wider weights need float64, and the widest would underflow even that.
@pytest.mark.parametrize("spread", [0.5, 15, 300])
def test_both_kernels_walk_the_same_chains(spread):
    rbm = make(20, 6, spread)
    rbm.a.assign(-rbm.W.numpy().max(0) / 2)
    fused, plain = (anneal(rbm, steps=70, chains=5, seed=3, fused=fused) for fused in (True, False))
    assert len(np.unique(plain.f.round(3))) > 5
    np.testing.assert_allclose(fused.f, plain.f, atol=1e-4)


def test_tensorflow_settles_groups_of_units_as_if_in_turn():
    rbm, rng = make(30, 17), np.random.default_rng(0)
    h, thresholds = rng.integers(2, size=(6, 17)).astype(float), rng.logistic(size=(9, 6, 17)) / 5
    (ends, values), (expected_ends, expected) = (make_sweeps(rbm, fused)(h, thresholds) for fused in (False, True))
    np.testing.assert_array_equal(ends, expected_ends)
    np.testing.assert_allclose(values, expected, atol=1e-4)
    assert [_group_size(np.ones(shape)) for shape in [(30, 17), (2000, 50), (20_000, 200), (60_000, 500)]] == [
        7,
        7,
        4,
        1,
    ]
