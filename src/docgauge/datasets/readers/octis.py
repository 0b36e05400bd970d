"""The layout of OCTIS: `corpus.tsv` has tokens, a split and a label on each line, and `vocabulary.txt` the words."""

from collections.abc import Iterator
from dataclasses import replace

from docgauge.datasets.options import Reading, read_vocabulary
from docgauge.datasets.packed import Packed
from docgauge.datasets.readers import Reader, member, table
from docgauge.datasets.readers.documents import SPLITS, Documents, concatenate
from docgauge.datasets.sources.files import File, Folder
from docgauge.datasets.sources.plain_text import preview
from docgauge.datasets.truth.meaning import may_be_several, one_or_several


def read(folder: Folder, reading: Reading) -> Iterator[Documents]:
    corpus = member(folder, "corpus.tsv")
    vocabulary = read_vocabulary(member(folder, "vocabulary.txt"), reading.encoding)
    ids = {word: index for index, word in enumerate(vocabulary)}
    documents = concatenate(table.read(corpus, _as_table(corpus, reading)))
    if reading.label_separator is None and _joins_labels(documents):
        documents.labels = [tuple(label.split()) if isinstance(label, str) else label for label in documents.labels]
        documents.notes.append("Spaces were taken to stand between labels. --label-separator none keeps them whole.")
    tokens = ([ids.get(word, len(ids)) for word in text.split()] for text in documents.texts or ())
    yield replace(documents, tokens=Packed.from_documents(tokens), vocabulary=vocabulary)


def _as_table(corpus: File, reading: Reading) -> Reading:
    """The file has no header. A spreadsheet may have changed its tabs, so the first row's split shows the delimiter."""
    first = next(iter(preview(corpus, reading.encoding).lstrip("\r\n").splitlines()[reading.skip_rows :]), "")
    rows = {mark: [cell.strip('" ') for cell in first.rstrip(mark).split(mark)] for mark in reading.delimiter or "\t;,"}
    fitting = (mark for mark, cells in rows.items() if len(cells) > 1 and cells[1].lower() in SPLITS)
    delimiter = next(fitting, reading.delimiter or "\t")
    width = len(rows[delimiter])
    # An empty label on the first row hides its column.
    columns = ("text", "split", "label", *["other"] * width)[: max(width, min(3, first.count(delimiter) + 1))]
    label = "label" if "label" in columns and reading.label_column != "" else ""
    return reading.model_copy(update={"columns": columns, "delimiter": delimiter, "label_column": label})


def _joins_labels(documents: Documents) -> bool:
    """OCTIS puts spaces between a document's labels, and does not record it. One label can hold a space too."""
    labels = {label: place for label, place in documents.places.items() if isinstance(label, str)}
    if any(" " in label and set(label.split()) <= labels.keys() for label in labels):
        return True
    if doubtful := may_be_several(labels, " "):
        raise one_or_several(labels[doubtful], doubtful, " ")
    return False


READER = Reader(Folder, lambda folder, reading: {"corpus.tsv", "vocabulary.txt"} <= folder.children.keys(), read)
