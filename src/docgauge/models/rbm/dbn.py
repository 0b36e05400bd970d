"""The deep belief network: RBMs trained one upon another, then unrolled and fine-tuned."""

import numpy as np

from docgauge.datasets.corpus import Corpus
from docgauge.datasets.packed import Packed
from docgauge.models.rbm.autoencoder import Autoencoder
from docgauge.models.rbm.belief_network import BeliefNetwork, Trainer, occurrences
from docgauge.models.rbm.learner import pack
from docgauge.models.training import Training


class DBN(BeliefNetwork):
    """Deep belief network: stacked RBMs over word occurrences, fine-tuned as an autoencoder."""

    name = "dbn"

    def _begin(self, train: Corpus, rng: np.random.Generator) -> Training:
        matrix = occurrences(train)
        documents = pack(matrix)
        self._initialise(len(train.vocabulary), rng)
        self._network.set_word_rates(matrix.getnnz(axis=0), len(train))
        trainer = Trainer(self)

        def run_epoch(epoch: int, rng: np.random.Generator) -> float:
            # Pre-training belongs to the first pass, so that early stopping sees only fine-tuning.
            if epoch == 0:
                with trainer.pretraining():
                    self._pretrain(trainer, documents, rng)
            total = 0.0
            for done, rows in self._minibatches(len(train), rng):
                rate = self.learning_rate * self._decay((epoch + done) / self.epochs)
                total += len(rows) * trainer.fine_tune(documents.take(rows), rate, rng)[0]
            self.centre_ = self._read(Autoencoder.encode, matrix).mean(0)
            return total / len(train)

        return Training(run_epoch, {"adam": trainer.fine_tuning_state})

    def _pretrain(self, trainer: Trainer, documents: Packed, rng: np.random.Generator) -> None:
        """Greedily: each RBM is finished before the next one starts."""
        for depth in range(len(self.layers_)):
            for epoch in range(self.pretrain_epochs):
                for done, rows in self._minibatches(len(documents), rng):
                    rate = self.pretrain_rate * self._decay((epoch + done) / self.pretrain_epochs)
                    trainer.pretrain(documents.take(rows), range(depth, depth + 1), rate, rng)
