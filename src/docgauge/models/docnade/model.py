"""DocNADE (Larochelle and Lauly 2012) and iDocNADE (Gupta et al. 2019).

The numbers of equations are those of iDocNADE's preprint of 2018, whose key the citation keeps.
"""

import math
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.corpus import Corpus
from docgauge.errors import NotApplicable
from docgauge.models.base import LikelihoodKind
from docgauge.models.compute import runtime
from docgauge.models.compute.backend import device_name, on_device, tensorflow_placement, tf, variable
from docgauge.models.compute.optimisers import Adam
from docgauge.models.docnade.batch import Batch
from docgauge.models.docnade.fused import FusedKernel
from docgauge.models.docnade.network import Context, Network, TensorFlowKernel
from docgauge.models.docnade.topics import decoded_topics
from docgauge.models.docnade.tree import Tree
from docgauge.models.space import Choice, Range
from docgauge.models.training import IterativeModel, Training
from docgauge.settings import Count, NonNegative, Positive, Share

FORWARD = Context(earlier=True, later=False)
BACKWARD = Context(earlier=False, later=True)
AROUND = Context(earlier=True, later=True)


class DocNADE(IterativeModel):
    """Neural autoregressive topic model: each word is predicted from those before it."""

    name = "docnade"
    likelihood_kind = "exact"
    search_space = {
        "learning_rate": Range(1e-3, 1e-2, log=True),
        "activation": Choice("tanh", "sigmoid"),
        "scaling": Choice(False, True),
        "word_dropout": Choice(0.0, 0.2, 0.4, 0.6),
        "dropout": Choice(0.0, 0.25, 0.5),
    }
    citation = """@inproceedings{larochelle2012neural,
  author = {Larochelle, Hugo and Lauly, Stanislas},
  title = {A Neural Autoregressive Topic Model},
  booktitle = {Advances in Neural Information Processing Systems 25},
  year = {2012}
}"""

    hidden: Count = 200
    epochs: Count = 30
    softmax: Literal["tree", "full"] = "tree"
    activation: Literal["tanh", "sigmoid"] = "tanh"
    scaling: bool = False
    order: Literal["shuffled", "text"] = "shuffled"
    learning_rate: Positive = 3e-3
    schedule: Literal["constant", "linear"] = "linear"
    weight_decay: NonNegative = 0.1
    word_dropout: Share = 0.4
    dropout: Share = 0.0
    batch_size: Count = 100
    kernel: runtime.Kernel = "auto"

    _built: tuple[Any, TensorFlowKernel | FusedKernel] | None = None

    @property
    def _contexts(self) -> tuple[Context, ...]:
        return (FORWARD,)

    def placement(self) -> runtime.Placement:
        return tensorflow_placement(self.kernel, fused=True)

    def embed(self, corpus: Corpus) -> NDArray[np.float32]:
        """The hidden layer after all words, summed over the directions (equations 4 to 6)."""
        network = self._kernel().network
        sums = corpus.counts @ self.W_.numpy()
        with on_device():
            h = network.activate(tf.constant(sums[:, None]), tf.constant(corpus.lengths, tf.float32))
            return tf.reduce_sum(h, axis=1).numpy()

    def log_likelihood(self, corpus: Corpus) -> NDArray[np.float64]:
        terms = self._kernel().log_probabilities(corpus.tokens)
        return np.bincount(corpus.tokens.rows, terms, len(corpus)).astype(np.float64)

    def word_log_probabilities(self, corpus: Corpus) -> list[NDArray[np.floating]]:
        return np.split(self._kernel().log_probabilities(corpus.tokens), corpus.tokens.offsets[1:])[:-1]

    def topic_weights(self) -> NDArray[np.float32]:
        return self.word_vectors().T

    def readable_topics(self) -> NDArray[np.float64]:
        self._fitted_inputs()
        return decoded_topics(self._kernel().network, self.hidden, self.seed)

    def word_vectors(self) -> NDArray[np.float32]:
        self._fitted_inputs()
        return self.W_.numpy()

    def _begin(self, train: Corpus, rng: np.random.Generator) -> Training:
        if self.order == "text" and not train.ordered:
            raise NotApplicable('order="text" needs a corpus that keeps the order of its words')
        self._initialise(train, rng)
        kernel = self._kernel()
        adam = Adam(kernel.network.weights)
        trainer = kernel.trainer(adam)
        steps = math.ceil(len(train) / self.batch_size)

        def batches(epoch: int, rng: np.random.Generator) -> Iterator[tuple[Batch, float]]:
            for step, rows in enumerate(np.array_split(rng.permutation(len(train)), steps), epoch * steps):
                tokens = train.tokens.take(rows)
                tokens = tokens.shuffled(rng) if self.order == "shuffled" else tokens
                left = 1 - step / (steps * self.epochs) if self.schedule == "linear" else 1
                batch = Batch.thinned(tokens, self.hidden, self.word_dropout, self.dropout, rng)
                yield batch, self.learning_rate * left

        def run_epoch(epoch: int, rng: np.random.Generator) -> float:
            return trainer.train(batches(epoch, rng), self.weight_decay) / len(train.tokens.ids)

        return Training(run_epoch, {"adam": adam.state})

    def _initialise(self, train: Corpus, rng: np.random.Generator) -> None:
        """Small random weights, under output biases that alone make the unigram model."""
        size, layers = len(train.vocabulary), len(self._contexts)
        unigram = (np.bincount(train.tokens.ids, minlength=size) + 1) / (len(train.tokens.ids) + size)
        self.leaves_ = rng.permutation(size)
        bias = Tree.from_leaves(self.leaves_).biases(unigram) if self.softmax == "tree" else np.log(unigram)
        self.W_ = variable(rng.normal(0, 0.001, (size, self.hidden)))
        self.U_ = variable(rng.normal(0, 0.001, (size, self.hidden)))
        self.b_ = variable(np.tile(bias, (layers, 1)))
        self.c_ = variable(np.zeros((layers, self.hidden)))

    def _dev_loss(self, dev: Corpus) -> float:
        if self.order == "shuffled":
            return super()._dev_loss(dev)
        return -float(np.mean(self.log_likelihood(dev) / dev.lengths))

    def _kernel(self) -> TensorFlowKernel | FusedKernel:
        """Kept between calls so that its steps are traced once, until the variables, tree or device change."""
        fused = self.placement().kernel == "fused"
        key = (self.W_.ref(), self.leaves_.tobytes(), device_name(), fused)
        if self._built is None or self._built[0] != key:
            tree = Tree.from_leaves(self.leaves_) if self.softmax == "tree" else None
            weights = self.W_, self.U_, self.b_, self.c_
            network = Network(*weights, self._contexts, tree, self.activation == "tanh", self.scaling)
            self._built = key, FusedKernel(network) if fused else TensorFlowKernel(network)
        return self._built[1]


class IDocNADE(DocNADE):
    """DocNADE in both directions: each word is predicted from those before it and from those after it."""

    name = "idocnade"
    citation = r"""@article{gupta2018document,
  author = {Gupta, Pankaj and Chaudhary, Yatin and Buettner, Florian and Sch{\"u}tze, Hinrich},
  title = {Document Informed Neural Autoregressive Topic Models with Distributional Prior},
  journal = {Proceedings of the AAAI Conference on Artificial Intelligence},
  volume = {33},
  number = {01},
  pages = {6505--6512},
  year = {2019},
  doi = {10.1609/aaai.v33i01.33016505}
}"""

    pseudo: bool = False
    """Predict each word from all the others with one hidden layer, as in the paper's supplement."""

    @property
    def likelihood_kind(self) -> LikelihoodKind:  # type: ignore[override]
        return "pseudo" if self.pseudo else "bound"

    @property
    def _contexts(self) -> tuple[Context, ...]:
        return (AROUND,) if self.pseudo else (FORWARD, BACKWARD)
