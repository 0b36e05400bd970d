"""Labels: the truth for retrieval, classification and clustering."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.truth import Split


@dataclass(frozen=True, eq=False)
class Labels:
    """Row for row with each split: a string a document, or with `multi` a tuple of strings."""

    train: NDArray[np.object_]
    dev: NDArray[np.object_]
    test: NDArray[np.object_]
    multi: bool = False

    @classmethod
    def of(cls, splits: Sequence[Sequence[str | Sequence[str]]]) -> Self:
        """From the name, or names, of each document of train, dev and test."""
        named = [[(row,) if isinstance(row, str) else tuple(sorted(row)) for row in split] for split in splits]
        multi = any(len(row) > 1 for split in named for row in split)
        train, dev, test = (np.fromiter((row if multi else row[0] for row in split), object) for split in named)
        return cls(train, dev, test, multi)

    @property
    def names(self) -> tuple[str, ...]:
        """Every label of any split, sorted."""
        return tuple(sorted({*self.counts("train"), *self.counts("dev"), *self.counts("test")}))

    def counts(self, split: Split) -> Counter[str]:
        rows = getattr(self, split)
        return Counter((name for row in rows for name in row) if self.multi else rows)

    def indicator(self, split: Split) -> NDArray[np.bool_]:
        """(documents, names): which labels each document carries."""
        column = {name: index for index, name in enumerate(self.names)}
        labels = getattr(self, split)
        matrix = np.zeros((len(labels), len(column)), bool)
        for row, held in enumerate(labels):
            matrix[row, [column[name] for name in held] if self.multi else column[held]] = True
        return matrix

    def fingerprint(self, split: Split) -> str:
        return hashlib.sha256(json.dumps(getattr(self, split).tolist()).encode()).hexdigest()

    def without_test(self) -> Self:
        return replace(self, test=self.test[:0])

    def holding_out(self, held: NDArray[np.bool_]) -> Self:
        return replace(self, train=self.train[~held], dev=self.train[held])
