"""SVMlight and LIBSVM: a label, or several with commas between, then `word:count` pairs.

scikit-learn's parser is not used, because it turns labels into floats and guesses each file's first id alone.
"""

import re
from array import array
from collections.abc import Iterator

import numpy as np

from docgauge.datasets.options import Reading, read_vocabulary
from docgauge.datasets.readers import Reader, numbered_lines
from docgauge.datasets.readers.documents import Documents
from docgauge.datasets.readers.matrices import from_counts
from docgauge.datasets.readers.sidecars import sidecar
from docgauge.datasets.sources import limits
from docgauge.datasets.sources.files import File
from docgauge.datasets.sources.plain_text import preview
from docgauge.errors import InputError

_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_LINE = re.compile(rf"\s*([^\s:]+(?!\S))?\s*+(?:qid:\S+\s*)?((?:[0-9]{{1,18}}:{_NUMBER}(?!\S)\s*)*+)")


def recognises(file: File, reading: Reading) -> bool:
    if file.suffix in (".svm", ".svmlight", ".libsvm", ".feat"):
        return True
    # The preview may end in the middle of a pair, so only the first few of a line count.
    top = re.sub(r"#.*", "", preview(file, reading.encoding)).splitlines()[:20]
    matches = [_LINE.fullmatch(" ".join(line.split()[:20])) for line in top]
    return all(matches[:3]) and any(match and match[2] for match in matches)


def read(file: File, reading: Reading) -> Iterator[Documents]:
    labels: list[tuple[int, object]] = []
    numbers, lengths = array("d"), []
    for number, whole in numbered_lines(file, reading, []):
        line = whole.partition("#")[0].strip()
        if not line:
            continue
        if not (match := _LINE.fullmatch(line)):
            raise InputError(f"{file.where}, line {number}: expected a label and word:count pairs: {line[:60]!r}.")
        label = None if reading.label_column == "" else match[1]
        labels.append((number, label.split(",") if label and reading.label_separator is None else label))
        pairs = match[2].replace(":", " ").split()
        numbers.extend(map(float, pairs))
        lengths.append(len(pairs) // 2)
    words, counts = np.asarray(numbers).reshape(-1, 2).T
    width = int(words.max(initial=0)) + 1
    limits.check_matrix(file.where, words=width)
    rows = np.repeat(np.arange(len(labels)), lengths)
    documents = from_counts(rows, words.astype(np.int64), counts, (len(labels), width), file.where)
    documents.set_labels(labels, f"{file.where}, line")
    documents.first_id_open = file.where
    if listed := sidecar(file, "words"):
        documents.vocabulary = read_vocabulary(listed, reading.encoding)
    yield documents


READER = Reader(File, recognises, read, rank=10)
