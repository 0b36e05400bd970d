"""One update of an RBM from one minibatch, in TensorFlow."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.packed import Packed
from docgauge.models.compute.backend import compiled, tf, variable
from docgauge.models.compute.optimisers import Adam, Momentum
from docgauge.models.rbm.machine import RBM, stateless

KEY = tf.TensorSpec([2], tf.int64)
RATE = tf.TensorSpec([], tf.float32)


class Rule(NamedTuple):
    weight_decay: float = 0.0
    steps: int = 1
    """The k of CD-k."""
    chains: int = 0
    """If not zero, this many persistent chains (Tieleman 2008) replace those that start at the data."""
    hidden_bias_rate: float = 1.0
    """The hidden bias's share of the learning rate."""


class Learner:
    """Trains one RBM. A minibatch is documents of word ids, or the hidden probabilities of the RBM below."""

    def __init__(self, rbm: RBM, optimiser: Adam | Momentum, rule: Rule) -> None:
        self.rbm, self.optimiser, self.rule = rbm, optimiser, rule
        visible, hidden = rbm.W.shape
        self.state = [*optimiser.state]
        if rule.chains:
            self.state.append(variable(np.full((rule.chains, hidden), 0.5)))
        v = tf.TensorSpec([None, visible])
        self._compiled_step = compiled(self._step, [v, tf.TensorSpec([], tf.int32), RATE, KEY])
        self._compiled_mean = compiled(rbm.hidden_mean, [v])

    def session(self) -> AbstractContextManager[None]:
        """The scope in which to call the methods below. The variables are up to date once it ends."""
        return nullcontext()

    def hidden_mean(self, v: Any) -> Any:
        return self._compiled_mean(self._dense(v))

    def learn(self, v: Any, rate: float, rng: np.random.Generator) -> None:
        tokens = np.int32(len(v.ids) if isinstance(v, Packed) else 0)
        self._compiled_step(self._dense(v), tokens, np.float32(rate), draw_key(rng))

    def _dense(self, v: Any) -> Any:
        return densify(v, self.rbm.W.shape[0]) if isinstance(v, Packed) else v

    def _step(self, v: tf.Tensor, tokens: tf.Tensor, rate: tf.Tensor, key: tf.Tensor) -> None:
        # An epoch's last minibatch may be short, and then moves only the first chains.
        chains, size = self.state[-1], tf.shape(v)[0]
        start = chains[:size] if self.rule.chains else None
        (dW, db, da), ends = self.rbm.contrast(v, stateless(key), self.rule.steps, start, tokens)
        if self.rule.weight_decay:
            dW += self.rule.weight_decay * self.rbm.W
        self.optimiser.apply([dW, db, da], [rate, rate, self.rule.hidden_bias_rate * rate])
        if self.rule.chains:
            chains.assign(tf.concat([ends, chains[size:]], 0))


def draw_key(rng: np.random.Generator) -> NDArray[np.int64]:
    return rng.integers(1 << 62, size=2)


def densify(v: Packed, vocabulary_size: int) -> NDArray[np.float32]:
    """(documents, vocabulary) counts of one minibatch."""
    dense = np.zeros(len(v) * vocabulary_size, np.float32)
    np.add.at(dense, v.rows * vocabulary_size + v.ids, np.float32(1))
    return dense.reshape(len(v), vocabulary_size)
