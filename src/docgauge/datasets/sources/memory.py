"""Documents from Python objects: texts, a DataFrame or a matrix of counts."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from docgauge.datasets.options import Options, Reading
from docgauge.datasets.prepare.tokens import checked_texts
from docgauge.datasets.readers.columns import Columns
from docgauge.datasets.readers.documents import Documents, concatenate, split_named
from docgauge.datasets.readers.matrices import from_counts
from docgauge.datasets.readers.rows import from_rows, parse_labels
from docgauge.errors import InputError


def from_memory(
    source: Any, labels: Iterable[object] | None, splits: Iterable[str] | None, options: Options
) -> Documents:
    if sparse.issparse(source) or (isinstance(source, np.ndarray) and source.ndim == 2):
        documents = _from_matrix(source)
    elif hasattr(source, "columns"):
        given = {key: "" for key, value in (("label_column", labels), ("split_column", splits)) if value is not None}
        documents = _from_frame(source, options.reading.model_copy(update=given))
    elif isinstance(source, Iterable) and not isinstance(source, dict | set | bytes):
        texts = checked_texts(source)
        documents = Documents([None] * len(texts), [None] * len(texts), texts)
    else:
        raise InputError(
            f"A dataset comes from a name, a path, texts, a DataFrame or a matrix, not a {type(source).__name__}."
        )
    if not len(documents):
        raise InputError("There are no documents.")
    if labels is not None:
        cells = _cells(labels, "labels", len(documents))
        documents.labels = parse_labels(cells, options.reading.label_separator, "labels, item", 0)
        if None in documents.labels:
            documents.first_unlabelled = f"labels, item {documents.labels.index(None)}"
    if splits is not None:
        cells = _cells(splits, "splits", len(documents))
        documents.splits = [split_named(str(cell), f"splits, item {row}") for row, cell in enumerate(cells)]
    return documents


def _from_matrix(matrix: Any) -> Documents:
    if matrix.dtype.kind not in "biuf":
        raise InputError("A matrix must hold counts. Give texts as a flat list.")
    entries = sparse.coo_matrix(matrix)
    return from_counts(entries.row, entries.col, entries.data, entries.shape, "The matrix")


def _from_frame(frame: Any, reading: Reading) -> Documents:
    notes: list[str] = []
    names = list(frame.columns)
    columns = Columns.find(names, reading, "The DataFrame", notes)
    texts, labels, splits = (
        [None] * len(frame) if column is None else _cells(frame[names[column]], "", len(frame))
        for column in (columns.text, columns.label, columns.split)
    )
    rows = zip(range(len(frame)), texts, labels, splits, strict=True)
    return concatenate(from_rows(rows, reading, "The DataFrame, row", notes))


def _cells(values: Any, name: str, length: int) -> list[object]:
    """Plain Python values, with a blank for whatever pandas calls missing."""
    import pandas as pd

    if isinstance(values, str) or not isinstance(values, Iterable) or getattr(values, "ndim", 1) != 1:
        raise InputError(f"`{name}` must be a flat list with one item for each document.")
    cells = [cell.tolist() if isinstance(cell, np.ndarray | np.generic) else cell for cell in values]
    if len(cells) != length:
        raise InputError(f"There are {length:,} documents, but {len(cells):,} {name}.")
    return ["" if not isinstance(cell, str) and pd.isna(cell) is True else cell for cell in cells]
