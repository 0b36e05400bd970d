"""The Matlab Topic Modeling Toolbox: `WS` and `DS` give each token's word and document, and `WO` names the words."""

import io
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from docgauge.datasets.options import Reading
from docgauge.datasets.readers import Reader
from docgauge.datasets.readers.documents import Documents
from docgauge.datasets.readers.matrices import from_counts, name_words
from docgauge.datasets.readers.sidecars import sidecar
from docgauge.datasets.sources.files import File
from docgauge.errors import InputError


def read(file: File, reading: Reading) -> Iterator[Documents]:
    words, rows = (array.astype(np.int64) for array in _variables(file, "WS", "DS"))
    if len(words) != len(rows) or not len(words) or min(words.min(), rows.min()) < 1:
        raise InputError(f"{file.where}: WS and DS must have one length, and count from 1.")
    documents = from_counts(rows - 1, words - 1, np.ones(len(words)), (int(rows.max()), int(words.max())), file.where)
    if listed := sidecar(file, "words"):
        names = ["".join(word) for word in _variables(listed, "WO")[0]]
        documents.width = max(documents.width, len(names))
        name_words(documents, names, listed.where)
    yield documents


def _variables(file: File, *names: str) -> list[Any]:
    from scipy.io.matlab import MatReadError, loadmat

    content = io.BytesIO(file.read())
    try:
        variables = loadmat(content, variable_names=names)
        return [np.ravel(variables[name]) for name in names]
    except (KeyError, MatReadError, NotImplementedError, OSError, TypeError, ValueError, zlib.error):
        raise InputError(f"{file.where} is not a MATLAB 5 file that holds {' and '.join(names)}.") from None


READER = Reader(File, lambda file, reading: file.read(19) == b"MATLAB 5.0 MAT-file", read)
