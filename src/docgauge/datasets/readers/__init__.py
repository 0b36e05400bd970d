"""One module for each format. A new one needs only a `READER` of its own in this folder."""

import functools
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import islice
from typing import Any, Generic, TypeVar

from docgauge.datasets.options import Reading
from docgauge.datasets.readers.documents import Documents
from docgauge.datasets.sources import plain_text
from docgauge.datasets.sources.files import SIDECAR, File, Folder, Node
from docgauge.errors import InputError, unknown

N = TypeVar("N", File, Folder)


@dataclass(frozen=True)
class Reader(Generic[N]):
    takes: type[N]
    recognises: Callable[[N, Reading], bool]
    read: Callable[[N, Reading], Iterable[Documents]]
    """Yields the documents in order, in chunks of any size."""
    rank: int = 0
    """Lower ranks are asked first. A reader that would accept almost anything has a high one."""


@functools.cache
def readers() -> dict[str, Reader[Any]]:
    """By the name of their module, which is what `format` takes."""
    modules = {each.name: import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__)}
    found = {name: module.READER for name, module in modules.items() if hasattr(module, "READER")}
    return dict(sorted(found.items(), key=lambda item: (item[1].rank, item[0])))


def read(node: Node, reading: Reading) -> Iterator[Documents]:
    if reading.format is not None and reading.format not in readers():
        raise unknown("format", reading.format, readers())
    if isinstance(node, File) and not node.read(1):
        raise InputError(f"{node.where} is empty.")
    asked = readers().get(reading.format or "")
    if asked and asked.takes is Folder and isinstance(node, File):
        raise InputError(f"The format {reading.format} is a folder, but {node.where} is a file.")
    if asked and isinstance(node, asked.takes):
        yield from asked.read(node, reading)
    else:
        fitting = (reader for reader in readers().values() if isinstance(node, reader.takes))
        yield from next(reader for reader in fitting if reader.recognises(node, reading)).read(node, reading)


def read_child(folder: Folder, child: Node, reading: Reading) -> Iterator[Documents]:
    """Reads a member of a folder, which may have its word list beside it."""
    if isinstance(child, File):
        sidecars = (file for file in folder.sorted() if isinstance(file, File) and SIDECAR.fullmatch(file.name))
        child = replace(child, sidecars=tuple(sidecars))
    return read(child, reading)


def member(folder: Folder, name: str) -> File:
    """A file that a layout must have."""
    file = folder.children.get(name)
    if not isinstance(file, File):
        raise InputError(f"{folder.where} lacks the file {name}.")
    return file


def encoding_of(file: File, reading: Reading, notes: list[str]) -> str:
    encoding = reading.encoding or plain_text.detect_encoding(file.read(reading.detection_bytes))
    if encoding == plain_text.WESTERN and not reading.encoding:
        notes.append(f"{file.name} is not UTF-8, so it was read as Windows-1252. --encoding names another.")
    return encoding


def numbered_lines(file: File, reading: Reading, notes: list[str]) -> Iterator[tuple[int, str]]:
    """The lines below those to skip, without their ends. Blank ones are left out, unless they are to be kept."""
    every = enumerate(plain_text.lines(file, encoding_of(file, reading, notes)), 1)
    for number, line in islice(every, reading.skip_rows, None):
        if reading.keep_blank or line.strip():
            yield number, line.rstrip("\r\n")
