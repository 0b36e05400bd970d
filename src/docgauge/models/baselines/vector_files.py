"""Pretrained word vectors. gensim's reader would hold all of a file of gigabytes; this keeps the wanted words."""

import gzip
import unicodedata
import warnings
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from docgauge.errors import DocgaugeWarning, InputError

_LONGEST_LINE = 1 << 20
_MOST_DIMENSIONS = 1 << 14
_PRINTABLE = bytes(range(32, 127)) + b"\t\r\n"


def existing(path: Path) -> Path:
    path = path.expanduser()
    if not path.is_file():
        raise InputError(f"There is no file of word vectors at {path}.")
    return path


def read_vectors(path: Path, vocabulary: Sequence[str]) -> NDArray[np.float32]:
    """(vocabulary, dimensions) from word2vec's text or binary format or GloVe's, gzipped or not.

    A word takes the entry spelt exactly like it, else the first that differs only in case, else zeros.
    """
    path = existing(path)
    wanted = {word: row for row, word in enumerate(vocabulary)}
    found: dict[int, np.ndarray] = {}
    try:
        with _open(path) as stream:
            for raw, numbers in _entries(stream):
                word = unicodedata.normalize("NFC", raw.decode(errors="replace"))
                row = wanted.get(word, wanted.get(word.lower()))
                if row is not None and (word in wanted or row not in found):
                    found[row] = np.array(numbers, np.float32)
    except (ValueError, EOFError, OSError, zlib.error) as error:
        raise InputError(f"{path} is not a file of word vectors in word2vec's or GloVe's format: {error}.") from None
    if not found:
        raise InputError(f"{path} has a vector for none of the {len(vocabulary):,} words of the vocabulary.")
    rows = np.stack(list(found.values()))
    if not np.isfinite(rows).all():
        raise InputError(f"{path} holds a vector that is not finite.")
    if missing := len(vocabulary) - len(found):
        message = f"{path.name} lacks {missing:,} of the {len(vocabulary):,} words, which get zero vectors."
        warnings.warn(message, DocgaugeWarning, stacklevel=2)
    vectors = np.zeros((len(vocabulary), rows.shape[1]), np.float32)
    vectors[list(found)] = rows
    return vectors


def _open(path: Path) -> Any:
    with path.open("rb") as stream:
        zipped = stream.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")


def _entries(stream: IO[bytes]) -> Iterator[tuple[bytes, Any]]:
    first = stream.readline(_LONGEST_LINE).split()
    headed = len(first) == 2 and first[0].isdigit() and first[1].isdigit()
    dimensions = int(first[1]) if headed else len(first) - 1
    if not 0 < dimensions <= _MOST_DIMENSIONS:
        raise ValueError("its first line is neither a header nor a vector")
    if not headed:
        stream.seek(0)
        yield from _text_entries(stream, dimensions, first_line=1)
        return
    start = stream.tell()
    second = stream.readline(_LONGEST_LINE).split()
    stream.seek(start)
    is_text = len(second) == dimensions + 1 and not b"".join(second[1:]).translate(None, _PRINTABLE)
    count = 0
    for entry in _text_entries(stream, dimensions, first_line=2) if is_text else _binary_entries(stream, dimensions):
        count += 1
        yield entry
    if count != int(first[0]):
        raise ValueError(f"its header promises {int(first[0]):,} vectors and it holds {count:,}")


def _text_entries(stream: IO[bytes], dimensions: int, first_line: int) -> Iterator[tuple[bytes, Any]]:
    for number, line in enumerate(iter(lambda: stream.readline(_LONGEST_LINE), b""), first_line):
        # From the right, since a few of GloVe's words hold spaces.
        if fields := line.rsplit(None, dimensions):
            if len(fields) != dimensions + 1:
                raise ValueError(f"line {number} is not a word and {dimensions} numbers")
            yield fields[0], fields[1:]


def _binary_entries(stream: IO[bytes], dimensions: int) -> Iterator[tuple[bytes, Any]]:
    size, pending = 4 * dimensions, b""
    while len(pending) <= _LONGEST_LINE and (chunk := stream.read(_LONGEST_LINE)):
        pending, start = pending + chunk, 0
        while 0 <= (space := pending.find(b" ", start)) < len(pending) - size:
            yield pending[start:space].strip(), np.frombuffer(pending, "<f4", dimensions, space + 1)
            start = space + 1 + size
        pending = pending[start:]
    if pending.strip():
        raise ValueError("it ends in the middle of a vector")
