"""Parquet."""

import io
import math
from collections.abc import Iterator
from itertools import count

from docgauge.datasets.options import Reading
from docgauge.datasets.readers import Reader
from docgauge.datasets.readers.columns import Columns
from docgauge.datasets.readers.documents import Documents
from docgauge.datasets.readers.rows import Row, from_rows
from docgauge.datasets.sources import limits
from docgauge.datasets.sources.files import File
from docgauge.errors import InputError


def read(file: File, reading: Reading) -> Iterator[Documents]:
    notes: list[str] = []
    return from_rows(_rows(file, reading, notes), reading, f"{file.where}, row", notes)


def _rows(file: File, reading: Reading, notes: list[str]) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with file.open() as content:
        try:
            table = pq.ParquetFile(content if content.seekable() else io.BytesIO(content.read()), buffer_size=1 << 20)
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            limits.check_unpacked(file.where, sum(group.total_byte_size for group in groups), file.size)
            limits.check_matrix(file.where, documents=table.metadata.num_rows)
            names = table.schema_arrow.names
            found = Columns.find(names, reading, file.where, notes)
            wanted = [None if at is None else names[at] for at in (found.text, found.label, found.split)]
            numbers = count(1)
            for batch in table.iter_batches(1000, columns=list(filter(None, wanted)), use_threads=False):
                cells = ([None] * len(batch) if n is None else map(_cell, batch[n].to_pylist()) for n in wanted)
                yield from ((next(numbers), text, label, split) for text, label, split in zip(*cells, strict=True))
        except (pa.ArrowException, UnicodeError) as error:
            raise InputError(f"{file.where} is not a whole Parquet file: {str(error).rstrip('.')}.") from None


def _cell(value: object) -> object:
    return "" if value is None or (isinstance(value, float) and math.isnan(value)) else value


READER = Reader(File, lambda file, reading: file.read(5) == b"PAR1\x15" or file.suffix == ".parquet", read)
