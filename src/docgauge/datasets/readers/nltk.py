"""NLTK's categorised corpora: each line of `cats.txt` has the path of a document and then its labels."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from docgauge.datasets.options import Reading
from docgauge.datasets.readers import Reader, member
from docgauge.datasets.readers.documents import SPLITS, Documents
from docgauge.datasets.readers.folder import read_files
from docgauge.datasets.sources.files import File, Folder, descend
from docgauge.datasets.sources.plain_text import word_list
from docgauge.datasets.truth.written import Named
from docgauge.errors import InputError


def recognises(folder: Folder, reading: Reading) -> bool:
    # A folder of essays may have one about cats.
    index = folder.children.get("cats.txt")
    first = index.read(200).decode("latin-1").split()[:1] if isinstance(index, File) else []
    return any(path.split("/")[0] in folder.children for path in first)


def read(folder: Folder, reading: Reading) -> Iterator[Documents]:
    index = member(folder, "cats.txt")
    files: list[tuple[File, object, str | None]] = []
    for path, *labels in sorted(line.split() for line in word_list(index, reading.encoding) if line):
        file = descend(folder, PurePosixPath(path))
        if not isinstance(file, File):
            raise InputError(f"{index.where} lists {path!r}, which is a folder.")
        files.append((file, Named(tuple(labels)), SPLITS.get(path.split("/")[0].lower())))
    return read_files(files, reading, folder.where)


READER = Reader(Folder, recognises, read)
