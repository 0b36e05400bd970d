"""From bytes to text, whatever the locale."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from docgauge.datasets.sources import limits
from docgauge.datasets.sources.files import File
from docgauge.errors import InputError

WESTERN = "cp1252"
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_ESCAPED = re.compile("[\udc80-\udcff]")
_MULTIBYTE = re.compile("[^\x00-\x7f\udc80-\udcff]")
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{4,}")
_ASCII = bytes(range(128))


def evident_encoding(start: bytes) -> str | None:
    """What the first bytes give away: a byte-order mark, or the zero bytes of UTF-16."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    even, odd = start[0:400:2], start[1:400:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > len(high) / 2 and low.count(0) < len(low) / 20:
            return encoding
    return None


def preview(file: File, encoding: str | None = None) -> str:
    """The start of a file, good enough to tell its format by."""
    start = file.read(1 << 16)
    return start.decode(encoding or evident_encoding(start) or "utf-8", "replace").lstrip("\ufeff")


def detect_encoding(file: File, notes: list[str]) -> str:
    """Unicode where the file says so or is valid UTF-8, else Windows-1252 where that is plausible."""
    if evident := evident_encoding(file.read(400)):
        return evident
    with file.open() as content:
        encoding = _utf8_or_western(iter(partial(content.read, 1 << 18), b""), file.where)
    if encoding == WESTERN:
        notes.append(f"{file.name} is not UTF-8, so it was read as Windows-1252. --encoding names another.")
    return encoding


def lines(file: File, encoding: str) -> Iterator[str]:
    """Lines with their ends, which are LF, CRLF or CR and no other of Unicode's line breaks."""
    number = 0
    with file.open() as content:
        text = io.TextIOWrapper(content, encoding, errors="surrogateescape", newline="")
        try:
            for number, line in enumerate(iter(partial(text.readline, limits.DOCUMENT_CHARACTERS + 3), ""), 1):
                if len(line) > limits.DOCUMENT_CHARACTERS + 2:
                    raise limits.too_long(f"{file.where}, line {number}")
                if "\0" in line:
                    raise _not_text(f"{file.where}, line {number}")
                if not line.isascii():
                    if _ESCAPED.search(line):
                        raise _not_in(encoding, f"{file.where}, line {number}")
                    # Files that were joined end to end have a byte-order mark at each seam.
                    line = line.lstrip("\ufeff")
                yield line
        except UnicodeError:
            raise _not_in(encoding, f"{file.where}, line {number + 1}") from None
        finally:
            text.detach()


def whole_text(file: File, encoding: str | None) -> tuple[str, str]:
    """A file that is one document, and the encoding that it was read in."""
    # A read sets aside as many bytes as it is asked for, which would slow a folder of small files.
    data = file.read(4 * limits.DOCUMENT_CHARACTERS + 1) if file.size > 1 << 16 else file.read()
    if len(data) > 4 * limits.DOCUMENT_CHARACTERS:
        raise limits.too_long(file.where)
    encoding = encoding or evident_encoding(data) or _utf8_or_western([data], file.where)
    try:
        text = data.decode(encoding)
    except UnicodeError:
        raise _not_in(encoding, file.where) from None
    if len(text) > limits.DOCUMENT_CHARACTERS:
        raise limits.too_long(file.where)
    if "\0" in text:
        raise _not_text(file.where)
    return text.lstrip("\ufeff"), encoding


def word_list(file: File) -> list[str]:
    """One word on each line, blank lines included, since a line's number may be a word's id."""
    words = [line.strip() for line in lines(file, detect_encoding(file, []))]
    while words and not words[-1]:
        words.pop()
    return words


def _utf8_or_western(blocks: Iterable[bytes], where: str) -> str:
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    line, first_bad, good, bad, high, in_runs = 1, 0, 0, 0, 0, 0
    for block in chain(blocks, [b""]):
        if (zero := block.find(0)) >= 0:
            raise _not_text(f"{where}, line {line + block.count(10, 0, zero)}")
        text = decoder.decode(block, final=not block)
        if not text.isascii():
            high += len(block.translate(None, _ASCII))
            good += len(_MULTIBYTE.findall(text))
            if found := _ESCAPED.search(text):
                first_bad = first_bad or line + text.count("\n", 0, found.start())
                bad += len(_ESCAPED.findall(text))
                in_runs += sum(map(len, _NOT_WESTERN.findall(block)))
        line += text.count("\n")
    if not bad:
        return "utf-8"
    # Western text has its accents one or two at a time, and they almost never form valid UTF-8.
    if good > bad / 20 or in_runs > high / 4:
        raise InputError(
            f"{where}, line {first_bad}: this is not UTF-8, and the file does not look like Windows-1252. "
            "Name its encoding with --encoding, or save it as UTF-8."
        )
    return WESTERN


def _not_in(encoding: str, where: str) -> InputError:
    return InputError(f"{where}: this is not valid {encoding}. Name the file's encoding with --encoding.")


def _not_text(where: str) -> InputError:
    return InputError(
        f"{where}: there is a NUL byte, so this is not text, or any other format that docgauge reads. "
        "If it is text, remove the byte or give its --encoding."
    )
