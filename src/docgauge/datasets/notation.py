"""Values as pandas, NumPy, R and JSON hold or write them: gaps, lists, and texts that come as tokens."""

import ast
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from numbers import Real

import numpy as np
import regex

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ITEM = regex.compile(rf"""(?:np\.\w+\()?(?:u?({_QUOTED})|([^\s,'"()\[\]{{}}]++))\)?""")
_ITEMS = regex.compile(rf"(?:\s*+{_ITEM.pattern}\s*+,?)*+\s*")
_WRAPPED = regex.compile(r"(?:array|list|frozenset)\(([\[{].*[\]}])(?:,\s*dtype=.*)?\)", regex.DOTALL)
_BRACKETED = regex.compile(
    r"\[(.*)\]|\{(.*)\}|c\((.*)\)|\((.*,.*|)\)|set\(()\)|(?:character|integer)\(0()\)", regex.DOTALL
)
_LITERAL = regex.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+|L)?|true|false|np\.(true|false)_|\.\.\.", regex.IGNORECASE)
_BYTES = regex.compile(rf"b(?:{_QUOTED})")
_TOKEN_LIST = regex.compile(rf"\[\s*+(?:(?:{_QUOTED})\s*+,?\s*+)++\]|c\((?:(?:{_QUOTED})\s*+,?\s*+)++\)")


class Numeral(str):
    """A number of a JSON file, spelt as it is there, so that the label 1.10 is not the label 1.1."""


def is_missing(value: object) -> bool:
    """None, NaN, and the NA and NaT of pandas."""
    if isinstance(value, Real):
        return value != value
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def is_blank(value: object) -> bool:
    return not value.strip() if isinstance(value, str) else is_missing(value)


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def written_list(text: str) -> tuple[str, ...] | None:
    """The items of `['a', 'b']`, `[0. 1.]`, `('a',)`, `c("a", "b")` and the like. None for any other text."""
    if wrapped := _WRAPPED.fullmatch(text):
        text = wrapped[1]
    bracketed = _BRACKETED.fullmatch(text)
    if not bracketed:
        return None
    inside = bracketed[bracketed.lastindex or 0]
    if not _ITEMS.fullmatch(inside):
        return None
    items = []
    for quoted, bare in _ITEM.findall(inside):
        if bare and not _LITERAL.fullmatch(bare):
            return None
        items.append(_unquoted(quoted) if quoted else bare.removeprefix("np.").rstrip("_L"))
    return tuple(items)


def document_text(value: object) -> str | None:
    """A text as it is, a gap as an empty text, and a list of tokens or sentences joined. None for anything else."""
    if isinstance(value, str):
        if value.startswith(("[", "c(")) and _TOKEN_LIST.fullmatch(value):
            return " ".join(written_list(value) or ())
        if value.startswith(("b'", 'b"')) and _BYTES.fullmatch(value):  # pandas writes a column of bytes so.
            with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                return str(ast.literal_eval(value).decode())
        return value
    if is_missing(value):
        return ""
    if not isinstance(value, list | tuple | np.ndarray) or not is_list(value):
        return None
    parts = []
    for item in value:
        part = None if isinstance(item, Numeral) else document_text(item)
        if part is None:
            return None
        parts.append(part)
    return " ".join(parts)


def _unquoted(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about escapes that Python lacks.
            text = ast.literal_eval(literal.replace("\\/", "/"))
        # JSON writes a character beyond U+FFFF as two escapes.
        return str(text.encode("utf-16", "surrogatepass").decode("utf-16"))
    except (SyntaxError, ValueError):
        return literal[1:-1]


def reordering_note(index: Sequence[object], other: Sequence[object], what: str) -> list[str]:
    """Two pandas indexes with the same rows in another order suggest that pairing by position is wrong."""
    if list(index) == list(other) or Counter(index) != Counter(other):
        return []
    return [f"The {what} have the index of the texts in another order, but are paired by position. Sort both alike."]
