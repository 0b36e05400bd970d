"""A corpus in three splits, with its labels beside it."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.corpus import Corpus
from docgauge.datasets.prepare.tokens import encode

Split = Literal["train", "dev", "test"]


@dataclass(frozen=True, eq=False)
class Labels:
    """Row for row with each split: a string a document, or with `multi` a tuple of strings."""

    train: NDArray[np.object_]
    dev: NDArray[np.object_]
    test: NDArray[np.object_]
    multi: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        """Every label of any split, sorted."""
        held = {*self.train, *self.dev, *self.test}
        return tuple(sorted({name for row in held for name in row} if self.multi else held))

    def indicator(self, split: Split) -> NDArray[np.bool_]:
        """(documents, names): which labels each document carries."""
        column = {name: index for index, name in enumerate(self.names)}
        labels = getattr(self, split)
        matrix = np.zeros((len(labels), len(column)), bool)
        for row, held in enumerate(labels):
            matrix[row, [column[name] for name in held] if self.multi else column[held]] = True
        return matrix

    def fingerprint(self, split: Split) -> str:
        """A hash of one split's labels, row for row."""
        return _digest(getattr(self, split).tolist())


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    name: str
    train: Corpus
    dev: Corpus
    test: Corpus
    labels: Labels | None = None
    unlabelled: Corpus | None = None
    """Further documents to train on. No task scores them."""
    warnings: tuple[str, ...] = ()
    about: dict[str, str] = field(default_factory=dict)
    """From the card: title, source, terms and citation (BibTeX)."""

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(corpus):,} {split}" for split, corpus in self.splits.items())
        return f"<Dataset {self.name!r}: {sizes} documents over {len(self.train.vocabulary):,} words>"

    @property
    def splits(self) -> dict[str, Corpus]:
        """Train, dev and test by name, and the unlabelled documents if there are any."""
        scored = {"train": self.train, "dev": self.dev, "test": self.test}
        return scored if self.unlabelled is None else scored | {"unlabelled": self.unlabelled}

    @cached_property
    def training(self) -> Corpus:
        """What a model is fitted on: train, then the unlabelled documents."""
        return self.train if self.unlabelled is None else self.train.followed_by(self.unlabelled)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of every split and its labels. The name, the card and the file's format are no part of it."""
        labels = self.labels and [self.labels.fingerprint(split) for split in get_args(Split)]
        return _digest([[corpus.fingerprint for corpus in self.splits.values()], labels])

    def encode(self, texts: Iterable[str]) -> Corpus:
        """New texts by this dataset's recipe and vocabulary, one row for each."""
        return encode(texts, self.train.vocabulary, self.train.recipe)


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()
