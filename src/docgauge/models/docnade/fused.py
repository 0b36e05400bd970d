"""Scores and trains the network with the fused CPU ops, a share of the documents to each thread."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.packed import Packed
from docgauge.models.compute import runtime
from docgauge.models.compute.fused import in_parallel, limit_blas
from docgauge.models.compute.optimisers import Adam, Step, borrowed
from docgauge.models.docnade import ops
from docgauge.models.docnade.batch import Batch
from docgauge.models.docnade.network import Network

_DOCUMENTS_A_CALL = 1024
_MOST_TRAINING_THREADS = 8
"""Each thread sums into a gradient of its own. Beyond this, adding those up costs more than it saves."""


class FusedKernel:
    def __init__(self, network: Network) -> None:
        self.network = network
        nodes, turns = network.tree or (np.empty((0, 0), np.int32), np.empty((0, 0), np.float32))
        self._shape = ops.Shape(np.array(network.contexts), nodes, turns, network.tanh, network.scaling)

    def log_probabilities(self, tokens: Packed) -> NDArray[np.float32]:
        weights = ops.Weights(*(weight.numpy() for weight in self.network.weights))
        batch = Batch.whole(tokens, weights.W.shape[1])
        with limit_blas(1):
            return self.sweep(batch, weights, [weights] * runtime.threads(), learn=False)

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


class FusedTrainer:
    def __init__(self, kernel: FusedKernel, adam: Adam) -> None:
        self.kernel, self.adam = kernel, adam
        parts = min(runtime.threads(), _MOST_TRAINING_THREADS)
        self._gradients = [np.zeros((parts, *weight.shape), np.float32) for weight in adam.weights]

    def train(self, batches: Iterator[tuple[Batch, float]], decay: float) -> float:
        """One step of Adam for each batch, at its rate. Returns the summed loss."""
        into, loss = [ops.Weights(*part) for part in zip(*self._gradients, strict=True)], 0.0
        with borrowed([*self.adam.weights, *self.adam.state], blas_threads=1) as arrays:
            weights = ops.Weights(*arrays[:4])
            for batch, rate in batches:
                loss -= float(self.kernel.sweep(batch, weights, into, learn=True).sum(dtype=np.float64))
                # The moments of a word that stays away would shrink to denormal numbers, which are very slow.
                bias = Step(rate, scale=1 / len(batch.tokens), floor=1e-30)
                matrix = bias._replace(keep=1 - rate * decay)
                self.adam.descend(arrays, self._gradients, [matrix, matrix, bias, bias], parts=len(into))
        return loss
