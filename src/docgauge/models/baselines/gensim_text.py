"""A corpus as gensim's word2vec and Doc2Vec read it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.corpus import Corpus

# gensim silently ignores a text's words beyond this many, so a longer document goes in as pieces.
LONGEST_PIECE = 10_000


class Pieces:
    """The unthinned words of each document, produced anew on each pass so that only the ids stay in memory."""

    def __init__(self, corpus: Corpus) -> None:
        self._sequences = corpus.sequences
        # A word's key is its id, which cannot collide with the padding word that gensim adds.
        self._keys = np.array([str(word) for word in range(len(corpus.vocabulary))], object)

    def of(self, row: int) -> list[list[str]]:
        words = self._keys[self._sequences[row]].tolist()
        return [words[start : start + LONGEST_PIECE] for start in range(0, len(words), LONGEST_PIECE)]

    def __iter__(self) -> Iterator[Any]:
        return (piece for row in range(len(self._sequences)) for piece in self.of(row))


def gensim_options(model: Any) -> dict[str, Any]:
    """The fields that both of our models have, by gensim's names."""
    return {
        "vector_size": model.hidden,
        "epochs": model.epochs,
        "window": model.window,
        "negative": model.negatives,
        "sample": model.sample,
        "alpha": model.learning_rate,
        "min_alpha": model.learning_rate / 250,
        "min_count": 1,
        "workers": 1,  # More would race.
        "seed": model.seed,
    }


def by_word_id(keys: list[str], rows: np.ndarray, vocabulary_size: int) -> NDArray[np.float32]:
    """(vocabulary, dimensions) from gensim's rows. A word that was never seen gets zeros."""
    vectors = np.zeros((vocabulary_size, rows.shape[1]), np.float32)
    words = [position for position, key in enumerate(keys) if key.isdigit()]
    vectors[[int(keys[position]) for position in words]] = rows[words]
    return vectors
