"""Documents from Python objects, with the labels and splits that were given beside them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from docgauge.datasets.notation import reordering_note
from docgauge.datasets.options import Options
from docgauge.datasets.readers.documents import Documents, concatenate, split_named
from docgauge.datasets.readers.objects import from_object, splits_among
from docgauge.errors import InputError


def from_memory(
    source: Any, labels: Iterable[object] | None, splits: Iterable[str] | None, options: Options
) -> Documents:
    given = {key: "" for key, value in (("label_column", labels), ("split_column", splits)) if value is not None}
    where = f"The {type(source).__name__}"
    documents = concatenate(from_object(source, options.reading.model_copy(update=given), where, [], first=0))
    if not len(documents):
        raise InputError("There are no documents.")
    if isinstance(labels, Mapping) and isinstance(source, Mapping):
        by_split = {split: labels[key] for key, split in splits_among(labels, "labels").items()}
        labels = []
        for split in splits_among(source, where).values():
            size = documents.splits.count(split)
            labels += _column(by_split.get(split, [None] * size), f"{split} labels", size)
    for what, values in (("labels", labels), ("splits", splits)):
        if hasattr(source, "iloc") and hasattr(values, "iloc"):
            documents.notes += reordering_note(source.index, values.index, what)  # type: ignore[union-attr]
    if labels is not None:
        documents.set_labels(enumerate(_column(labels, "labels", len(documents))), "labels, item")
    if splits is not None:
        cells = _column(splits, "splits", len(documents))
        documents.splits = [split_named(str(cell), f"splits, item {row}") for row, cell in enumerate(cells)]
    return documents


def _column(values: Any, name: str, length: int) -> list[object]:
    """One item for each document. That of a matrix is a row, and that of a DataFrame a record."""
    if isinstance(values, str | Mapping) or not hasattr(values, "__iter__"):
        raise InputError(f"`{name}` must be a list with one item for each document.")
    cells: list[object]
    if hasattr(values, "columns"):
        names = list(values.columns)
        rows = zip(*(values[column] for column in names), strict=True)
        cells = [dict(zip(names, row, strict=True)) if len(row) > 1 else row[0] for row in rows]
    else:
        cells = list(np.asarray(values.todense()) if sparse.issparse(values) else values)
    if len(cells) != length:
        raise InputError(f"There are {length:,} documents, but {len(cells):,} {name}.")
    return cells
