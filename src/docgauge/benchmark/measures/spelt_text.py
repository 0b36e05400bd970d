"""A text in which words are found by their spelling, so that models with different vocabularies compare on it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.corpus import Corpus
from docgauge.datasets.packed import Packed
from docgauge.datasets.prepare.tokeniser import Tokeniser, fold
from docgauge.datasets.prepare.tokens import tokenise


@dataclass(frozen=True)
class SpeltText:
    """All words of some documents, whatever their recipe's vocabulary, stop words and case."""

    ids: dict[str, int]
    """By folded spelling, for the words that occur."""
    documents: Packed

    @classmethod
    def of(cls, corpora: Iterable[Corpus]) -> Self:
        ids: dict[str, int] = {}
        parts = []
        for corpus in corpora:
            words, tokens = _all_words(corpus)
            translation = np.zeros(len(words), np.int32)
            for word in np.unique(tokens.ids):
                translation[word] = ids.setdefault(fold(words[word]), len(ids))
            parts.append(Packed(translation[tokens.ids], tokens.offsets))
        return cls(ids, Packed.join(parts))

    def find(self, words: Iterable[str]) -> NDArray[np.int64]:
        """The ids of those of these folded words that occur."""
        return np.array([self.ids[word] for word in words if word in self.ids], np.int64)

    def commonest(self, count: int) -> NDArray[np.int64]:
        frequencies = np.bincount(self.documents.ids)
        return self.find(sorted(self.ids, key=lambda word: (-frequencies[self.ids[word]], word))[:count])


def _all_words(corpus: Corpus) -> tuple[Sequence[str], Packed]:
    """With stop words and unknown words in their places, so that a window spans the same under every recipe."""
    is_whole = corpus.recipe.stop_words is None and not corpus.unknown.any()
    if corpus.texts is None or is_whole:
        return corpus.vocabulary, corpus.sequences
    tokeniser = Tokeniser(corpus.recipe.model_copy(update={"stop_words": None}))
    words, tokens = tokenise(corpus.texts, tokeniser)
    is_word = np.array([not tokeniser.drops(word) for word in words], bool)
    return words, tokens.keep(is_word[tokens.ids])
