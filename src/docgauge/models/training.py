"""The training loop that the iterative built-in models share."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from docgauge.datasets.corpus import Corpus
from docgauge.errors import InputError, TrainingDiverged
from docgauge.models import state
from docgauge.models.base import Model
from docgauge.progress import progress
from docgauge.settings import Count


@dataclass
class Training:
    """A fit in progress."""

    run_epoch: Callable[[int, np.random.Generator], float]
    """Makes pass number 0, 1, ... with the given randomness alone, and returns its mean loss."""
    state: dict[str, Any] = field(default_factory=dict)
    """What a resumed fit needs besides the weights, such as the optimiser. `run_epoch` reads it from here."""


class IterativeModel(Model):
    """A model that trains in passes. A subclass writes `_begin`, and `_dev_loss` unless it has a likelihood."""

    epochs: Count = 20
    patience: Count = 5
    """Training stops after this many looks at dev without an improvement."""

    def _begin(self, train: Corpus, rng: np.random.Generator) -> Training:
        """Set the weights to their starting values and prepare the passes over `train`."""
        raise NotImplementedError

    def _dev_loss(self, dev: Corpus) -> float:
        """What `fit` stops on: by default the logarithm of perplexity."""
        return -float(np.mean(self.log_likelihood(dev.shuffled()) / dev.lengths))

    def fit(self, train: Corpus, dev: Corpus | None = None) -> Self:
        """Train, and with `dev` keep the weights that do best on it."""
        checked = None if dev is None else dev.take(dev.lengths > 0)
        best_loss, best, stale = math.inf, None, 0
        with progress(self.fit_epochs(train, dev), self.name, self.epochs, "epoch") as bar:
            for epoch, report in enumerate(bar, 1):
                bar.set_postfix(report, refresh=False)
                if not checked or (epoch % self.check_every and epoch < self.epochs):
                    continue
                loss = self._dev_loss(checked)
                stale += 1
                if loss < best_loss:
                    best_loss, best, stale = loss, self.get_state(), 0
                elif stale >= self.patience:
                    break
        if best is not None:
            self.set_state(best)
        self._progress = None
        return self

    def fit_epochs(self, train: Corpus, dev: Corpus | None = None) -> Iterator[Mapping[str, float]]:
        return self.resume_epochs(train, dev, None)

    def checkpoint(self) -> dict[str, Any]:
        """Between two passes: all that `resume_epochs` needs to go on as if never stopped."""
        assert self._progress is not None, "no fit is in progress"
        done, training = self._progress
        return {
            "done": done,
            "weights": self.get_state(),
            "training": state.capture(training.state, self.name),
        }

    def resume_epochs(
        self, train: Corpus, dev: Corpus | None, checkpoint: Mapping[str, Any] | None
    ) -> Iterator[Mapping[str, float]]:
        """The passes of `fit_epochs` that follow `checkpoint`."""
        if isinstance(train, Corpus):
            train = training_documents(train, self.name)
        else:
            require_online(self)
        training = self._begin(train, np.random.default_rng([self.seed, 0]))
        if checkpoint is not None:
            self.set_state(checkpoint["weights"])
            training.state.update(state.restore(checkpoint["training"], into=training.state))
        for epoch in range(checkpoint["done"] if checkpoint else 0, self.epochs):
            # Each pass has randomness of its own, so a checkpoint need not hold a generator.
            loss = float(training.run_epoch(epoch, np.random.default_rng([self.seed, epoch + 1])))
            if not math.isfinite(loss):
                raise TrainingDiverged(
                    f"{self.name} diverged in epoch {epoch + 1}: its loss is {loss}. Try a lower learning_rate."
                )
            self._progress = (epoch + 1, training)
            yield {"loss": loss}
        self._progress = None

    _progress: tuple[int, Training] | None = None


def training_documents(train: Corpus, model: str) -> Corpus:
    """The documents that have a known word."""
    if not train.lengths.any():
        raise InputError(f"{model} has nothing to train on: no training document has a known word.")
    return train if train.lengths.all() else train.take(train.lengths > 0)


def require_online(model: Model) -> None:
    if not model.can("partial_fit"):
        raise InputError(f"{model.name} needs the whole corpus and cannot train on a stream. dbn-online can.")
