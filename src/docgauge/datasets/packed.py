"""Documents of word ids, end to end in one array."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Packed:
    """Document i is `ids[offsets[i]:offsets[i + 1]]`, which `packed[i]` returns."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def from_lengths(cls, ids: ArrayLike, lengths: ArrayLike) -> Self:
        return cls(np.asarray(ids, np.int32), np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    @classmethod
    def from_documents(cls, documents: Iterable[Sequence[int] | NDArray[np.integer]]) -> Self:
        rows = [np.asarray(document, np.int32) for document in documents]
        return cls.from_lengths(np.concatenate([np.empty(0, np.int32), *rows]), [len(row) for row in rows])

    @classmethod
    def join(cls, parts: Sequence["Packed"]) -> Self:
        """The documents of each part, one part after another."""
        return cls.from_lengths(np.concatenate([p.ids for p in parts]), np.concatenate([p.lengths for p in parts]))

    @classmethod
    def from_counts(cls, counts: sparse.csr_matrix) -> Self:
        """Each word as often as it is counted, in the order of the ids, so that a corpus's own order is lost."""
        repeats = counts.data.astype(np.int64)
        offsets = np.concatenate([[0], np.cumsum(repeats)])[counts.indptr]
        return cls(np.repeat(counts.indices, repeats).astype(np.int32), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> NDArray[np.int32]:
        row = range(len(self))[row]
        return self.ids[self.offsets[row] : self.offsets[row + 1]]

    def __iter__(self) -> Iterator[NDArray[np.int32]]:
        return (self[row] for row in range(len(self)))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @property
    def rows(self) -> NDArray[np.int64]:
        """The document of each token."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def take(self, rows: NDArray[np.integer]) -> Self:
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        positions = np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        return self.from_lengths(self.ids[positions], lengths)

    def keep(self, mask: NDArray[np.bool_]) -> Self:
        """The same documents, with only the tokens of this mask."""
        positions = np.flatnonzero(mask)
        return type(self)(self.ids[positions], np.searchsorted(positions, self.offsets).astype(np.int64))

    def count(self, vocabulary_size: int) -> sparse.csr_matrix:
        """(documents, vocabulary) float32 word counts."""
        ones = np.ones(len(self.ids), np.float32)
        # Summing works in place, so it gets copies.
        counts = sparse.csr_matrix((ones, self.ids.copy(), self.offsets.copy()), (len(self), vocabulary_size))
        counts.sum_duplicates()
        return counts

    def shuffled(self, rng: np.random.Generator) -> Self:
        """The words of each document in a fresh random order."""
        keys = self.rows << 32 | rng.integers(1 << 32, size=len(self.ids))
        return type(self)(self.ids[np.argsort(keys, kind="stable")], self.offsets)

    def digests(self, seed: int = 0) -> NDArray[np.uint64]:
        """A hash of each document's words in order, the same in every process and batch."""
        positions = np.arange(len(self.ids)) - np.repeat(self.offsets[:-1], self.lengths)
        terms = mix((positions << 32 | self.ids).astype(np.uint64))
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])
        return mix(np.diff(sums[self.offsets]) ^ mix(np.array([seed], np.uint64)))


def mix(x: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's output function: a bijection whose results look independent."""
    x = x + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return x ^ x >> np.uint64(31)
