"""The definition of Paragraph Vectors in TensorFlow: the loss, a step of training and a step of inference."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from docgauge.models.compute.backend import compiled, device_name, on_device, tf
from docgauge.models.paragraph_vectors.examples import Examples, Pool

_MATRIX, _VECTOR, _RATE = (tf.TensorSpec([None] * rank, tf.float32) for rank in (2, 1, 0))
_EXAMPLES = Examples(*(tf.TensorSpec([None] * rank, tf.int32) for rank in (1, 2, 1, 2)))
_GATHERED = 1 << 23
"""The most weights that inference gathers at once, however long a document is."""


def loss(vectors: tf.Tensor, words: tf.Tensor, outputs: tf.Tensor, examples: Examples) -> tf.Tensor:
    """The negative-sampling loss, summed over the examples."""
    count, groups, width = tf.shape(examples.targets)[0], tf.shape(examples.noise)[0], tf.shape(outputs)[1]

    # x = [d, e(w_{t-c}), ..., e(w_{t-1}), e(w_{t+1}), ..., e(w_{t+c}), 1]
    context = tf.reshape(tf.gather(words, examples.contexts), [count, width - tf.shape(vectors)[1] - 1])
    x = tf.concat([tf.gather(vectors, examples.documents), context, tf.ones([count, 1])], axis=1)

    # L = -log σ(u_w · x) - Σ_{n ≠ w} log σ(-u_n · x)
    target = tf.reduce_sum(x * tf.gather(outputs, examples.targets), axis=1)
    noise = tf.matmul(tf.reshape(x, [groups, -1, width]), tf.gather(outputs, examples.noise), transpose_b=True)
    differs = tf.not_equal(tf.reshape(examples.targets, [groups, -1, 1]), tf.expand_dims(examples.noise, 1))
    return tf.reduce_sum(tf.nn.softplus(-target)) + tf.reduce_sum(tf.nn.softplus(noise) * tf.cast(differs, tf.float32))


def gradients(tables: Sequence[tf.Tensor], examples: Examples, first: int = 3) -> tuple[tf.Tensor, list[tf.Tensor]]:
    """The loss, and its gradient for the `first` few of the tables `vectors`, `words` and `outputs`."""
    vectors, words, outputs = tables
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(tables[:first])
        value = loss(vectors, words, outputs, examples)
    # Dense, because a scatter into a table has no deterministic kernel that stays on a GPU.
    sparse = tape.gradient(value, tables[:first])
    return value, [
        tf.math.unsorted_segment_sum(rows.values, rows.indices, tf.shape(table)[0])
        for rows, table in zip(sparse, tables, strict=False)
    ]


def adagrad(table: tf.Tensor, squares: tf.Tensor, gradient: tf.Tensor, rate: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The table and its sums of squared gradients, one sum for each row, after a step."""
    # s += |g|²;  θ -= rate · g / √s
    squares = squares + tf.reduce_sum(tf.square(gradient), axis=1)
    return table - tf.expand_dims(rate * tf.math.rsqrt(squares), 1) * gradient, squares


class TensorFlowKernel:
    """Training and inference in TensorFlow's own ops, on any device."""

    def __init__(self, words: tf.Variable, outputs: tf.Variable) -> None:
        self.words, self.outputs = words, outputs

    def trainer(self, word_squares: tf.Variable, output_squares: tf.Variable) -> Callable[[Iterable[Pool]], float]:
        """A function that learns from pools, updates their document vectors in place and returns the summed loss."""
        learnt = ((self.words, word_squares), (self.outputs, output_squares))

        def train_step(vectors: tf.Tensor, squares: tf.Tensor, total: tf.Tensor, batch: Examples, rate: Any) -> Any:
            value, (d_vectors, *others) = gradients([vectors, self.words.value(), self.outputs.value()], batch)
            for (table, sums), gradient in zip(learnt, others, strict=True):
                new_table, new_sums = adagrad(table, sums, gradient, rate)
                table.assign(new_table)
                sums.assign(new_sums)
            return *adagrad(vectors, squares, d_vectors, rate), total + value

        step = compiled(train_step, [_MATRIX, _VECTOR, _RATE, _EXAMPLES, _RATE])

        def train(pools: Iterable[Pool]) -> float:
            summed = 0.0
            for pool in pools:
                carried = (pool.vectors, pool.squares, np.float32(0))
                for batch, rate in pool.steps:
                    carried = step(*carried, batch, np.float32(rate))
                pool.vectors[:], pool.squares[:] = carried[:2]
                summed += float(carried[2])
            return summed

        return train

    def infer(self, pools: Sequence[Callable[[], Pool]]) -> list[NDArray[np.float32]]:
        """The document vectors of each pool after its steps, with every other weight frozen."""
        accumulate, descend = _inference_steps(device_name())
        with on_device():
            frozen = tf.identity(self.words), tf.identity(self.outputs)
        found = []
        for make in pools:
            vectors, squares, steps = make()
            zeros = np.zeros_like(vectors)
            for examples, rate in steps:
                gradient = zeros
                for piece in self._pieces(examples):
                    gradient = accumulate(gradient, vectors, *frozen, piece)
                vectors, squares = descend(vectors, squares, gradient, np.float32(rate))
            found.append(np.asarray(vectors))
        return found

    def loss(self, vectors: NDArray[np.float32], examples: Examples) -> float:
        with on_device():
            d, e, u = (tf.identity(table) for table in (vectors, self.words, self.outputs))
            return sum(float(loss(d, e, u, piece)) for piece in self._pieces(examples))

    def _pieces(self, examples: Examples) -> Iterator[Examples]:
        return examples.split(_GATHERED // (self.outputs.shape[1] * (examples.noise.shape[1] + 2)) + 1)


@functools.cache
def _inference_steps(device: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """They hold no weights, so one trace for each device serves every model."""

    def accumulate(total: tf.Tensor, vectors: tf.Tensor, words: tf.Tensor, outputs: tf.Tensor, piece: Examples) -> Any:
        return total + gradients([vectors, words, outputs], piece, first=1)[1][0]

    return compiled(accumulate, [*[_MATRIX] * 4, _EXAMPLES]), compiled(adagrad, [_MATRIX, _VECTOR, _MATRIX, _RATE])
