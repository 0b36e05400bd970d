"""Which column of a table holds the text, the label and the split."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from docgauge.datasets.options import Reading
from docgauge.errors import InputError, unknown

HEADER_WITHIN = 50
"""How many rows of titles and notes may stand above a header."""

# The names that need no comment, then those that stand in when none of the first is there.
_NAMES = {
    "text": (
        {"text", "texts"},
        set("abstract article body comment content doc document message question review sentence tweet".split()),
    ),
    "label": (
        {"label", "labels"},
        set("categories category class classes genre intent newsgroup sentiment tags target topic topics".split()),
    ),
    "split": ({"split", "splits"}, {"partition"}),
}
_MAY_BE_SPLITS = {"set", "subset", "fold", "traintest"}


def plain(name: object) -> str:
    """A column's name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def roles_in(cells: Sequence[object], reading: Reading) -> set[str]:
    """Which of text, label and split these cells would name, if they were a header."""
    names = {plain(cell) for cell in cells if len(str(cell)) < 200}
    roles = set()
    for role, (usual, others) in _NAMES.items():
        asked = getattr(reading, f"{role}_column")
        if names & (usual | others | ({plain(asked)} if asked else set())):
            roles.add(role)
    return roles


def find_header(rows: Sequence[Sequence[object]], reading: Reading) -> int | None:
    """The index of the header among a table's first rows, below any title."""
    filled = [sum(cell is not None and bool(str(cell).strip()) for cell in row) for row in rows]
    roles = [roles_in(row, reading) for row in rows]
    candidates = []
    for index, found in enumerate(roles):
        # A row of data can hold a cell that reads "message". Only a lone title may be as wide as a weak header.
        among_data = sum(width >= filled[index] for width in filled[:index]) > (filled[index] == 1)
        if "text" in found and len(found) > 1:
            return index
        if found and not among_data and ("text" in found or filled[index] == max(filled)):
            candidates.append(("text" not in found, -filled[index], index))
    return min(candidates)[-1] if candidates else None


def no_header(where: str, cells: Sequence[str], reading: Reading) -> InputError:
    return InputError(
        f"{where}: no column is called {reading.text_column or 'text'!r} among {_listed(cells[:12])}. "
        "Name the right one with --text-column. If the header is lower down, give --skip-rows. If there is none, "
        "give the columns, as in --columns label,text, or read whole lines of plain text with --format lines."
    )


@dataclass(frozen=True)
class Columns:
    text: int
    label: int | None
    split: int | None

    @classmethod
    def find(cls, header: Sequence[object], reading: Reading, where: str, notes: list[str]) -> Self:
        names = ["" if name is None else str(name).strip() for name in header]
        text, label, split = (_column(role, names, reading, where, notes) for role in _NAMES)
        if text is None:
            near = difflib.get_close_matches("text", names, n=1, cutoff=0.5)
            raise InputError(
                f"{where}: no column is called 'text'. The columns are {_listed(names)}. "
                f"Name the right one with --text-column{f', such as {near[0]!r}' if near else ''}."
            )
        if text in (label, split):
            raise InputError(f"{where}: the column {names[text]!r} cannot hold both the text and the label or split.")
        spare = [name for index, name in enumerate(names) if name and index not in (text, split)]
        if label is None and reading.label_column is None and spare:
            notes.append(
                f"No column is called 'label', so there are no labels. --label-column can name {_listed(spare)}."
            )
        if split is None and reading.split_column is None:
            for name in spare:
                if plain(name) in _MAY_BE_SPLITS and names.index(name) != label:
                    notes.append(f"The column {name!r} was not used. If it holds the splits, give --split-column.")
        return cls(text, label, split)


def _column(role: str, names: list[str], reading: Reading, where: str, notes: list[str]) -> int | None:
    asked = getattr(reading, f"{role}_column")
    if asked == "":
        return None
    usual, others = _NAMES[role]
    taken = {plain(getattr(reading, f"{other}_column") or "") for other in _NAMES if other != role}
    spelt = [plain(name) for name in names]
    for wanted in [{plain(asked)}] if asked else [usual - taken, others - taken]:
        matches = [index for index, name in enumerate(spelt) if name in wanted]
        if asked in names:
            matches = [index for index, name in enumerate(names) if name == asked]
        if len(matches) > 1:
            raise InputError(
                f"{where}: the columns {_listed([names[index] for index in matches])} could each hold the {role}. "
                f"Name one with --{role}-column, after renaming any that have the same name."
            )
        if matches:
            if not asked and spelt[matches[0]] not in usual:
                notes.append(
                    f"The column {names[matches[0]]!r} was taken as the {role}. --{role}-column names another."
                )
            return matches[0]
    if asked:
        raise InputError(f"{where}: {unknown('column', asked, filter(None, names))}")
    # Ignoring a misspelt `split` would put test documents in train.
    free = [name for name, short in zip(names, spelt, strict=True) if short not in taken]
    if role != "text" and (near := [n for n in free if _misspelt(plain(n), role)]):
        raise InputError(
            f"{where}: no column is called {role!r}, but {near[0]!r} is close. "
            f"Give --{role}-column {near[0]!r}, or --{role}-column none."
        )
    return None


def _misspelt(name: str, word: str) -> bool:
    return word in name or difflib.SequenceMatcher(None, name, word).ratio() >= 0.8


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"{name[:40]!r}" for name in names[:30])
