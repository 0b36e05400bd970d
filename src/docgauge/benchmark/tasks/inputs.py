"""What several tasks read from a dataset or a model, checked."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from docgauge.benchmark.task import Subject
from docgauge.datasets.corpus import Corpus
from docgauge.datasets.dataset import Dataset, Split
from docgauge.errors import InputError, Lacking, TrainingDiverged
from docgauge.models.base import Model
from docgauge.models.topics import leading_words

_ABILITIES = {"embed": "embedding", "log_likelihood": "likelihood", "topic_weights": "topics"}


def require(model: Model, ability: str) -> None:
    """Raise what calling that method would, if the model lacks it."""
    if not model.can(ability):
        raise Lacking(model.name, _ABILITIES[ability])


def indicators(data: Dataset, *splits: Split) -> list[NDArray[np.bool_]]:
    """The (documents, labels) indicator of each split."""
    if data.labels is None:
        raise Lacking(data.name, "labels")
    matrices = [data.labels.indicator(split) for split in splits]
    for split, matrix in zip(splits, matrices, strict=True):
        if not matrix.any():
            raise Lacking(data.name, f"labelled {split} documents")
    return matrices


def embedding(model: Model, corpus: Corpus) -> Any:
    """What `Subject.embedding` gives, for documents outside any dataset."""
    return Subject(model, Dataset("texts", corpus, corpus, corpus)).embedding("test")


def word_vectors(model: Model) -> NDArray[np.float32]:
    """(vocabulary, dimensions)."""
    vectors = np.asarray(model.word_vectors(), np.float32)
    if vectors.ndim != 2 or len(vectors) != len(model.vocabulary):
        raise InputError(f"{model.name} gave {len(model.vocabulary)} words vectors of shape {vectors.shape}.")
    if not np.isfinite(vectors).all():
        raise TrainingDiverged(f"{model.name} gave a word vector that is not finite.")
    return vectors


def topics(model: Model, words: int) -> list[NDArray[np.int64]]:
    """The ids of each topic's leading words, of which it may have fewer than `words`, or none."""
    weights = np.asarray(model.topic_weights(), np.float64)
    if weights.ndim != 2 or not len(weights) or weights.shape[1] != len(model.vocabulary):
        raise InputError(f"{model.name} gave topics over {len(model.vocabulary)} words in shape {weights.shape}.")
    if np.isnan(weights).any():
        raise TrainingDiverged(f"{model.name} gave a topic weight that is not a number.")
    return leading_words(weights, words)
