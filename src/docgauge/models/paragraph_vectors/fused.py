"""The fused CPU kernel: the steps of `graph`, computed by `ops` on several threads.

In a step of training, threads first share out the examples and only read the weights. Then they share out the rows
of the weights. So nothing races, and the number of threads changes only the order in which a gradient is summed.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from docgauge.models.compute import runtime
from docgauge.models.compute.backend import tf
from docgauge.models.compute.fused import Floats, in_parallel, parallel_map
from docgauge.models.paragraph_vectors import ops
from docgauge.models.paragraph_vectors.examples import Examples, Pool
from docgauge.models.paragraph_vectors.lanes import LANES

_THREAD_WORK = 200_000
"""Examples times their width: with less than this to do, a thread costs more to wake than it saves."""


class FusedKernel:
    """Works on widened copies of the variables, and writes them back after a pass of training."""

    def __init__(self, words: tf.Variable, outputs: tf.Variable) -> None:
        self.words, self.outputs = words, outputs
        self.hidden: int = words.shape[1]

    def trainer(self, word_squares: tf.Variable, output_squares: tf.Variable) -> Callable[[Iterable[Pool]], float]:
        def train(pools: Iterable[Pool]) -> float:
            words, outputs, biases = shared = self._copies()
            squares = word_squares.numpy(), output_squares.numpy()
            loss = sum(self._train(pool, shared, *squares) for pool in pools)
            self.words.assign(self._narrow(words))
            self.outputs.assign(np.column_stack([self._narrow(outputs), biases]))
            word_squares.assign(squares[0])
            output_squares.assign(squares[1])
            return loss

        return train

    def _train(self, pool: Pool, shared: tuple[Floats, ...], word_squares: Floats, output_squares: Floats) -> float:
        if not (steps := list(pool.steps)):
            return 0.0
        weights = (self._widen(pool.vectors), *shared)
        inputs, width, largest = weights[:2], weights[2].shape[1], steps[0][0]
        parts = max(1, min(runtime.threads(), len(largest.targets) * width // _THREAD_WORK))
        errors = _zeros(len(largest.targets), largest.noise.shape[1] + ops.SPARE)
        d_noise = _zeros(largest.noise.size, width)
        d_inputs = tuple(_zeros(parts, *table.shape) for table in inputs)
        used = tuple(np.zeros((parts, len(table)), bool) for table in inputs)
        loss, input_squares = 0.0, (pool.squares, word_squares)
        for examples, rate in steps:
            problem = (weights, tuple(examples), errors, d_noise)
            loss += sum(in_parallel(partial(ops.backpropagate, *problem, d_inputs, used, parts), parts))
            in_parallel(partial(ops.update_outputs, *problem, output_squares, rate, parts), parts)
            in_parallel(partial(ops.update_inputs, inputs, d_inputs, used, input_squares, rate, parts), parts)
        pool.vectors[:] = self._narrow(weights[0])
        return loss

    def infer(self, pools: Sequence[Callable[[], Pool]]) -> list[Floats]:
        frozen = self._copies()

        def solve(pool: Pool) -> Floats:
            vectors, squares = self._widen(pool.vectors), pool.squares
            for examples, rate in pool.steps:
                gradient = ops.document_gradient((vectors, *frozen), tuple(examples))[1]
                squares += np.square(gradient).sum(axis=1)
                vectors -= (np.float32(rate) / np.sqrt(squares))[:, None] * gradient
            return self._narrow(vectors)

        return parallel_map(lambda make: solve(make()), pools)

    def loss(self, vectors: Floats, examples: Examples) -> float:
        return ops.document_gradient((self._widen(vectors), *self._copies()), tuple(examples))[0]

    def _copies(self) -> tuple[Floats, Floats, Floats]:
        outputs = self.outputs.numpy()
        return self._widen(self.words.numpy()), self._widen(outputs[:, :-1]), outputs[:, -1].copy()

    def _widen(self, table: Floats) -> Floats:
        """Zeros after each `hidden` columns, up to a multiple of LANES. They get no gradient, so they stay zero."""
        slots, width = table.shape[1] // self.hidden, self.hidden + -self.hidden % LANES
        wide = _zeros(len(table), slots, width)
        wide[:, :, : self.hidden] = table.reshape(len(table), slots, self.hidden)
        return wide.reshape(len(table), slots * width)

    def _narrow(self, wide: Floats) -> Floats:
        width = self.hidden + -self.hidden % LANES
        return wide.reshape(-1, width)[:, : self.hidden].reshape(len(wide), wide.shape[1] // width * self.hidden)


def _zeros(*shape: int) -> Floats:
    """Aligned, so that no load straddles two cache lines."""
    room = np.zeros(math.prod(shape) + LANES, np.float32)
    return room[-room.ctypes.data // room.itemsize % LANES :][: math.prod(shape)].reshape(shape)
