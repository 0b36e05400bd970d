"""How an RBM is trained: minibatches, a falling rate, and one update by either kernel."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy import sparse

from docgauge.datasets.packed import Packed
from docgauge.models import runtime
from docgauge.models.backend import Adam, compiled, on_device, tf, variable
from docgauge.models.rbm.machine import RBM, stateless
from docgauge.models.training import IterativeModel
from docgauge.settings import Count

KEY = tf.TensorSpec([2], tf.int64)
RATE = tf.TensorSpec([], tf.float32)


class BoltzmannModel(IterativeModel):
    """The settings that the Replicated Softmax and the deep belief networks share."""

    batch_size: Count | None = None
    """Documents in a minibatch. By default 100, or fewer where an epoch would have under 20 minibatches."""
    schedule: Literal["linear", "exponential"] = "linear"
    final_rate: Annotated[float, Field(gt=0, le=1)] = 0.1
    """The share of a learning rate that is left at the end of its schedule."""
    kernel: runtime.Kernel = "auto"

    def placement(self) -> runtime.Placement:
        return runtime.tensorflow_placement(self.kernel, fused=True)

    @property
    def _fused(self) -> bool:
        return self.placement().kernel == "fused"

    def _batch_size(self, documents: int) -> int:
        return self.batch_size or min(100, math.ceil(documents / 20))

    def _minibatches(self, documents: int, rng: np.random.Generator) -> Iterator[tuple[float, NDArray[np.int64]]]:
        """One epoch in random order: the share of it that is done, and the rows of the next minibatch."""
        order, size = rng.permutation(documents), self._batch_size(documents)
        return ((start / documents, order[start : start + size]) for start in range(0, documents, size))

    def _decay(self, done: float) -> float:
        """The share of a learning rate that is left when the share `done` of its schedule has passed."""
        done = min(done, 1.0)
        return 1 - (1 - self.final_rate) * done if self.schedule == "linear" else self.final_rate**done


class Momentum:
    """Gradient descent with momentum: u ← momentum·u + gradient, then w ← w − rate·u."""

    def __init__(self, weights: Sequence[tf.Variable], momentum: float) -> None:
        self.weights, self.momentum = list(weights), momentum
        self.state = [variable(np.zeros(weight.shape)) for weight in weights]

    def apply(self, gradients: Sequence[tf.Tensor], rates: Sequence[tf.Tensor]) -> None:
        for weight, velocity, gradient, rate in zip(self.weights, self.state, gradients, rates, strict=True):
            tf.raw_ops.ResourceApplyMomentum(
                var=weight.handle, accum=velocity.handle, lr=rate, grad=gradient, momentum=self.momentum
            )


class Learner:
    """Trains one RBM by CD-k, or with `chains` by that many persistent chains (Tieleman 2008)."""

    def __init__(
        self,
        rbm: RBM,
        optimiser: Adam | Momentum,
        *,
        fused: bool,
        weight_decay: float = 0.0,
        steps: int = 1,
        chains: int = 0,
        hidden_bias_rate: float = 1.0,
    ) -> None:
        self.rbm, self._optimiser, self._fused, self._steps = rbm, optimiser, fused, steps
        self._weight_decay, self._hidden_bias_rate = weight_decay, hidden_bias_rate
        visible, hidden = rbm.W.shape
        self._chains = variable(np.full((chains, hidden), 0.5)) if chains else None
        self.state = optimiser.state + ([] if self._chains is None else [self._chains])

        v, h = tf.TensorSpec([None, visible]), tf.TensorSpec([None, hidden])
        self._dense_step = compiled(self._step, [v, RATE, KEY])
        self._hidden_mean = compiled(rbm.hidden_mean, [v])
        self._visible_mean = compiled(rbm.visible_mean, [h])
        self._apply = compiled(self._update, [*(tf.TensorSpec(weight.shape) for weight in rbm.weights), h, RATE])

    def learn(self, v: Packed | tf.Tensor, rate: float, rng: np.random.Generator) -> None:
        """One update from a minibatch: documents of word ids, or the hidden probabilities of the RBM below."""
        if not isinstance(v, Packed):
            self._dense_step(v, np.float32(rate), draw_key(rng))
        elif not self._fused:
            self._dense_step(densify(v, self.rbm.W.shape[0]), np.float32(rate), draw_key(rng))
        else:
            from docgauge.models.rbm.sparse_ops import contrast

            start = None if self._chains is None else self._chains.numpy()[: len(v)]
            with on_device():
                gradients, ends = contrast(
                    self.rbm, self._visible_mean, v, lambda shape: rng.random(shape, np.float32), self._steps, start
                )
            self._apply(*gradients, ends, np.float32(rate))

    def hidden_mean(self, v: Packed | tf.Tensor) -> tf.Tensor:
        """The data of the RBM above, for a minibatch as `learn` takes it."""
        if not isinstance(v, Packed):
            return self._hidden_mean(v)
        if not self._fused:
            return self._hidden_mean(densify(v, self.rbm.W.shape[0]))
        from docgauge.models.rbm.sparse_ops import hidden_mean

        with on_device():
            return hidden_mean(self.rbm, v)

    def _step(self, v: tf.Tensor, rate: tf.Tensor, key: tf.Tensor) -> None:
        start = None if self._chains is None else self._chains.value()[: tf.shape(v)[0]]
        (dW, db, da), ends = self.rbm.contrast(v, stateless(key), self._steps, start)
        self._update(dW, db, da, ends, rate)

    def _update(self, dW: tf.Tensor, db: tf.Tensor, da: tf.Tensor, ends: tf.Tensor, rate: tf.Tensor) -> None:
        if self._weight_decay:
            dW += self._weight_decay * self.rbm.W
        self._optimiser.apply([dW, db, da], [rate, rate, self._hidden_bias_rate * rate])
        if self._chains is not None:
            # An epoch's last minibatch may be short, and then moves only the first chains.
            self._chains.assign(tf.concat([ends, self._chains.value()[tf.shape(ends)[0] :]], 0))


def draw_key(rng: np.random.Generator) -> NDArray[np.int64]:
    return rng.integers(1 << 62, size=2)


def pack(counts: sparse.csr_matrix) -> Packed:
    """Each word as often as it is counted, in the order of the ids, so that a corpus's own order changes nothing."""
    repeats = counts.data.astype(np.int64)
    offsets = np.concatenate([[0], np.cumsum(repeats)])[counts.indptr]
    return Packed(np.repeat(counts.indices, repeats).astype(np.int32), offsets)


def densify(v: Packed, vocabulary_size: int) -> NDArray[Any]:
    """(documents, vocabulary) counts of one minibatch."""
    dense = np.zeros(len(v) * vocabulary_size, np.float32)
    np.add.at(dense, v.rows * vocabulary_size + v.ids, np.float32(1))
    return dense.reshape(len(v), vocabulary_size)
