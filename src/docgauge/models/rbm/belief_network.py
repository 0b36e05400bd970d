"""What the offline and the online deep belief network share: settings, the two kinds of update, and read-outs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeInt
from scipy import sparse

from docgauge.datasets.corpus import Corpus
from docgauge.datasets.packed import Packed
from docgauge.models.backend import Adam, compiled, on_device, tf
from docgauge.models.rbm.autoencoder import Autoencoder
from docgauge.models.rbm.base import BoltzmannModel
from docgauge.models.rbm.learner import KEY, RATE, Momentum, Rule, densify, draw_key
from docgauge.models.rbm.machine import blocks, stateless
from docgauge.models.space import Choice, Range
from docgauge.settings import Count, NonNegative, Positive, Share


class BeliefNetwork(BoltzmannModel):
    """A subclass decides in which order the minibatches and the updates come."""

    check_every = 3
    search_space = {
        "learning_rate": Range(5e-4, 1e-2, log=True),
        "dropout": Range(0.0, 0.8),
        "code_noise": Range(0.0, 4.0),
        "schedule": Choice("linear", "exponential"),
    }
    citation = """@article{hinton2006reducing,
  author = {Hinton, Geoffrey E. and Salakhutdinov, Ruslan R.},
  title = {Reducing the Dimensionality of Data with Neural Networks},
  journal = {Science},
  volume = {313},
  number = {5786},
  pages = {504--507},
  year = {2006}
}"""

    hidden: Count = 32
    layers: tuple[Count, ...] = (500, 250)
    """The sizes of the hidden layers between the words and the code."""
    pretrain_epochs: NonNegativeInt = 5
    pretrain_rate: Positive = 0.05
    momentum: Share = 0.9
    weight_decay: NonNegative = 2e-4
    epochs: Count = 30
    """Passes of fine-tuning."""
    learning_rate: Positive = 2e-3
    dropout: Share = 0.5
    """The share of a document's words that fine-tuning hides from the encoder."""
    code_noise: NonNegative = 1.0
    """The standard deviation of the noise that fine-tuning adds to the code."""

    layers_: list[dict[str, tf.Variable]]
    centre_: NDArray[np.float64]

    def embed(self, corpus: Corpus) -> NDArray[np.float32]:
        """The input of the code units, less its mean over the training documents."""
        return (self._read(Autoencoder.encode, occurrences(corpus)) - self.centre_).astype(np.float32)

    def topic_weights(self) -> NDArray[np.float32]:
        """How each code unit, from off to on, moves each word's log-odds in an otherwise average document."""
        self._fitted_inputs()
        with on_device():
            network = self._network.doubled()
            switch = 10 * np.eye(self.hidden)
            on, off = (network.decode(tf.constant(self.centre_ + sign * switch)) for sign in (1, -1))
            return np.asarray(on - off, np.float32)

    def word_vectors(self) -> NDArray[np.float32]:
        self._fitted_inputs()
        return self.layers_[0]["W"].numpy()

    @property
    def _network(self) -> Autoencoder:
        return Autoencoder(self.layers_)

    def _initialise(self, words: int, rng: np.random.Generator) -> None:
        self.layers_ = Autoencoder.initial([words, *self.layers, self.hidden], rng).layers
        self.centre_ = np.zeros(self.hidden)

    def _read(
        self, quantity: Callable[[Autoencoder, Any], tf.Tensor], documents: sparse.csr_matrix
    ) -> NDArray[np.float64]:
        with on_device():
            network = self._network.doubled()
            return np.concatenate([quantity(network, v) for v in blocks(documents, dense=not self._fused)])

    def _dev_loss(self, dev: Corpus) -> float:
        """The cross-entropy of the reconstructions."""
        return float(self._read(Autoencoder.reconstruction_error, occurrences(dev)).mean())


class Trainer:
    """The compiled updates of one network."""

    def __init__(self, model: BeliefNetwork) -> None:
        self._network = model._network
        self._dropout, self._noise = model.dropout, model.code_noise
        self._words = self._network.stack[0].W.shape[0]
        self._learners = [
            model._learner(rbm, Momentum(rbm.weights, model.momentum), Rule(model.weight_decay))
            for rbm in self._network.stack
        ]
        self._adam = Adam(self._network.weights)
        self.fine_tuning_state = self._adam.state
        self.pretraining_state = [learner.state for learner in self._learners]
        self._descend = compiled(self._step, [tf.TensorSpec([None, self._words]), RATE, KEY])

    @contextmanager
    def pretraining(self) -> Iterator[None]:
        """The scope in which to call `pretrain`. At its end the stack is unrolled."""
        with self._learners[0].session():
            yield
        self._network.unroll()

    def pretrain(self, v: Packed, depths: range, rate: float, rng: np.random.Generator) -> None:
        """A CD-1 update of the RBMs at `depths`, each on the hidden probabilities of the one below."""
        for depth, learner in enumerate(self._learners[: depths.stop]):
            if depth in depths:
                learner.learn(v, rate, rng)
            if depth + 1 < depths.stop:
                v = learner.hidden_mean(v)

    def fine_tune(self, v: Packed, rate: float, rng: np.random.Generator) -> tuple[float, NDArray[np.float32]]:
        """One step of back-propagation. Returns the minibatch's loss and its mean code."""
        loss, code = self._descend(densify(v, self._words), np.float32(rate), draw_key(rng))
        return float(loss), code.numpy()

    def _step(self, v: tf.Tensor, rate: tf.Tensor, key: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.GradientTape() as tape:
            loss, x = self._network.loss(v, stateless(key), self._dropout, self._noise)
        self._adam.apply(tape.gradient(loss, self._network.weights), rate)
        return loss, tf.reduce_mean(x, 0)


def occurrences(corpus: Corpus) -> sparse.csr_matrix:
    """(documents, vocabulary): 1 where the document holds the word."""
    return corpus.counts.sign()
