"""Matrix Market, with a row for each document."""

import io
from collections.abc import Iterator

from docgauge.datasets.options import Reading
from docgauge.datasets.readers import Reader
from docgauge.datasets.readers.documents import Documents
from docgauge.datasets.readers.matrices import from_counts, with_sidecars
from docgauge.datasets.sources import limits
from docgauge.datasets.sources.decoding import detect_encoding, lines, preview
from docgauge.datasets.sources.files import File
from docgauge.errors import InputError


def recognises(file: File, reading: Reading) -> bool:
    return file.suffix == ".mtx" or preview(file, reading.encoding).lstrip().lower().startswith("%%matrixmarket")


def read(file: File, reading: Reading) -> Iterator[Documents]:
    from scipy import sparse
    from scipy.io import mminfo, mmread

    text = "".join(f"{line.strip()}\n" for line in lines(file, reading.encoding or detect_encoding(file, [])))
    # SciPy reads "1.5" in an integer matrix as 1, where `from_counts` would refuse it.
    banner, _, body = text.lstrip().partition("\n")
    content = f"{banner.replace('integer', 'real')}\n{body}".encode()
    try:
        documents, words, entries, _, field, _ = mminfo(io.BytesIO(content))
        limits.check_matrix(file.where, documents, words, entries)
        if field == "complex" or entries > len(content):
            raise ValueError(
                "its values are complex" if field == "complex" else "it declares more entries than it holds"
            )
        matrix = sparse.coo_matrix(mmread(io.BytesIO(content)))
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise InputError(f"{file.where} is not a Matrix Market file of counts: {str(error).rstrip('.')}.") from None
    yield with_sidecars(from_counts(matrix.row, matrix.col, matrix.data, matrix.shape, file.where), file, reading)


READER = Reader(File, recognises, read)
