"""A corpus in three splits, with its labels beside it."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.corpus import Corpus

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


@dataclass(frozen=True, eq=False)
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
