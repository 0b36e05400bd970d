import numpy as np
import pytest

from docgauge.benchmark.task import Subject
from docgauge.datasets.corpus import Corpus
from docgauge.datasets.dataset import Dataset, Labels
from docgauge.models.base import Model


class Given(Model):
    """Document i is the single word i, and embeds as row i of a table."""

    def fit(self, train, dev=None):
        return self

    def embed(self, corpus):
        return self.table_[corpus.tokens.ids]


@pytest.fixture(scope="session")
def given():
    """Makes a subject from (vectors, labels) for train, dev and test. Tuples of labels make it multi-label."""

    def make(train, dev, test, convert=np.asarray):
        splits = (train, dev, test)
        ends = np.cumsum([len(vectors) for vectors, _ in splits])
        vocabulary = [f"w{row}" for row in range(ends[-1])]
        corpora = [Corpus.from_ids(rows[:, None], vocabulary) for rows in np.split(np.arange(ends[-1]), ends[:-1])]
        columns = [np.fromiter(labels, object) for _, labels in splits]
        model = Given().fit(corpora[0])
        model.table_ = convert(np.concatenate([np.asarray(vectors, np.float32) for vectors, _ in splits]))
        return Subject(model, Dataset("given", *corpora, labels=Labels(*columns, isinstance(columns[0][0], tuple))))

    return make


@pytest.fixture(scope="session")
def blobs():
    """Makes (vectors, labels) for three splits, from overlapping clouds in correlated dimensions."""

    def make(multi=False, classes=4, sizes=(240, 60, 90)):
        rng = np.random.default_rng(0)
        centres, mixing = rng.normal(size=(classes, 8)), rng.normal(size=(8, 8))
        splits = []
        for size in sizes:
            held = [rng.choice(classes, rng.integers(1, 3) if multi else 1, replace=False) for _ in range(size)]
            vectors = np.array([centres[own].sum(axis=0) for own in held]) + rng.normal(size=(size, 8))
            labels = [tuple("abcdef"[label] for label in sorted(own)) for own in held]
            splits.append(((vectors @ mixing).astype(np.float32), labels if multi else [own[0] for own in labels]))
        return splits

    return make
