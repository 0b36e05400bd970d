"""Scores and trains the network with the fused CPU ops, a share of the documents to each thread."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from docgauge.datasets.packed import Packed
from docgauge.models.compute import runtime
from docgauge.models.compute.backend import Adam
from docgauge.models.compute.fused import in_parallel
from docgauge.models.docnade import ops
from docgauge.models.docnade.batch import Batch
from docgauge.models.docnade.network import Network

_DOCUMENTS_A_CALL = 1024
_MOST_TRAINING_THREADS = 8
"""Each thread sums into a gradient of its own. Beyond this, adding those up costs more than it saves."""


class FusedKernel:
    def __init__(self, network: Network) -> None:
        import scipy.linalg  # noqa: F401  Numba multiplies with SciPy's BLAS, which must be loaded to be limited.

        self.network = network
        nodes, turns = network.tree or (np.empty((0, 0), np.int32), np.empty((0, 0), np.float32))
        self._shape = ops.Shape(np.array(network.contexts), nodes, turns, network.tanh, network.scaling)
        self._pools = ThreadpoolController()

    def log_probabilities(self, tokens: Packed) -> NDArray[np.float32]:
        weights = ops.Weights(*(weight.numpy() for weight in self.network.weights))
        with self.single_threaded_blas():
            return self.sweep(
                Batch.whole(tokens, weights.W.shape[1]), weights, [weights] * runtime.threads(), learn=False
            )

    def trainer(self, adam: Adam) -> "FusedTrainer":
        return FusedTrainer(self, adam)

    def sweep(self, batch: Batch, weights: ops.Weights, into: list[ops.Weights], learn: bool) -> NDArray[np.float32]:
        """Each token's log-probability. With `learn`, thread i adds its gradient to `into[i]`."""
        tokens = batch.tokens
        out = np.empty(len(tokens.ids), np.float32)
        cuts = np.searchsorted(tokens.offsets, np.linspace(0, len(out), len(into) + 1))

        def work(part: int) -> None:
            for first in range(cuts[part], cuts[part + 1], _DOCUMENTS_A_CALL):
                last = min(first + _DOCUMENTS_A_CALL, cuts[part + 1])
                bounds = tokens.offsets[first : last + 1]
                span = slice(bounds[0], bounds[-1])
                # Copies, so that read-only or strided data needs no compilation of its own.
                ids, masks = np.array(tokens.ids[span]), np.array(batch.masks[first:last], order="C")
                documents = ops.Documents(ids, bounds - bounds[0], batch.gains[span], masks)
                ops.sweep(documents, weights, self._shape, out[span], into[part], learn)

        in_parallel(work, len(into))
        return out

    def single_threaded_blas(self) -> Any:
        return self._pools.limit(limits=1, user_api="blas")


class FusedTrainer:
    """Works on flat copies of the variables, and hands them back to TensorFlow after each pass."""

    def __init__(self, kernel: FusedKernel, adam: Adam) -> None:
        self.kernel, self.adam = kernel, adam
        self._shapes = [tuple(weight.shape) for weight in adam.weights]
        self._ends = np.cumsum([np.prod(shape) for shape in self._shapes])
        self._gradients = np.zeros((min(runtime.threads(), _MOST_TRAINING_THREADS), self._ends[-1]), np.float32)

    def train(self, batches: Iterator[tuple[Batch, float]], decay: float) -> float:
        """One step of Adam for each batch, at its rate. Returns the summed loss."""
        adam = self.adam
        groups = (adam.weights, adam.means, adam.squares)
        flats = [np.concatenate([variable.numpy().ravel() for variable in group]) for group in groups]
        weights, into = self._split(flats[0]), [self._split(row) for row in self._gradients]
        steps, loss = int(adam.steps), 0.0
        with self.kernel.single_threaded_blas():
            for batch, rate in batches:
                loss -= float(self.kernel.sweep(batch, weights, into, learn=True).sum(dtype=np.float64))
                steps += 1
                unbiased = rate * np.sqrt(1 - adam.BETA2**steps) / (1 - adam.BETA1**steps)
                self._descend(flats, 1 / len(batch.tokens), unbiased, 1 - rate * decay)
        adam.steps.assign(steps)
        for group, flat in zip(groups, flats, strict=True):
            for variable, value in zip(group, self._split(flat), strict=True):
                variable.assign(value)
        return loss

    def _descend(self, flats: list[np.ndarray], scale: float, rate: float, keep: float) -> None:
        step = np.array([scale, rate, keep, Adam.BETA1, Adam.BETA2, Adam.EPSILON], np.float32)
        parts, matrices, end = len(self._gradients), self._ends[1], self._ends[-1]
        in_parallel(
            lambda i: ops.adam(*flats, self._gradients, matrices * i // parts, matrices * (i + 1) // parts, step),
            parts,
        )
        step[2] = 1  # Biases do not decay.
        ops.adam(*flats, self._gradients, matrices, end, step)

    def _split(self, flat: np.ndarray) -> ops.Weights:
        return ops.Weights(*map(np.reshape, np.split(flat, self._ends[:-1]), self._shapes))
