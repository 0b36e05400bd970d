"""A document's label as its source has it, before the whole column shows what it means."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from docgauge.datasets.notation import is_blank, is_list
from docgauge.errors import InputError

_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*|,0+)?|\.[0-9]+)([eE][-+][0-9]{2})?")


@dataclass(frozen=True)
class Named:
    """Labels that are beyond doubt, such as the name of a folder."""

    names: tuple[str, ...]


@dataclass(frozen=True)
class ByColumn:
    """What each of several columns, or keys of an object, holds."""

    values: tuple[tuple[str, str], ...]


Written = str | tuple[str, ...] | Named | ByColumn | None
"""A string is one cell, a tuple is a list in its own order, and None is a gap."""


def written_label(value: Any, where: str) -> Written:
    if is_blank(value):
        return None
    if isinstance(value, Named):
        return Named(tuple(_text(name, where) for name in value.names))
    if isinstance(value, Mapping):
        return ByColumn(tuple((_text(key, where), _text(held, where)) for key, held in value.items()))
    if isinstance(value, set | frozenset):
        return tuple(sorted(_text(item, where) for item in value))
    if is_list(value):
        return tuple(_text(item, where) for item in value)
    return _text(value, where)


def class_names(value: Any, names: list[str]) -> Any:
    """The numbers of a Hugging Face `ClassLabel` as its names. It hides a label as -1."""
    numbers = list(value) if is_list(value) else [value]
    numbers = [number for number in numbers if not is_blank(number) and number != -1]
    if not all(number in range(len(names)) for number in numbers):
        return value
    return Named(tuple(names[int(number)] for number in numbers))


def number_of(text: str) -> Decimal | None:
    """The value of `7`, `+7`, `7.0`, `7,0` or `7.000e+00`. True is 1 and false is 0."""
    spelling = {"true": "1", "false": "0"}.get(text.lower(), unicodedata.normalize("NFKC", text).replace("−", "-"))
    return Decimal(spelling.replace(",", ".")) if _NUMBER.fullmatch(spelling) else None


def are_flags(texts: Iterable[str]) -> bool:
    return all(number_of(text) in (0, 1, -1) for text in set(texts))


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def _text(value: object, where: str) -> str:
    if is_list(value) or isinstance(value, Mapping | set | bytes):
        raise InputError(f"{where}: the label holds {value!r:.60}, where a name belongs. See --label-column.")
    return "" if is_blank(value) else tidy(str(value))
