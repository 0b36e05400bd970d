"""Term weights for the vector-space baselines."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

Frequency = Literal["linear", "log", "binary"]


def inverse_document_frequency(counts: sparse.csr_matrix) -> NDArray[np.float64]:
    """1 + ln((1 + documents) / (1 + documents with the word))."""
    return TfidfTransformer().fit(counts).idf_.astype(np.float64)


def weighted(counts: sparse.csr_matrix, frequency: Frequency, word_weights: np.ndarray) -> sparse.csr_matrix:
    """float32 rows of length one, or zero for an empty document."""
    rows = counts.copy()
    local = {"linear": rows.data, "log": 1 + np.log(rows.data), "binary": 1}[frequency]
    rows.data = (local * word_weights[rows.indices]).astype(np.float32)
    return normalize(rows, copy=False) if rows.shape[0] else rows
