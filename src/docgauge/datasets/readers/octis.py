"""The layout of OCTIS: `corpus.tsv` has tokens, a split and a label on each line, and `vocabulary.txt` the words."""

from collections.abc import Iterator
from dataclasses import replace

from docgauge.datasets.options import Reading, read_vocabulary
from docgauge.datasets.packed import Packed
from docgauge.datasets.readers import Reader, member, numbered_lines
from docgauge.datasets.readers.documents import Documents
from docgauge.datasets.readers.rows import Row, from_rows
from docgauge.datasets.sources.files import Folder
from docgauge.errors import InputError


def read(folder: Folder, reading: Reading) -> Iterator[Documents]:
    corpus = member(folder, "corpus.tsv")
    vocabulary = read_vocabulary(member(folder, "vocabulary.txt"), reading.encoding)
    ids = {word: index for index, word in enumerate(vocabulary)}
    notes: list[str] = []

    def rows() -> Iterator[Row]:
        width = None
        for number, line in numbered_lines(corpus, reading, notes):
            cells = line.split("\t")
            width = width or min(3, len(cells))
            if len(cells) != width:
                raise InputError(
                    f"{corpus.where}, line {number}: this row has {len(cells)} cells, where {width} belong. "
                    "They are the text, the split and the label."
                )
            text, split, label = [*cells, None, None][:3]
            yield number, text, label, split

    for chunk in from_rows(rows(), reading, f"{corpus.where}, line", notes):
        documents = ([ids.get(word, len(ids)) for word in text.split()] for text in chunk.texts or ())
        yield replace(chunk, tokens=Packed.from_documents(documents), vocabulary=vocabulary)


READER = Reader(Folder, lambda folder, reading: {"corpus.tsv", "vocabulary.txt"} <= folder.children.keys(), read)
