"""Turns the rows of any table into documents, so that every format treats labels and splits alike."""

import ast
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from docgauge.datasets.options import Reading
from docgauge.datasets.readers.columns import Columns, plain
from docgauge.datasets.readers.documents import Documents, Label, split_named
from docgauge.datasets.sources import limits
from docgauge.errors import InputError

Row = tuple[int, object, object, object]
"""A number for messages, then the text, the label and the split. None stands for a column that is not there."""

_CHUNK_ROWS, _CHUNK_CHARACTERS = 1000, 1 << 22


def from_cells(
    header: Sequence[object],
    header_number: int,
    body: Iterable[tuple[int, Sequence[object]]],
    reading: Reading,
    where: str,
    notes: list[str],
) -> Iterator[Documents]:
    """`where` is what stands before a row's number in a message, such as `data.csv, line`."""
    columns = Columns.find(header, reading, f"{where} {header_number}", notes)
    heading, text_name = [plain(name) for name in header], str(header[columns.text]).strip()

    def rows() -> Iterator[Row]:
        for number, cells in body:
            text, label, split = (
                None if column is None else "" if column >= len(cells) or cells[column] is None else cells[column]
                for column in (columns.text, columns.label, columns.split)
            )
            start = str(text)[:200].strip()
            if not start and all(map(is_blank, cells)) and (len(header) > 1 or not reading.keep_blank):
                continue
            # Files that were joined end to end repeat their header.
            if start == text_name and len(header) > 1 and [plain(cell) for cell in cells[: len(header)]] == heading:
                notes[:] = dict.fromkeys([*notes, "A row that repeats the header was skipped."])
                continue
            yield number, text, label, split

    return from_rows(rows(), reading, where, notes)


def from_rows(rows: Iterable[Row], reading: Reading, where: str, notes: list[str]) -> Iterator[Documents]:
    """Documents in chunks, so that a stream never holds many."""
    labels = LabelParser(reading.label_separator, where)
    splits: dict[object, str | None] = {None: None}
    texts: list[str] = []
    chunk, characters = Documents([], [], texts, notes=notes), 0
    for number, cell, label_cell, split_cell in rows:
        text = cell if isinstance(cell, str) else _scalar(cell, "text", f"{where} {number}")
        if len(text) > limits.DOCUMENT_CHARACTERS:
            raise limits.too_long(f"{where} {number}")
        split = split_cell if split_cell is None else str(split_cell)
        if split not in splits:
            splits[split] = split_named(str(split), f"{where} {number}")
        label = labels.parse(label_cell, number)
        if label is None and splits[split] != "unlabelled" and not chunk.first_unlabelled:
            chunk.first_unlabelled = f"{where} {number}"
        texts.append(text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text)
        chunk.labels.append(label)
        chunk.splits.append(splits[split])
        characters += len(text)
        if len(texts) >= _CHUNK_ROWS or characters >= _CHUNK_CHARACTERS:
            yield chunk
            texts = []
            chunk, characters = Documents([], [], texts, notes=notes), 0
    labels.refuse_unsplit_lists()
    yield chunk


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


class LabelParser:
    """Labels are text: `NA`, `01` and `1.0` stay as they are written."""

    def __init__(self, separator: str | None, where: str) -> None:
        self._separator, self._where = separator, where
        self._seen: dict[str, tuple[Label, int]] = {}

    def parse(self, cell: object, number: int) -> Label:
        if cell is None:
            return None
        if isinstance(cell, list | tuple | set | frozenset):
            return _several(_scalar(name, "label", f"{self._where} {number}") for name in cell)
        text = cell if isinstance(cell, str) else _scalar(cell, "label", f"{self._where} {number}")
        if text not in self._seen:
            self._seen[text] = self._from_text(text), number
        return self._seen[text][0]

    def _from_text(self, text: str) -> Label:
        if self._separator:
            return _several(text.split(self._separator))
        # This is how pandas writes a list into a cell.
        if self._separator is None and re.fullmatch(r"\[(\s*('[^']*'|\"[^\"]*\"|\d+)\s*(,|(?=\])))*\]", text.strip()):
            with suppress(SyntaxError, ValueError):
                return _several(map(str, ast.literal_eval(text.strip())))
        return _name(text) or None

    def refuse_unsplit_lists(self) -> None:
        """`a|b` beside `a` and `b` is either a third label or both of them."""
        if self._separator is not None:
            return
        first = {label: number for label, number in reversed(self._seen.values()) if isinstance(label, str)}
        for separator in "|;,":
            parts = {label: {part.strip() for part in label.split(separator)} for label in first}
            uses = Counter(part for held in parts.values() for part in held)
            for label in sorted(first, key=first.__getitem__):
                if len(parts[label]) > 1 and all(uses[part] > 1 for part in parts[label]):
                    raise InputError(
                        f"{self._where} {first[label]}: {label!r} may be one label or several. "
                        f"Give --label-separator {separator!r} for several, or --label-separator none for one."
                    )


def parse_labels(cells: Iterable[object], separator: str | None, where: str, first: int) -> list[Label]:
    parser = LabelParser(separator, where)
    labels = [parser.parse(cell, number) for number, cell in enumerate(cells, first)]
    parser.refuse_unsplit_lists()
    return labels


def _name(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def _several(names: Iterable[str]) -> Label:
    return tuple(sorted({_name(name) for name in names} - {""})) or None


def _scalar(cell: object, role: str, where: str) -> str:
    if isinstance(cell, list | tuple | set | dict | bytes):
        raise InputError(f"{where}: the {role} is {cell!r:.60}, where text belongs. See --{role}-column.")
    return "" if cell is None else str(cell)
