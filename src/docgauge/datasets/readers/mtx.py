"""Matrix Market, with a row for each document."""

import io
import re
from collections.abc import Iterator

from docgauge.datasets.options import Reading
from docgauge.datasets.readers import Reader, numbered_lines
from docgauge.datasets.readers.documents import Documents
from docgauge.datasets.readers.matrices import from_counts, with_words_beside
from docgauge.datasets.sources import limits
from docgauge.datasets.sources.files import File
from docgauge.datasets.sources.plain_text import preview
from docgauge.errors import InputError


def recognises(file: File, reading: Reading) -> bool:
    return file.suffix == ".mtx" or preview(file, reading.encoding).lstrip().lower().startswith("%%matrixmarket")


def read(file: File, reading: Reading) -> Iterator[Documents]:
    from scipy import sparse
    from scipy.io import mminfo, mmread

    text = "".join(" ".join(line.split()) + "\n" for _, line in numbered_lines(file, reading, []))
    # SciPy reads "1.5" in an integer matrix as 1, where `from_counts` would refuse it.
    banner, _, body = text.lstrip().partition("\n")
    content = f"{re.sub('(unsigned-)?integer', 'real', banner, flags=re.IGNORECASE)}\n{body}".encode()
    try:
        documents, words, entries, _, field, _ = mminfo(io.BytesIO(content))
        limits.check_matrix(file.where, documents, words, entries)
        if field == "complex":
            raise ValueError("its values are complex")
        if entries > len(content):
            raise ValueError("it declares more entries than it holds")
        matrix = sparse.coo_matrix(mmread(io.BytesIO(content)))
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise InputError(f"{file.where} is not a Matrix Market file of counts: {str(error).rstrip('.')}.") from None
    yield with_words_beside(from_counts(matrix.row, matrix.col, matrix.data, matrix.shape, file.where), file, reading)


READER = Reader(File, recognises, read)
