"""Documents that are the same, or nearly so."""

import html
import re
from collections.abc import Hashable, Iterable
from functools import cached_property

import numpy as np
import regex
from numpy.typing import NDArray

from docgauge.datasets.corpus import Corpus
from docgauge.datasets.packed import mix
from docgauge.datasets.prepare.tokeniser import beyond_ascii, fold
from docgauge.datasets.readers.documents import Documents

# What a repost adds or changes: links, mentions, hashtags and markup. Each is sought only in a text with its sign.
_TRIMMINGS = {
    ":": re.compile(r"https?://\S+"),
    "www.": re.compile(r"www\.\S+"),
    "@": re.compile(r"@[\w.]+"),
    "#": re.compile(r"#[a-z]\w*"),
    "<": re.compile(r"</?[a-z]+ ?/?>"),
}
_NOT_ALPHANUMERIC = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_OTHER_SIGN = regex.compile(r"[^\p{L}\p{M}\p{N}]")

RESEMBLANCE, FEWEST_WORDS, _BANDS = 0.8, 8, 5


def gist(text: str) -> Hashable:
    """Equal for texts that differ only in case, spacing, punctuation and trimmings. None for a blank one."""
    core = fold(html.unescape(text)).removeprefix("rt ")
    for sign, trimming in _TRIMMINGS.items():
        if sign in core:
            core = trimming.sub("", core)
    if not core.isascii():
        for sign in _OTHER_SIGN.findall("".join(beyond_ascii(core))):
            core = core.replace(sign, "")
    # Two bare links, or two rows of emoji, are not copies of each other.
    letters = core.encode().translate(None, _NOT_ALPHANUMERIC) or text.strip()
    return hash(letters) if letters else None


def first_copies(documents: Documents, rows: Iterable[int]) -> NDArray[np.int64]:
    """For each of these rows, the position among them of its first copy, which is its own if it has none."""
    texts, tokens = documents.texts, documents.tokens
    keys: Iterable[Hashable] = ()
    if texts is not None:
        keys = (gist(texts[row]) for row in rows)
    elif tokens is not None:
        keys = (hash(np.sort(tokens[row]).tobytes()) if len(tokens[row]) else None for row in rows)
    first: dict[Hashable, int] = {}
    return np.array([at if key is None else first.setdefault(key, at) for at, key in enumerate(keys)], np.int64)


class Copies:
    """The documents of one corpus, ready to be compared with those of others. Blank ones are copies of nothing."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    @cached_property
    def exact(self) -> list[Hashable]:
        """Equal for the same text but for case and spacing, or else for the same counts."""
        texts = self._corpus.texts
        if texts is None:
            return [key for key in self._gists if key is not None]
        return [hash(" ".join(text.lower().split())) for text in texts if text and not text.isspace()]

    def near_copies_of(self, other: "Copies") -> int:
        """How many of these documents have the gist of one in `other`, or most of its runs of three known words."""
        known = set(other._gists) - {None}
        found = {row for row, key in enumerate(self._gists) if key in known}
        for own, theirs in zip(self._bands, other._bands, strict=True):
            candidates = {key: row for row, key in theirs.items()}
            for row, key in own.items():
                if row not in found and key in candidates and self._resembles(row, other, candidates[key]):
                    found.add(row)
        return len(found)

    @cached_property
    def _gists(self) -> list[Hashable]:
        corpus = self._corpus
        if corpus.texts is not None:
            return list(map(gist, corpus.texts))
        digests = corpus.shuffled().tokens.digests().tolist()
        return [digest if length else None for digest, length in zip(digests, corpus.lengths, strict=True)]

    @cached_property
    def _shingles(self) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
        """A hash of each run of three words, and where each document's runs start and end."""
        words = self._corpus.sequences
        ids, rows = words.ids.astype(np.uint64), words.rows
        within = rows[:-2] == rows[2:]
        hashes = mix(mix(ids[:-2] << np.uint64(32) | ids[1:-1]) + ids[2:])[within]
        return hashes, np.searchsorted(rows[:-2][within], np.arange(len(words) + 1))

    @cached_property
    def _bands(self) -> list[dict[int, int]]:
        """MinHash (Broder, 1997): documents that resemble each other very likely agree in one of these, by row."""
        hashes, offsets = self._shingles
        rows = np.flatnonzero(np.diff(offsets))
        if not self._corpus.ordered or not len(rows):
            return [{} for _ in range(_BANDS)]
        long_enough = self._corpus.sequences.lengths[rows] >= FEWEST_WORDS
        # Multiplying by an odd number puts the hashes in another order.
        orders = mix(np.arange(2 * _BANDS, dtype=np.uint64)) | np.uint64(1)
        least = np.array([np.minimum.reduceat(hashes * order, offsets[rows])[long_enough] for order in orders])
        bands = mix(least[:_BANDS]) + least[_BANDS:]
        return [dict(zip(rows[long_enough].tolist(), band, strict=True)) for band in bands.tolist()]

    def _resembles(self, row: int, other: "Copies", other_row: int) -> bool:
        own, theirs = self._runs(row), other._runs(other_row)
        if len(own & theirs) < RESEMBLANCE * len(own | theirs):
            return False
        # Under a tiny vocabulary all long documents look alike.
        return len(set(self._corpus.sequences[row].tolist())) >= FEWEST_WORDS

    def _runs(self, row: int) -> set[int]:
        hashes, offsets = self._shingles
        return set(hashes[offsets[row] : offsets[row + 1]].tolist())
