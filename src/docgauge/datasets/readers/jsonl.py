"""JSON Lines, or one JSON list, of objects or of strings."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from docgauge.datasets.options import Reading
from docgauge.datasets.readers import Reader, encoding_of, numbered_lines
from docgauge.datasets.readers.columns import Columns, roles_in
from docgauge.datasets.readers.documents import Documents
from docgauge.datasets.readers.rows import Row, from_rows
from docgauge.datasets.sources.files import File
from docgauge.datasets.sources.plain_text import decode, preview
from docgauge.errors import InputError

_KEYS_WITHIN = 1000
# Numbers stay as they are written, so the label 1.0 is not the label 1.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None, strict=False)


def recognises(file: File, reading: Reading) -> bool:
    start = preview(file, reading.encoding)
    return file.suffix in (".jsonl", ".ndjson", ".json") or bool(re.match(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:', start))


def read(file: File, reading: Reading) -> Iterator[Documents]:
    notes: list[str] = []
    items: Iterator[tuple[int, Any]]
    if preview(file, reading.encoding).lstrip().startswith("["):
        text = decode(file.read(), encoding_of(file, reading, notes), file.where)
        where, items = f"{file.where}, item", enumerate(_parsed(text, file, 1), 1)
    else:
        filled = ((number, line) for number, line in numbered_lines(file, reading, notes) if line.strip())
        where, items = f"{file.where}, line", ((number, _parsed(line, file, number)) for number, line in filled)
    return from_rows(_rows(items, reading, where, notes), reading, where, notes)


def _parsed(text: str, file: File, first_line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{file.where}, line {first_line + error.lineno - 1}: this is not JSON "
            f"({error.msg}, column {error.colno}). Give one object on each line, or one list of objects."
        ) from None
    except RecursionError:
        raise InputError(f"{file.where}, line {first_line}: this JSON is nested too deeply.") from None


def _rows(items: Iterator[tuple[int, Any]], reading: Reading, where: str, notes: list[str]) -> Iterator[Row]:
    objects = ((number, _object(item, reading, where, number)) for number, item in items)
    first = list(islice(objects, _KEYS_WITHIN))
    if not first:
        return
    keys = list(dict.fromkeys(key for _, record in first for key in record))
    columns = Columns.find(keys, reading, f"{where} {first[0][0]}", notes)
    text, label, split = (None if at is None else keys[at] for at in (columns.text, columns.label, columns.split))
    known = set(keys)
    for number, record in chain(first, objects):
        if text not in record:
            raise InputError(f"{where} {number}: there is no {text!r} here. See --text-column.")
        if not record.keys() <= known:
            for role in roles_in(list(record.keys() - known), reading) - {"text"}:
                if getattr(columns, role) is None and getattr(reading, f"{role}_column") != "":
                    raise InputError(
                        f"{where} {number}: this is the first record with a {role}. "
                        f"Give every record one, if only null, or ignore it with --{role}-column none."
                    )
            known |= record.keys()
        yield number, record[text], label and _spelt(record.get(label)), split and (record.get(split) or "")


def _object(record: Any, reading: Reading, where: str, number: int) -> dict[str, Any]:
    if isinstance(record, str):
        return {reading.text_column or "text": record}
    if not isinstance(record, dict):
        raise InputError(f'{where} {number}: expected an object such as {{"text": "...", "label": "..."}}.')
    return record


def _spelt(label: Any) -> Any:
    return json.dumps(label) if isinstance(label, bool) else label


READER = Reader(File, recognises, read, rank=10)
