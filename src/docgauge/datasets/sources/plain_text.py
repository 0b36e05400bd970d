"""From bytes to text, whatever the locale."""

import io
import re
from collections.abc import Iterator
from functools import partial

import chardet

from docgauge.datasets.sources import limits
from docgauge.datasets.sources.files import File
from docgauge.errors import InputError

WESTERN = "cp1252"
# Left to choose among all encodings, chardet takes Windows-1252 for its neighbours.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", WESTERN)
_UNDECODED = re.compile("[\udc80-\udcff]")


def detect_encoding(data: bytes) -> str:
    """Bytes that fit no encoding count as UTF-8, so that reading them names the line at fault."""
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding=None, compat_names=False
    )["encoding"]
    # chardet calls ASCII with a control character Windows-1252, which is not worth that encoding's warning.
    return "utf-8" if found is None or (found in ("ascii", WESTERN) and data.isascii()) else found


def preview(file: File, encoding: str | None) -> str:
    """The start of a file, good enough to tell its format by."""
    start = file.read(1 << 16)
    return start.decode(encoding or detect_encoding(start), "replace").lstrip("\ufeff")


def lines(file: File, encoding: str) -> Iterator[str]:
    """Lines with their ends, which are LF, CRLF or CR and no other of Unicode's line breaks."""
    number = 0
    with file.open() as content, io.TextIOWrapper(content, encoding, "surrogateescape", newline="") as text:
        try:
            for number, line in enumerate(iter(partial(text.readline, limits.DOCUMENT_CHARACTERS + 3), ""), 1):
                if len(line) > limits.DOCUMENT_CHARACTERS + 2:
                    raise limits.too_long(f"{file.where}, line {number}")
                if "\0" in line or (not line.isascii() and _UNDECODED.search(line)):
                    raise _not_text(f"{file.where}, line {number}", encoding)
                # Files that were joined end to end have a byte-order mark at each seam. DOS ends a file with Ctrl-Z.
                if line != "\x1a":
                    yield line.lstrip("\ufeff").removesuffix("\x1a")
        except UnicodeError:
            raise _not_text(f"{file.where}, line {number + 1}", encoding) from None


def decode(data: bytes, encoding: str, where: str) -> str:
    try:
        text = data.decode(encoding)
    except UnicodeError:
        raise _not_text(where, encoding) from None
    if "\0" in text:
        raise _not_text(where, encoding)
    return text.lstrip("\ufeff")


def word_list(file: File, encoding: str | None) -> list[str]:
    """One word on each line, blank lines included, since a line's number may be a word's id."""
    words = [line.strip() for line in lines(file, encoding or detect_encoding(file.read()))]
    while words and not words[-1]:
        words.pop()
    return words


def _not_text(where: str, encoding: str) -> InputError:
    return InputError(
        f"{where}: this is not valid {encoding} text, or any other format that docgauge reads. "
        "If it is text, name its encoding with --encoding, and remove any NUL byte."
    )
