"""Takes out of a text what is not its words."""

import html
import re
import unicodedata

from docgauge.datasets.recipe import Cleaning

_FIELD = re.compile(r"\s*[A-Za-z][\w.-]*:")
_BLANK_LINE = re.compile(r"\n\r?\n")
_NAMES = re.compile(r"^(from|subject|newsgroups):", re.IGNORECASE | re.MULTILINE)
_TAG = re.compile(r"</?[A-Za-z][A-Za-z0-9]*(?:\s+[\w:-]+=(?:\"[^\"<>]*\"|'[^'<>]*'|[^\s\"'<>]+))*\s*/?>")


def clean(text: str, steps: tuple[Cleaning, ...]) -> str:
    text = unicodedata.normalize("NFC", text.strip())
    if "headers" in steps:
        text = without_headers(text)
    if "tags" in steps and "<" in text:
        text = _TAG.sub(" ", text).strip()
    if "entities" in steps:
        text = html.unescape(text)
    return text


def without_headers(text: str) -> str:
    """The body of a mail or news message, whose headers can name its label. Other text is unchanged."""
    start = 0
    # A forwarded message can open the body with a second block.
    while _FIELD.match(text, start):
        blank = _BLANK_LINE.search(text, start)
        end = blank.end() if blank else len(text)
        block = text[start:end].strip()
        names = {name.lower() for name in _NAMES.findall(block)}
        if "newsgroups" not in names and not {"from", "subject"} <= names:
            break
        if not blank and not all(_FIELD.match(line) or line[:1].isspace() for line in block.split("\n")):
            break
        start = end
    return text[start:].lstrip()
