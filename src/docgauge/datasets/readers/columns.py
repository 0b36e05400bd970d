"""Which column of a table holds the text, the label and the split."""

import difflib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

from docgauge.datasets.notation import is_blank
from docgauge.datasets.options import Reading
from docgauge.datasets.truth.written import number_of
from docgauge.errors import InputError, unknown

Row = tuple[int, tuple[object, ...], object, object]
"""A number for messages, the parts of the text, the label and the split. None stands for a column that is not there."""
Sample = Callable[[], Sequence[Sequence[object]]]
"""Gives a table's first rows."""

SAMPLED_ROWS = 1000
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
        set("categories category class classes genre intent newsgroup sentiment tags target topic topics".split())
        | {"classindex"},
    ),
    "split": ({"split", "splits"}, {"partition"}),
}
# These are too common above a table, or beside a better column, to mark a header or to rival the names above.
_LAST_RESORTS = {"text": ("description", "tokens", "title", "headline"), "label": (), "split": ()}
_TITLES = {"title", "headline", "subject"}
_UNDER_A_TITLE = {"abstract", "article", "body", "content", "description"}
_MAY_BE_SPLITS = {"set", "subset", "fold", "traintest"}


def plain(name: object) -> str:
    """A column's name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def roles_in(cells: Sequence[object], reading: Reading) -> set[str]:
    """Which of text, label and split these cells would name, if they were a header."""
    names = {plain(cell) for cell in cells if len(str(cell)) < 200}
    roles = set()
    for role, (usual, others) in _NAMES.items():
        if names & (usual | others | {plain(name) for name in _asked(role, reading, cells) or ()}):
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
    """Positions among `names`. Several columns can make the text, and several the labels."""

    names: list[str]
    text: tuple[int, ...]
    label: tuple[int, ...]
    split: tuple[int, ...]

    @classmethod
    def find(cls, header: Sequence[object], sample: Sample, reading: Reading, where: str, notes: list[str]) -> Self:
        names = ["" if name is None else str(name).strip() for name in header]
        text, label, split = (_columns(role, names, reading, where, notes) for role in _NAMES)
        if not text:
            near = difflib.get_close_matches("text", names, n=1, cutoff=0.5)
            raise InputError(
                f"{where}: no column is called 'text'. The columns are {_listed(names)}. "
                f"Name the right one with --text-column{f', such as {near[0]!r}' if near else ''}."
            )
        if twice := set(text) & {*label, *split}:
            raise InputError(
                f"{where}: the column {names[min(twice)]!r} cannot hold both the text and a label or split."
            )
        spare = {at: name for at, name in enumerate(names) if name and at not in (*text, *label, *split)}
        if reading.text_column is None:
            text = _with_title(text[0], names, spare, notes)
            spare = {at: name for at, name in spare.items() if at not in text}
        if not label and reading.label_column is None:
            label = _flag_columns(spare, sample, notes)
            if not label:
                _refuse_misspelt("label", spare, where)
            if not label and spare:
                offer = f"--label-column can name {_listed(spare.values())}"
                notes.append(f"No column is called 'label', so there are no labels. {offer}.")
        if not split and reading.split_column is None:
            spare = {at: name for at, name in spare.items() if at not in label}
            _refuse_misspelt("split", spare, where)
            for name in spare.values():
                if plain(name) in _MAY_BE_SPLITS:
                    notes.append(f"The column {name!r} was not used. If it holds the splits, give --split-column.")
        return cls(names, text, label, split)

    def row(self, number: int, cells: Sequence[object]) -> Row:
        if len(cells) < len(self.names):
            cells = [*cells, *[None] * (len(self.names) - len(cells))]
        label = cells[self.label[0]] if self.label else None
        if len(self.label) > 1:
            label = {self.names[at]: cells[at] for at in self.label}
        split = None
        if self.split:
            split = "" if is_blank(cells[self.split[0]]) else cells[self.split[0]]
        return number, tuple(cells[at] for at in self.text), label, split


def _asked(role: str, reading: Reading, header: Sequence[object]) -> tuple[str, ...] | None:
    """The columns that an option names. Commas stand between them, unless a column has that very name."""
    asked: str | tuple[str, ...] | None = getattr(reading, f"{role}_column")
    if not isinstance(asked, str):
        return asked
    if role == "split" or any(str(name).strip() == asked for name in header):
        return (asked,) if asked else ()
    return tuple(name.strip() for name in asked.split(",") if name.strip())


def _columns(role: str, names: list[str], reading: Reading, where: str, notes: list[str]) -> tuple[int, ...]:
    def only(matches: list[int]) -> int:
        if len(matches) > 1:
            joined = (
                f", or join them with --text-column {','.join(names[at] for at in matches)}" if role == "text" else ""
            )
            raise InputError(
                f"{where}: the columns {_listed(names[at] for at in matches)} could each hold the {role}. "
                f"Name one with --{role}-column, after renaming any that have the same name{joined}."
            )
        return matches[0]

    def named(asked: str) -> int:
        matches = [at for at, name in enumerate(names) if name == asked]
        matches = matches or [at for at, name in enumerate(names) if plain(name) == plain(asked)]
        if not matches:
            raise InputError(f"{where}: {unknown('column', asked, filter(None, names))}")
        return only(matches)

    if (asked := _asked(role, reading, names)) is not None:
        return tuple(map(named, asked))
    usual, others = _NAMES[role]
    taken = {plain(name) for other in _NAMES for name in _asked(other, reading, names) or ()}
    for wanted in (usual, others, *({name} for name in _LAST_RESORTS[role])):
        if matches := [at for at, name in enumerate(names) if plain(name) in wanted - taken]:
            at = only(matches)
            if wanted is not usual:
                notes.append(f"The column {names[at]!r} was taken as the {role}. --{role}-column names another.")
            return (at,)
    return ()


def _with_title(text: int, names: list[str], spare: dict[int, str], notes: list[str]) -> tuple[int, ...]:
    """A title is part of an abstract. Beside a review it can name the product, and `text` may hold it already."""
    title = next((at for at, name in spare.items() if plain(name) in _TITLES), None)
    if title is None:
        return (text,)
    both = f"--text-column {names[title]},{names[text]}"
    # A subject is as often a label.
    if plain(names[text]) in _UNDER_A_TITLE and plain(names[title]) != "subject":
        notes.append(f"The column {names[title]!r} was put before the text, as {both} does.")
        return title, text
    notes.append(f"The column {names[title]!r} was not used. {both} puts it before the text.")
    return (text,)


def _flag_columns(spare: dict[int, str], sample: Sample, notes: list[str]) -> tuple[int, ...]:
    """The columns that hold only 0 and 1, if there are several."""
    rows = sample() if len(spare) > 1 else []
    flags = tuple(at for at in spare if _holds_flags([row[at] for row in rows if at < len(row)]))
    if len(flags) < 2:
        return ()
    notes.append(
        f"The 0/1 columns were taken as labels, as --label-column {','.join(spare[at] for at in flags)} does. "
        "--label-column none ignores them."
    )
    return flags


def _holds_flags(cells: list[object]) -> bool:
    """A stray word among them does not hide the column, so that it is reported later. Any other number does."""
    numbers = [number_of(str(cell)[:30].strip()) for cell in cells if not is_blank(cell)]
    return set(numbers) <= {None, 0, 1, -1} and numbers.count(None) < len(numbers) / 4


def _refuse_misspelt(role: str, spare: dict[int, str], where: str) -> None:
    """Ignoring a misspelt `split` would put test documents in train."""
    if near := [name for name in spare.values() if _misspelt(plain(name), role)]:
        raise InputError(
            f"{where}: no column is called {role!r}, but {near[0]!r} is close. "
            f"Give --{role}-column {near[0]!r}, or --{role}-column none."
        )


def _misspelt(name: str, word: str) -> bool:
    return word in name or difflib.SequenceMatcher(None, name, word).ratio() >= 0.8


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"{name[:40]!r}" for name in islice(names, 30))
