"""Pretrained word vectors. gensim's reader would hold all of a file of gigabytes; this keeps the wanted words."""

import bz2
import gzip
import io
import lzma
import re
import statistics
import unicodedata
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.sources.plain_text import detect_encoding
from docgauge.errors import DocgaugeWarning, InputError

Entry = tuple[str, Any]
"""A word, which may be blank, and its numbers."""

_LONGEST_LINE = 1 << 20
_SAMPLE = 1 << 18
_MOST_DIMENSIONS = 1 << 14
_NUMBER = re.compile(rb"[-+]?([\d.,]+(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_HEADER = re.compile(rb"\s*(\d+)[ \t]+(\d+)[ \t\r]*(?:\n|$)")
_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_OTHER_FORMATS = {
    b"PK\x03\x04": "it is a zip archive. Unpack it, and name the file of vectors inside",
    b"\xba\x16\x4f\x2f": "it is a fastText model. Name the .vec file that goes with it",
    b"\x80": "it is a pickle, as gensim's `save` writes. Write it with `save_word2vec_format`",
}


def existing(path: Path) -> Path:
    path = path.expanduser()
    if not path.is_file():
        raise InputError(f"There is no file of word vectors at {path}.")
    return path


def read_vectors(path: Path, vocabulary: Sequence[str]) -> NDArray[np.float32]:
    """(vocabulary, dimensions) from word2vec's text or binary format or GloVe's, compressed or not.

    A word takes the entry spelt exactly like it, else the first that differs only in case or form, else zeros.
    """
    path = existing(path)
    try:
        with _open(path) as stream:
            found, garbled = _matched(_entries(stream), vocabulary)
    except (ValueError, EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path} is not a file of word vectors in word2vec's or GloVe's format: {error}.") from None
    if not found:
        raise InputError(f"{path} has a vector for none of the {len(vocabulary):,} words of the vocabulary.")
    rows = np.stack(list(found.values()))
    if not np.isfinite(rows).all():
        raise InputError(f"{path} holds a vector that is not finite.")
    if missing := len(vocabulary) - len(found):
        message = f"{path.name} lacks {missing:,} of the {len(vocabulary):,} words, which get zero vectors."
        if garbled:
            message += f" {garbled:,} of its own could not be decoded: save it as UTF-8."
        warnings.warn(message, DocgaugeWarning, stacklevel=2)
    vectors = np.zeros((len(vocabulary), rows.shape[1]), np.float32)
    vectors[list(found)] = rows
    return vectors


def _matched(entries: Iterator[Entry], vocabulary: Sequence[str]) -> tuple[dict[int, NDArray[np.float32]], int]:
    """The closest entry for each row of the vocabulary that has one, and how many words could not be decoded."""
    rows = defaultdict(list)
    for row, word in enumerate(vocabulary):
        rows[_folded(word)].append(row)
    found, closeness, garbled = {}, dict[int, tuple[bool, bool]](), 0
    for spelling, numbers in entries:
        garbled += "\ufffd" in spelling
        for row in rows.get(_folded(spelling), ()):
            word = unicodedata.normalize("NFC", spelling)
            exact, but_for_case = word == vocabulary[row], word.lower() == vocabulary[row].lower()
            if exact or row not in found or (exact, but_for_case) > closeness[row]:
                try:
                    found[row], closeness[row] = np.array(numbers, np.float32), (exact, but_for_case)
                except ValueError:
                    raise ValueError(f"the vector of {word!r} holds something that is no number like -0.25") from None
    return found, garbled


def _folded(word: str) -> str:
    # İ folds to i and a combining dot.
    return unicodedata.normalize("NFKC", word).casefold().replace("i\u0307", "i").replace("\u2019", "'")


def _open(path: Path) -> Any:
    with path.open("rb") as stream:
        start = stream.read(8)
    return next((opener for magic, opener in _COMPRESSED.items() if start.startswith(magic)), open)(path, "rb")


def _entries(stream: IO[bytes]) -> Iterator[Entry]:
    sample = stream.read(_SAMPLE)
    stream.seek(0)
    for magic, advice in _OTHER_FORMATS.items():
        if sample.startswith(magic):
            raise ValueError(advice)
    header = _HEADER.match(sample)
    if header and not _looks_like_text(sample[header.end() :]):
        stream.seek(header.end())
        entries = _binary_entries(stream, _checked(int(header[2])))
    else:
        encoding = detect_encoding(sample)
        start = sample.decode(encoding, "replace").encode().replace(b"\r", b"\n")
        header = _HEADER.match(start)
        # Without a header, the usual line decides, and not a first one that is odd.
        sizes = [len(line.split()) - 1 for line in start.splitlines() if line[:1].strip()]
        dimensions = int(header[2]) if header else statistics.mode(sizes or [0])
        lines = _lines(io.TextIOWrapper(stream, encoding, "replace"))
        if header:
            next(lines)
        entries = _text_entries(lines, _checked(dimensions))
    words = blanks = 0
    for word, numbers in entries:
        if word:
            words += 1
            yield word, numbers
        else:
            blanks += 1
    if header and not words <= int(header[1]) <= words + blanks:
        raise ValueError(f"its header promises {int(header[1]):,} vectors and it holds {words + blanks:,}")


def _checked(dimensions: int) -> int:
    if not 0 < dimensions <= _MOST_DIMENSIONS:
        raise ValueError("its first line is neither a header nor a vector, with spaces between its numbers")
    return dimensions


def _looks_like_text(body: bytes) -> bool:
    """Whether most lines end in a number, so that no one odd line decides."""
    ends = [line.split()[-1] for line in body.splitlines() if line.strip()]
    return 2 * sum(bool(_NUMBER.fullmatch(end)) for end in ends) >= len(ends)


def _lines(text: IO[str]) -> Iterator[tuple[int, bytes]]:
    """Numbered, without the empty ones. As bytes, they split at ASCII spaces alone: a word may hold others."""
    with text:
        for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), 1):
            if line.strip():
                yield number, line.encode()


def _text_entries(lines: Iterator[tuple[int, bytes]], dimensions: int) -> Iterator[Entry]:
    for number, line in lines:
        fields = line.split()
        word, numbers = fields[:-dimensions], fields[-dimensions:]
        is_blank = len(fields) == dimensions and line[:1].isspace() and _NUMBER.fullmatch(fields[0])
        # A few of GloVe's words hold spaces, but one that seems to end in a number is a line with one too many.
        is_long = len(word) > 1 and _NUMBER.fullmatch(word[-1]) and word[-1].strip(b".,")
        if is_long or not (word or is_blank):
            raise ValueError(f"line {number} is not a word and {dimensions} numbers: it has {len(fields)} fields")
        yield b" ".join(word).decode(), numbers


def _binary_entries(stream: IO[bytes], dimensions: int) -> Iterator[Entry]:
    size, pending = 4 * dimensions, b""
    while len(pending) <= _LONGEST_LINE and (chunk := stream.read(_LONGEST_LINE)):
        pending, start = pending + chunk, 0
        while 0 <= (space := pending.find(b" ", start)) < len(pending) - size:
            word = pending[start:space].strip().decode(errors="replace")
            yield word, np.frombuffer(pending, "<f4", dimensions, space + 1)
            start = space + 1 + size
        pending = pending[start:]
    if pending.strip():
        raise ValueError("it ends in the middle of a vector")
