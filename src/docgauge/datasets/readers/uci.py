"""UCI bag of words: the numbers of documents, words and entries, then `document word count`, counted from 1."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.options import Reading
from docgauge.datasets.readers import Reader, numbered_lines
from docgauge.datasets.readers.documents import Documents
from docgauge.datasets.readers.matrices import from_counts, with_words_beside
from docgauge.datasets.sources import limits
from docgauge.datasets.sources.files import File
from docgauge.datasets.sources.plain_text import preview
from docgauge.errors import InputError

_START = re.compile(r"\s*([0-9]+[ \t]*[\r\n]\s*){3}([0-9]+[ \t]+[0-9]+[ \t]+\S+\s|$)")
_ENTRY = re.compile(r"\s*[0-9]{1,18}\s+[0-9]{1,18}\s+[0-9]{1,18}\s*")


def recognises(file: File, reading: Reading) -> bool:
    return file.name.startswith("docword") or bool(_START.match(preview(file, reading.encoding)))


def read(file: File, reading: Reading) -> Iterator[Documents]:
    filled = ((number, line) for number, line in numbered_lines(file, reading, []) if line.strip())
    header = [line.strip() for _, line in islice(filled, 3)]
    if len(header) < 3 or not all(re.fullmatch("[0-9]{1,30}", size) for size in header):
        raise InputError(f"{file.where} must open with three lines: the numbers of documents, words and entries.")
    documents, words, declared = map(int, header)
    limits.check_matrix(file.where, documents, words, declared)

    blocks = [np.empty((0, 3), np.int64)]
    while block := list(islice(filled, 100_000)):
        blocks.append(_entries(block, documents, words, file.where))
    rows, columns, counts = np.concatenate(blocks).T
    if len(counts) != declared:
        raise InputError(f"{file.where} declares {declared:,} entries, but holds {len(counts):,}.")
    yield with_words_beside(from_counts(rows - 1, columns - 1, counts, (documents, words), file.where), file, reading)


def _entries(block: list[tuple[int, str]], documents: int, words: int, where: str) -> NDArray[np.int64]:
    try:
        entries = np.loadtxt([line for _, line in block], np.int64, comments=None, ndmin=2).reshape(len(block), 3)
    except ValueError:
        number, line = next(((n, line) for n, line in block if not _ENTRY.fullmatch(line)), block[0])
        raise InputError(
            f"{where}, line {number}: expected a document, a word and a count, but found {line.strip()[:60]!r}."
        ) from None
    if (outside := ((entries[:, :2] < 1) | (entries[:, :2] > (documents, words))).any(axis=1)).any():
        raise InputError(
            f"{where}, line {block[outside.argmax()][0]}: documents run from 1 to {documents:,} and words "
            f"from 1 to {words:,}, and this entry is outside."
        )
    return entries


READER = Reader(File, recognises, read, rank=10)
