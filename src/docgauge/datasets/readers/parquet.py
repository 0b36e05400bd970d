"""Parquet."""

import io
from collections.abc import Iterator

from docgauge.datasets.options import Reading
from docgauge.datasets.readers import Reader
from docgauge.datasets.readers.arrow import from_batches
from docgauge.datasets.readers.documents import Documents
from docgauge.datasets.sources import limits
from docgauge.datasets.sources.files import File
from docgauge.errors import InputError


def read(file: File, reading: Reading) -> Iterator[Documents]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with file.open() as content:
        try:
            table = pq.ParquetFile(content if content.seekable() else io.BytesIO(content.read()), buffer_size=1 << 20)
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            limits.check_unpacked(file.where, sum(group.total_byte_size for group in groups), file.size)
            limits.check_matrix(file.where, documents=table.metadata.num_rows)
            yield from from_batches(
                table.schema_arrow,
                lambda names: table.iter_batches(1000, columns=names, use_threads=False),
                file,
                reading,
            )
        except (pa.ArrowException, UnicodeError) as error:
            raise InputError(f"{file.where} is not a whole Parquet file: {str(error).rstrip('.')}.") from None


READER = Reader(File, lambda file, reading: file.read(5) == b"PAR1\x15" or file.suffix == ".parquet", read)
