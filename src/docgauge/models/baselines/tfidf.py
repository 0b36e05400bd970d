"""The vector-space model."""

from typing import Self

from scipy import sparse

from docgauge.datasets.corpus import Corpus
from docgauge.models.base import Model
from docgauge.models.baselines.weighting import Frequency, inverse_document_frequency, weighted
from docgauge.models.space import Choice, Range
from docgauge.models.training import training_documents
from docgauge.settings import NonNegative


class TfIdf(Model):
    """Word counts weighted by inverse document frequency, as sparse rows of length one."""

    name = "tfidf"
    deterministic = True
    search_space = {"frequency": Choice("linear", "log", "binary"), "idf_power": Range(0.0, 2.0)}
    citation = """@article{salton1988term,
  author = {Salton, Gerard and Buckley, Christopher},
  title = {Term-weighting approaches in automatic text retrieval},
  journal = {Information Processing \\& Management},
  volume = {24},
  number = {5},
  pages = {513--523},
  year = {1988}
}"""

    frequency: Frequency = "log"
    """What a word that occurs n times counts for: n, 1 + ln n, or 1."""
    idf_power: NonNegative = 1.0
    """The power to which inverse document frequency is raised; 0 leaves it out."""

    def fit(self, train: Corpus, dev: Corpus | None = None) -> Self:
        self.word_weights_ = inverse_document_frequency(training_documents(train, self.name).counts) ** self.idf_power
        return self

    def embed(self, corpus: Corpus) -> sparse.csr_matrix:
        return weighted(corpus.counts, self.frequency, self.word_weights_)
