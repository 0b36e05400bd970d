"""JSON Lines, or one JSON value: a list of records or texts, a table as pandas writes it, or splits of those."""

import json
import re
from collections.abc import Iterator
from typing import Any

from docgauge.datasets.notation import Numeral
from docgauge.datasets.options import Reading
from docgauge.datasets.readers import Reader, encoding_of, numbered_lines
from docgauge.datasets.readers.documents import Documents
from docgauge.datasets.readers.objects import from_items, from_object
from docgauge.datasets.sources.files import File
from docgauge.datasets.sources.plain_text import decode, preview
from docgauge.errors import InputError

_LINES = (".jsonl", ".ndjson")


def _as_spelt(record: dict[str, Any]) -> dict[str, Any]:
    return {key: json.dumps(value) if isinstance(value, bool) else value for key, value in record.items()}


_DECODER = json.JSONDecoder(
    object_hook=_as_spelt, parse_int=Numeral, parse_float=Numeral, parse_constant=lambda name: None, strict=False
)


def recognises(file: File, reading: Reading) -> bool:
    start = preview(file, reading.encoding)
    return file.suffix in (*_LINES, ".json") or bool(re.match(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:', start))


def read(file: File, reading: Reading) -> Iterator[Documents]:
    notes: list[str] = []
    start = preview(file, reading.encoding).lstrip()
    named_lines = file.suffix in _LINES and not start.startswith("[") and not re.match(r"\{\s*[\r\n]", start)
    # The start of most files shows that there are several values, and such a file is never held whole.
    if not (named_lines or reading.skip_rows or _has_several_values(start)):
        text = decode(file.read(), encoding_of(file, reading, notes), file.where).rstrip("\x1a")
        if text.strip() and not _has_several_values(text.lstrip()):
            value = _parsed(text, file, 1)
            items = value if isinstance(value, list | dict) else [value]
            return from_object(items, reading, file.where, notes, first=1)
    filled = ((number, line) for number, line in numbered_lines(file, reading, notes) if line.strip())
    lines = ((number, _parsed(line, file, number)) for number, line in filled)
    return from_items(lines, reading, f"{file.where}, line", notes)


def _has_several_values(text: str) -> bool:
    first = re.match(r"[^\r\n]*(?=[\r\n]\s*[^\s\x1a])", text)
    try:
        _DECODER.decode(first[0] if first else "")
    except (ValueError, RecursionError):
        return False
    return True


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


READER = Reader(File, recognises, read, rank=10)
