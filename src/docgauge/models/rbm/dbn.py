"""The deep belief network: RBMs trained one upon another, then unrolled and fine-tuned."""

from itertools import product

import numpy as np

from docgauge.datasets.corpus import Corpus
from docgauge.datasets.packed import Packed
from docgauge.models.rbm.belief_network import BeliefNetwork, Trainer, occurrences
from docgauge.models.training import Training


class DBN(BeliefNetwork):
    """Deep belief network: stacked RBMs over word occurrences, fine-tuned as an autoencoder."""

    name = "dbn"

    def _begin(self, train: Corpus, rng: np.random.Generator) -> Training:
        matrix = occurrences(train)
        documents = Packed.from_counts(matrix)
        self._initialise(len(train.vocabulary), rng)
        self._network.calibrate(matrix)
        self.mean_document_ = matrix.getnnz(axis=0) / len(train)
        trainer = self._new_trainer()

        def run_epoch(epoch: int, rng: np.random.Generator) -> float:
            # Pre-training belongs to the first pass, so that early stopping sees only fine-tuning.
            if epoch == 0:
                self._pretrain(trainer, documents, rng)
            with trainer.tuner.session():
                for done, rows in self._minibatches(len(train), rng):
                    rate = self.learning_rate * self._decay((epoch + done) / self.epochs)
                    trainer.tuner.learn(documents.take(rows), rate, rng)
            return trainer.tuner.take_loss() / len(train)

        return Training(run_epoch, {"adam": trainer.tuner.optimiser.state})

    def _pretrain(self, trainer: Trainer, documents: Packed, rng: np.random.Generator) -> None:
        """Greedily: each RBM is finished before the next one starts."""
        with trainer.pretraining():
            for depth, epoch in product(range(len(trainer.learners)), range(self.pretrain_epochs)):
                for done, rows in self._minibatches(len(documents), rng):
                    rate = self.pretrain_rate * self._decay((epoch + done) / self.pretrain_epochs)
                    trainer.pretrain(documents.take(rows), range(depth, depth + 1), rate, rng)
