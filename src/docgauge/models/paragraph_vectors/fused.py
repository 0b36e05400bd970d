"""The fused CPU kernel: the steps of `graph`, computed by `ops` on several threads.

A step of training has two phases. In the first, threads share out the examples and only read the weights. In the
second they share out the rows of the weights. So nothing races, and the number of threads changes no result.
"""

import functools
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from docgauge.models import runtime
from docgauge.models.backend import tf
from docgauge.models.fused import in_parallel
from docgauge.models.paragraph_vectors import ops
from docgauge.models.paragraph_vectors.examples import Examples, Pool
from docgauge.models.paragraph_vectors.ops import Floats

_THREAD_WORK = 50_000
"""Examples times their width: with less than this to do, a thread costs more to wake than it saves."""


class FusedKernel:
    """Works on copies of the variables, and writes them back after a pass of training."""

    def __init__(self, words: tf.Variable, outputs: tf.Variable) -> None:
        self.words, self.outputs = words, outputs
        self._room: tuple[Floats, ...] = ()

    def trainer(self, word_squares: tf.Variable, output_squares: tf.Variable) -> Callable[[Iterable[Pool]], float]:
        variables = (self.words, self.outputs, word_squares, output_squares)

        def train(pools: Iterable[Pool]) -> float:
            words, outputs, *sums = copies = [variable.numpy() for variable in variables]
            total, threads = 0.0, runtime.threads()
            for pool in pools:
                tables, squares = (pool.vectors, words, outputs), (pool.squares, *sums)
                for batch, rate in pool.steps:
                    parts = max(1, min(threads, len(batch.targets) * outputs.shape[1] // _THREAD_WORK))
                    loss, rows, slices = self.gradients(tables, batch, parts)
                    in_parallel(functools.partial(ops.adagrad, tables, squares, rows, slices, rate, parts), parts)
                    total += loss
            for variable, copy in zip(variables, copies, strict=True):
                variable.assign(copy)
            return total

        return train

    def gradients(
        self, tables: tuple[Floats, ...], batch: Examples, parts: int
    ) -> tuple[float, tuple[ops.Ids, ...], tuple[Floats, ...]]:
        """The loss, and for each table the rows that the batch uses with a slice of gradient for each use."""
        rows = (batch.documents, batch.contexts.ravel(), np.concatenate([batch.targets, batch.noise.ravel()]))
        if not self._room or len(self._room[0]) < len(batch.targets):
            shapes = ((len(ids), table.shape[1]) for ids, table in zip(rows, tables, strict=True))
            self._room = tuple(np.empty(shape, np.float32) for shape in shapes)
        losses = np.empty(len(batch.noise))
        in_parallel(functools.partial(ops.backpropagate, *tables, *batch, *self._room, losses, parts), parts)
        return float(losses.sum()), rows, self._room

    def infer(self, pools: Sequence[Callable[[], Pool]]) -> list[Floats]:
        frozen = self.words.numpy(), self.outputs.numpy()
        parts = max(1, min(runtime.threads(), len(pools)))

        def solve(pool: Pool) -> Floats:
            for examples, rate in pool.steps:
                gradient = ops.document_gradient(pool.vectors, *frozen, *examples)[1]
                pool.squares[:] += np.square(gradient).sum(axis=1)
                pool.vectors[:] -= (np.float32(rate) / np.sqrt(pool.squares))[:, None] * gradient
            return pool.vectors

        found = in_parallel(lambda part: [solve(make()) for make in pools[part::parts]], parts)
        return [found[number % parts][number // parts] for number in range(len(pools))]

    def loss(self, vectors: Floats, examples: Examples) -> float:
        return ops.document_gradient(vectors, self.words.numpy(), self.outputs.numpy(), *examples)[0]
