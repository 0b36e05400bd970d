"""Embeddings that were computed elsewhere, for the rows that `docgauge data --export` wrote."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.corpus import Corpus
from docgauge.datasets.export import exported_texts, read_exported_texts
from docgauge.errors import InputError
from docgauge.models.base import Model

_SPLITS = ("train", "dev", "test")


class Precomputed(Model):
    """Embeddings computed elsewhere: train.npy, dev.npy and test.npy in the parameter `folder`."""

    name = "precomputed"
    reads = "text"  # An export holds the texts, and what was done to them elsewhere is not known.
    deterministic = True

    folder: str
    """What `docgauge data NAME --export` wrote, with an array for each split added to it, row for row."""
    outside_data: bool = False
    """Whether what made the embeddings has learnt from other data. Reports then say so."""

    digests_: list[NDArray[np.bytes_]]
    vectors_: list[NDArray[np.float32]]

    @property
    def pretrained(self) -> bool:  # type: ignore[override]
        return self.outside_data

    def fit(self, train: Corpus, dev: Corpus | None = None) -> Self:
        self.digests_, self.vectors_ = self._read()
        return self

    def embed(self, corpus: Corpus) -> NDArray[np.float32]:
        """A whole split gets its own array. Other documents get the first row that has their text."""
        wanted = _digests(exported_texts(corpus))
        for digests, vectors in zip(self.digests_, self.vectors_, strict=True):
            if np.array_equal(wanted, digests):
                return vectors.copy()
        known, first = np.unique(np.concatenate(self.digests_), return_index=True)
        if absent := np.count_nonzero(~np.isin(wanted, known)):
            raise InputError(
                f"{absent:,} of {len(corpus):,} documents are not among the rows in {self.folder}. "
                "Export this very dataset, with the same options, and embed those rows."
            )
        return np.concatenate(self.vectors_)[first[np.searchsorted(known, wanted)]]

    def inputs_digest(self) -> str:
        # A saved model holds its vectors, and needs the folder no more.
        digests, vectors = (self.digests_, self.vectors_) if hasattr(self, "vectors_") else self._read()
        digest = hashlib.sha256()
        for array in (*digests, *vectors):
            digest.update(repr(array.shape).encode() + array.tobytes())
        return digest.hexdigest()

    def _read(self) -> tuple[list[NDArray[np.bytes_]], list[NDArray[np.float32]]]:
        folder = Path(self.folder).expanduser()
        texts = read_exported_texts(folder)
        splits = [split for split in _SPLITS if texts.get(split)]
        vectors = [_read_vectors(folder / f"{split}.npy", len(texts[split])) for split in splits]
        if len({each.shape[1] for each in vectors}) > 1:
            widths = ", ".join(f"{split}.npy {each.shape[1]}" for split, each in zip(splits, vectors, strict=True))
            raise InputError(f"The arrays in {folder} differ in their number of columns: {widths}.")
        return [_digests(texts[split]) for split in splits], vectors


def _read_vectors(file: Path, rows: int) -> NDArray[np.float32]:
    wanted = f"It must be an array of numbers with a row for each of the {rows:,} lines of {file.stem}.jsonl."
    try:
        with file.open("rb") as stream:
            array = np.lib.format.read_array(stream, allow_pickle=False)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. {wanted}") from None
    except (ValueError, EOFError):
        raise InputError(f"{file} is damaged, or holds Python objects. {wanted}") from None
    if array.dtype.kind not in "biuf" or array.ndim != 2 or len(array) != rows or not array.shape[1]:
        raise InputError(f"{file} holds {array.dtype} in shape {array.shape}. {wanted}")
    with np.errstate(over="ignore"):
        vectors = array.astype(np.float32)
    if (bad := np.flatnonzero(~np.isfinite(vectors).all(axis=1))).size:
        raise InputError(f"Row {bad[0]} of {file} is not finite in float32. Give a document with no words zeros.")
    return vectors


def _digests(texts: Iterable[str]) -> NDArray[np.bytes_]:
    return np.array([hashlib.sha256(text.encode(errors="surrogatepass")).digest() for text in texts], "S16")
