"""The deep belief network, learnt from a stream with one minibatch in memory."""

import math
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np

from docgauge.datasets.corpus import Corpus, Stream
from docgauge.datasets.packed import Packed
from docgauge.errors import InputError, TrainingDiverged
from docgauge.models import state
from docgauge.models.rbm.belief_network import BeliefNetwork, Trainer, occurrences
from docgauge.models.space import Choice
from docgauge.models.training import Training
from docgauge.settings import Count


class _Arrival(NamedTuple):
    v: Packed
    epoch: float
    rng: np.random.Generator


class OnlineDBN(BeliefNetwork):
    """Deep belief network that learns from a stream, one minibatch at a time.

    The number of documents seen decides what a minibatch is used for. In the first `pretrain_epochs` epochs it gives
    every RBM a CD-1 update, and from then on it fine-tunes the unrolled network.
    """

    name = "dbn-online"
    search_space = {**BeliefNetwork.search_space, "batch_size": Choice(25, 50, None, 200)}  # None is 100 at most.

    epoch_size: Count = 10_000
    """The documents that count as an epoch when `partial_fit` starts the model. `fit` counts its own."""

    epoch_size_: int
    seen_: int
    learnt_: int
    """The documents seen that were not empty."""
    optimisers_: list[Any]

    _trainer: Trainer | None = None

    def partial_fit(self, batch: Corpus) -> Self:
        """Go on from where `fit` or the last call stopped. Past the end of the schedule, the final rate stays."""
        if not hasattr(self, "network_"):
            self._start(len(batch.vocabulary), self.epoch_size, np.random.default_rng([self.seed, 0]))
        # Pre-training has no loss, but the centre shows what became of its weights.
        if not (math.isfinite(self._learn(self._read_batches(batch))) and np.isfinite(self._centre()).all()):
            raise TrainingDiverged(f"{self.name} diverged. Try a lower learning_rate or pretrain_rate.")
        return self

    def set_state(self, learnt: Mapping[str, Any]) -> None:
        super().set_state(learnt)
        self._trainer = None

    def _begin(self, train: Corpus | Stream, rng: np.random.Generator) -> Training:
        self._start(len(train.vocabulary), len(train), rng)

        def run_epoch(epoch: int, rng: np.random.Generator) -> float:
            # Pre-training belongs to the first pass, so that early stopping sees only fine-tuning.
            for _ in range(1 if epoch else self.pretrain_epochs + 1):
                loss = self._learn(self._read_batches(train, rng))
                if not self.learnt_:
                    raise InputError(f"{self.name} has nothing to train on: no training document has a known word.")
            return loss

        return Training(run_epoch)

    def _start(self, words: int, epoch_size: int, rng: np.random.Generator) -> None:
        self._initialise(words, rng)
        self.epoch_size_, self.seen_, self.learnt_ = epoch_size, 0, 0
        self.optimisers_, self._trainer = [], None

    def _read_batches(self, source: Corpus | Stream, rng: np.random.Generator | None = None) -> Iterator[Corpus]:
        """One pass. A corpus in memory is drawn at random where `rng` is given; a stream comes as it is stored."""
        size = self._batch_size(self.epoch_size_)
        if not isinstance(source, Corpus):
            return source.batches(size)
        order = np.arange(len(source)) if rng is None else rng.permutation(len(source))
        return (source.take(order[start : start + size]) for start in range(0, len(order), size))

    def _learn(self, batches: Iterator[Corpus]) -> float:
        """Use each minibatch once. Returns their mean loss in fine-tuning."""
        trainer = self._current_trainer()
        tuned = 0
        for pretraining, arrivals in groupby(self._admit(batches), lambda new: new.epoch < self.pretrain_epochs):
            if pretraining:
                with trainer.pretraining():
                    for v, epoch, rng in arrivals:
                        rate = self.pretrain_rate * self._decay(epoch / self.pretrain_epochs)
                        trainer.pretrain(v, range(len(trainer.learners)), rate, rng)
            else:
                with trainer.tuner.session():
                    for v, epoch, rng in arrivals:
                        rate = self.learning_rate * self._decay((epoch - self.pretrain_epochs) / self.epochs)
                        trainer.tuner.learn(v, rate, rng)
                        tuned += len(v)
        return trainer.tuner.take_loss() / max(tuned, 1)

    def _admit(self, batches: Iterator[Corpus]) -> Iterator[_Arrival]:
        """Count each minibatch in, and drop its empty documents."""
        for batch in batches:
            # Randomness and schedule follow the count of documents, so it is no matter how calls divide a stream.
            epoch, rng = self.seen_ / self.epoch_size_, np.random.default_rng([self.seed, 0, 2, self.seen_])
            self.seen_ += len(batch)
            matrix = occurrences(batch)[batch.lengths > 0]
            if documents := matrix.shape[0]:
                if not self.learnt_:  # No session has begun yet, so the variables may be set.
                    self._network.calibrate(matrix)
                self.learnt_ += documents
                self.mean_document_ += (matrix.getnnz(axis=0) - documents * self.mean_document_) / self.learnt_
                yield _Arrival(Packed.from_counts(matrix), epoch, rng)

    def _current_trainer(self) -> Trainer:
        """The optimisers are part of the model's state, so that learning goes on unchanged after a save and a load."""
        if self._trainer is None:
            self._trainer = self._new_trainer()
            optimisers = [*(learner.state for learner in self._trainer.learners), self._trainer.tuner.optimiser.state]
            state.restore(state.capture(self.optimisers_, self.name), into=optimisers)
            self.optimisers_ = optimisers
        return self._trainer
