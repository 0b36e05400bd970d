"""From text to word ids, by a recipe."""

import string
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, pairwise

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.corpus import Corpus
from docgauge.datasets.packed import Packed
from docgauge.datasets.prepare.cleaning import clean
from docgauge.datasets.recipe import WORDS, Recipe
from docgauge.datasets.sources import limits
from docgauge.errors import InputError

UNKNOWN, DROPPED = -1, -2
_BLOCK_TOKENS = 1 << 18
# Makes ASCII letters small and the rest of ASCII spaces, and leaves the bytes of other characters alone.
_ASCII_LETTERS = bytes(byte if byte > 127 or chr(byte).isalpha() else 32 for byte in range(256)).lower()


def encode(texts: Iterable[str], vocabulary: Sequence[str], recipe: Recipe) -> Corpus:
    """One row for each text, over a vocabulary that is already chosen."""
    return Encoder(vocabulary, recipe).encode(texts)


class Encoder:
    """A vocabulary and a recipe, ready for many batches."""

    def __init__(self, vocabulary: Sequence[str], recipe: Recipe) -> None:
        self.vocabulary, self.recipe = tuple(vocabulary), recipe
        self._ids = {word: index for index, word in enumerate(self.vocabulary)}
        self._ids |= dict.fromkeys(dropped_words(recipe), DROPPED)

    def encode(self, texts: Iterable[str]) -> Corpus:
        cleaned = [clean(text, self.recipe.clean) for text in checked_texts(texts)]
        types, tokens = tokenise(cleaned, self.recipe)
        return self.corpus(tokens, self.translate(types), cleaned)

    def translate(self, types: Sequence[str]) -> NDArray[np.int32]:
        """The id of each of these words, or UNKNOWN, or DROPPED."""
        return np.array([self._ids.get(word, UNKNOWN) for word in types], np.int32)

    def corpus(
        self, tokens: Packed, translation: NDArray[np.int32], texts: list[str] | None, ordered: bool = True
    ) -> Corpus:
        ids = translation[tokens.ids]
        sequences = _keep(Packed(ids, tokens.offsets), ids >= 0)
        unknown = np.diff(np.searchsorted(np.flatnonzero(ids == UNKNOWN), tokens.offsets))
        thinned = thin(sequences) if self.recipe.counts == "log" else sequences
        return Corpus(self.vocabulary, thinned, sequences, unknown.astype(np.int64), self.recipe, ordered, texts)


def checked_texts(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str | bytes) or hasattr(texts, "columns") or not isinstance(texts, Iterable):
        raise InputError(f"Give a list of texts, not a {type(texts).__name__}.")
    checked = list(texts)
    for row, text in enumerate(checked):
        if not isinstance(text, str):
            raise InputError(f"Text {row} is {text!r:.60}, which is not a string.")
        if len(text) > limits.DOCUMENT_CHARACTERS:
            raise limits.too_long(f"Text {row}")
    return checked


def normalise(text: str, lowercase: bool) -> str:
    text = unicodedata.normalize("NFC", text)
    # A small letter can compose with a mark that its capital could not.
    return unicodedata.normalize("NFC", text.lower()) if lowercase else text


def tokeniser(recipe: Recipe) -> Callable[[str], list[str]]:
    """Splits a text into tokens. Those among `dropped_words` are still there."""
    import regex

    find = regex.compile(recipe.token_pattern).findall
    if recipe.token_pattern != WORDS or not recipe.lowercase:
        return lambda text: find(normalise(text, recipe.lowercase))

    def words(text: str) -> list[str]:
        # Several times faster than the pattern, and equal to it but for single letters.
        if text.isascii():
            return text.encode().translate(_ASCII_LETTERS).decode().split()
        pieces = normalise(text, lowercase=True).encode("utf-8", "replace").translate(_ASCII_LETTERS).decode().split()
        tokens = []
        for piece in pieces:
            if piece.isascii():
                tokens.append(piece)
            else:
                tokens += find(piece)
        return tokens

    return words


def dropped_words(recipe: Recipe) -> frozenset[str]:
    """Tokens that count as neither known nor unknown."""
    never = {"", *string.ascii_lowercase} if recipe.token_pattern == WORDS else {""}
    if recipe.stop_words == "english":
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return frozenset(never | ENGLISH_STOP_WORDS)
    return frozenset(never | {normalise(word, recipe.lowercase) for word in recipe.stop_words or ()})


def tokenise(texts: Iterable[str], recipe: Recipe) -> tuple[list[str], Packed]:
    """Every distinct token, and the documents as indices into those."""
    split = tokeniser(recipe)
    types: defaultdict[str, int] = defaultdict(count().__next__)
    ids, offsets = array("i"), array("q", [0])
    for text in texts:
        ids.fromlist(list(map(types.__getitem__, split(text))))
        offsets.append(len(ids))
    return list(types), Packed(np.asarray(ids, np.int32), np.asarray(offsets, np.int64))


def thin(sequences: Packed) -> Packed:
    """Log counts: a word that occurs n times keeps its first round(ln(1 + n)) occurrences."""
    keep = np.empty(len(sequences.ids), bool)
    for start, block in _blocks(sequences):
        keys = block.rows << 32 | block.ids
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        sizes = np.diff(firsts, append=len(keys))
        ends = firsts + np.rint(np.log1p(sizes)).astype(np.int64)
        keep[start + order] = np.arange(len(keys)) < np.repeat(ends, sizes)
    return _keep(sequences, keep)


def _keep(tokens: Packed, mask: NDArray[np.bool_]) -> Packed:
    positions = np.flatnonzero(mask)
    return Packed(tokens.ids[positions], np.searchsorted(positions, tokens.offsets).astype(np.int64))


def _blocks(tokens: Packed) -> Iterator[tuple[int, Packed]]:
    """Whole documents, few enough that sorting their tokens stays in the processor's cache."""
    cuts = np.searchsorted(tokens.offsets, np.arange(0, len(tokens.ids), _BLOCK_TOKENS))
    rows = np.unique(np.append(cuts, len(tokens)))
    for first, last in pairwise(rows):
        offsets = tokens.offsets[first : last + 1]
        yield offsets[0], Packed(tokens.ids[offsets[0] : offsets[-1]], offsets - offsets[0])
