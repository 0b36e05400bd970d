"""Names, numbers and settings as parts of a sentence."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def listed(names: Iterable[str], limit: int = 100) -> str:
    """a, b and c."""
    items = list(dict.fromkeys(names))
    if len(items) > limit:
        items = [*items[: limit - 1], f"{len(items) - limit + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def paragraphs(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"\n\s*\n", text) if part.strip()]


def where_of(some: Sequence[str], datasets: Sequence[str]) -> str:
    """Some of the datasets, by whichever takes fewer names: "r8 alone", or "every dataset but nips"."""
    rest = [name for name in datasets if name not in some]
    if not rest:
        return "every dataset"
    return f"every dataset but {listed(rest)}" if len(rest) < len(some) - 1 else f"{listed(some)} alone"


def tokenising(models: Sequence[str]) -> str:
    return f"The times of {listed(models)} include tokenising the texts, which for the other models is not counted."


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def capitalised(text: str) -> str:
    """Leaves a name such as iDocNADE alone."""
    return text[:1].upper() + text[1:] if text[1:2].islower() else text


def sentence(text: str) -> str:
    text = " ".join(text.split())
    return text if text.endswith((".", "!", "?")) else f"{text}."


def show(value: Any) -> str:
    """A parameter's value as it would be typed."""
    if value is None:
        return "none"
    if isinstance(value, float):
        return f"{value:.6g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def assignments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={show(value)}" for key, value in values.items())
