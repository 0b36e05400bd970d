"""Documents that come as a matrix of counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from docgauge.datasets.options import Reading, checked_vocabulary
from docgauge.datasets.packed import Packed
from docgauge.datasets.readers.documents import Documents
from docgauge.datasets.readers.sidecars import sidecar
from docgauge.datasets.sources import limits
from docgauge.datasets.sources.files import File
from docgauge.datasets.sources.plain_text import word_list
from docgauge.errors import InputError


def from_counts(rows: ArrayLike, words: ArrayLike, counts: ArrayLike, shape: tuple[int, int], where: str) -> Documents:
    """Unlabelled documents from the entries of a (documents, words) matrix, counted from 0."""
    limits.check_matrix(where, *shape)
    values = np.asarray(counts, np.float64)
    if (bad := ~np.isfinite(values) | (values < 0) | (values != np.rint(values))).any():
        raise InputError(
            f"{where}: document {np.asarray(rows)[bad][0] + 1:,} has the value {values[bad][0]:g}, "
            "which is not a count. The models need counts, and not weights such as TF-IDF."
        )
    limits.check_matrix(where, tokens=values.sum())
    matrix = sparse.csr_matrix((values.astype(np.int64), (rows, words)), shape)
    matrix.sum_duplicates()
    lengths = np.asarray(matrix.sum(axis=1)).ravel()
    if lengths.max(initial=0) > limits.DOCUMENT_TOKENS:
        raise InputError(
            f"{where}: document {lengths.argmax() + 1:,} has more tokens than the limit of {limits.DOCUMENT_TOKENS:,}."
        )
    tokens = Packed.from_lengths(np.repeat(matrix.indices, matrix.data), lengths)
    return Documents([None] * shape[0], [None] * shape[0], tokens=tokens, width=shape[1], ordered=False)


def with_words_beside(documents: Documents, file: File, reading: Reading) -> Documents:
    if words := sidecar(file, "words"):
        name_words(documents, word_list(words, reading.encoding), words.where)
    return documents


def name_words(documents: Documents, words: Sequence[str], where: str) -> None:
    if len(words) != documents.width:
        hint = " If the matrix has a row for each word, transpose it." if len(words) == len(documents) else ""
        raise InputError(f"{where} has {len(words):,} words, but the counts cover {documents.width:,}.{hint}")
    documents.vocabulary = checked_vocabulary(words, where)


def named_words(documents: Documents, given: Sequence[str] | None, first_id: int | None) -> Documents:
    """Once all files are read: ids that count from 0, and a name for each, from `given` if the source has none."""
    documents = replace(documents, notes=list(documents.notes))
    names = documents.vocabulary or given
    if documents.first_id_open and documents.tokens is not None:
        where, ids = documents.first_id_open, documents.tokens.ids
        has_zero = bool((ids == 0).any())
        if first_id is None and not has_zero and names and documents.width <= len(names):
            raise InputError(f"{where}: the word ids could count from 0 or from 1. Say which with --first-id.")
        if first_id == 1 and has_zero:
            raise InputError(f"{where} uses the word id 0, so --first-id cannot be 1.")
        shift = int(not has_zero) if first_id is None else first_id
        documents.tokens = Packed(ids - np.int32(shift), documents.tokens.offsets)
        documents.width = max(documents.width - shift, len(names or ()))
    elif documents.vocabulary is not None:
        return documents
    if names is None:
        documents.notes.append("The words have no names, so they are called w1, w2 and so on. --vocabulary names them.")
    name_words(documents, names or [f"w{number}" for number in range(1, documents.width + 1)], "The vocabulary")
    return documents
