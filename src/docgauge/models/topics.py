"""The words that stand for a topic."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def leading_words(weights: ArrayLike, count: int) -> list[NDArray[np.int64]]:
    """For each row of (topics, vocabulary) weights, the ids of its `count` leading words, or of as many as it has.

    Words that share the topic's lowest weight, or one weight with half the vocabulary, do not lead. Only the order
    of the vocabulary would choose among them, and its first words are the commonest, which cohere in any text.
    """
    topics = []
    for row in np.asarray(weights, np.float64):
        best = np.argsort(-row, kind="stable")[:count]
        rising = np.sort(row)
        ties = np.searchsorted(rising, row[best], "right") - np.searchsorted(rising, row[best], "left")
        is_filler = (ties > 1) & ((row[best] == rising[0]) | (2 * ties > len(row)))
        topics.append(best[: np.argmax(is_filler)] if is_filler.any() else best)
    return topics
