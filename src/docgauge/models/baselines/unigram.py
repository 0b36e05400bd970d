"""The reference for perplexity."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.corpus import Corpus
from docgauge.models.base import Model
from docgauge.settings import Positive


class Unigram(Model):
    """Word frequencies with add-one smoothing: every word is drawn alike, whatever the document."""

    name = "unigram"
    deterministic = True
    likelihood_kind = "exact"
    citation = """@book{manning1999foundations,
  author = {Manning, Christopher D. and Sch{\\"u}tze, Hinrich},
  title = {Foundations of Statistical Natural Language Processing},
  publisher = {MIT Press},
  year = {1999}
}"""

    smoothing: Positive = 1.0
    """Added to the count of every word."""

    def fit(self, train: Corpus, dev: Corpus | None = None) -> Self:
        counts = np.bincount(train.tokens.ids, minlength=len(train.vocabulary)) + self.smoothing
        self.log_probabilities_ = np.log(counts / counts.sum())
        return self

    def log_likelihood(self, corpus: Corpus) -> NDArray[np.float64]:
        return corpus.counts @ self.log_probabilities_

    def word_log_probabilities(self, corpus: Corpus) -> list[NDArray[np.floating]]:
        return [self.log_probabilities_[document] for document in corpus.tokens]
