"""A table as every format sees it, and how its numbers are written."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from docgauge.reports.analysis.column import Column
from docgauge.reports.analysis.statistics import Difference


@dataclass(frozen=True)
class Item:
    """One cell. All of its strings are plain text, which each format escapes in its own way."""

    text: str
    value: float | None = None
    """The number behind the text, unrounded."""
    spread: str = ""
    """The half-width of its 95% interval."""
    half_width: float | None = None
    sign: str = ""
    """Stands before the number: ≤ or ≈."""
    mark: str = ""
    """Stands after it: * for a shared first rank, or a letter that a note explains."""
    bold: bool = False
    muted: bool = False
    ranked: bool = False
    """Whether it competes with the rest of its column."""
    hint: str = ""
    """More on this cell, for formats that can show it on demand."""


@dataclass(frozen=True)
class Heading:
    text: str
    numeric: bool = True
    higher_is_better: bool | None = None
    hint: str = ""
    width: float = 0.0
    """For a column of running text: its share of the page's width."""

    @property
    def arrow(self) -> str:
        return {True: "↑", False: "↓", None: ""}[self.higher_is_better]


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    headings: Sequence[Heading]
    rows: Sequence[Sequence[Item]]
    notes: Sequence[str] = field(default_factory=tuple)

    def part(self, columns: Sequence[int]) -> Self:
        """The first column and the given ones."""
        kept = [0, *columns]
        rows = [[row[index] for index in kept] for row in self.rows]
        return replace(self, headings=[self.headings[index] for index in kept], rows=rows)


def text_table(
    name: str, title: str, widths: dict[str, float], rows: Iterable[Sequence[str]], notes: Sequence[str] = ()
) -> Table:
    """Columns of running text, each with its share of the page's width."""
    headings = [Heading(text, numeric=False, width=width) for text, width in widths.items()]
    return Table(name, title, headings, [[Item(text) for text in row] for row in rows], notes)


def decimals(column: Column) -> int:
    """Three for a share, fewer as the column's numbers grow."""
    sizes = [abs(cell.estimate.mean) for cell in column.cells.values() if cell.estimate]
    if column.measure.family == "cost":
        return 0 if min(sizes, default=0) >= 10 else 1 if min(sizes, default=0) >= 1 else 2
    if max(sizes, default=0) < 1e-2 and any(sizes):
        return min(8, 2 - math.floor(math.log10(max(sizes))))
    return 3 if max(sizes, default=0) < 10 else 0 if min(sizes) >= 100 else 1


def number(value: float, places: int, signed: bool = False) -> str:
    if abs(value) >= 1e7:
        return f"{value:{'+' * signed}.2e}"
    return f"{value:{'+' * signed}z.{places}f}"


def spread(half_width: float | None, places: int) -> str:
    """Never 0 unless it is, since that would claim a certainty which is only rounding."""
    if half_width is None:
        return ""
    text = number(max(half_width, 10**-places) if half_width > 1e-12 else 0.0, places)
    return text[1:] if text.startswith("0.") and places >= 3 else text


def difference_item(test: Difference, places: int) -> Item:
    return Item(number(test.value, places, signed=True), test.value, spread(test.half_width, places), test.half_width)


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{math.floor(p * 1000) / 1000:.3f}"
