"""Tables as rows of unrounded values, for CSV files and DataFrames."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from docgauge.reports.analysis.board import Board
from docgauge.reports.analysis.column import Column
from docgauge.reports.analysis.statistics import Difference
from docgauge.reports.tables.reasons import why_unscored, why_untested
from docgauge.reports.tables.table import SIGNS, Item, Table
from docgauge.text import escape_cell

Rows = tuple[list[str], list[list[Any]]]
"""The names of the columns, and the rows."""


def of_table(table: Table) -> Rows:
    """A gap keeps its word. Intervals and marks take columns of their own."""
    columns: list[tuple[str, list[Any]]] = []
    for index, heading in enumerate(table.headings):
        items = [row[index] for row in table.rows]
        columns.append((heading.text, [item.text or None if item.value is None else item.value for item in items]))
        if any(item.spread for item in items):
            columns.append((f"{heading.text} ±", [item.half_width for item in items]))
        marks = [_marks(item) for item in items]
        if any(marks):
            columns.append((f"{heading.text} marks", marks))
    return [name for name, _ in columns], [list(row) for row in zip(*(values for _, values in columns), strict=True)]


def summary(board: Board) -> Rows:
    """Every metric of every model on every dataset."""
    rows = []
    for column in board.columns:
        for model in board.models:
            cell = column.cell(model)
            mean, half = (cell.estimate.mean, cell.estimate.half_width) if cell.estimate else (None, None)
            fits = cell.estimate.fits if cell.estimate else 0
            facts = [cell.status, mean, *_interval(mean, half), column.ranks.get(model), fits, cell.kind]
            rows.append([*_identity(column), model, *facts, why_unscored(cell.gap)])
    return "dataset task metric target model status mean low high rank fits kind reason".split(), rows


def comparison(board: Board, a: str, b: str) -> Rows:
    rows = []
    for column in board.columns:
        test = column.compare(a, b)
        if isinstance(test, Difference):
            ahead = a if column.gain(test.value) > 0 else b
            better = ahead if test.significant else None
            rows.append([*_identity(column), test.value, *_interval(test.value, test.half_width), test.p, better, ""])
        else:
            rows.append([*_identity(column), None, None, None, None, None, why_untested(test)])
    return "dataset task metric target difference low high p better reason".split(), rows


def to_csv(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    # The byte-order mark tells a spreadsheet that the file is UTF-8.
    text = io.StringIO("\ufeff")
    text.seek(1)
    csv.writer(text).writerows([escape_cell(v) if isinstance(v, str) else v for v in row] for row in [names, *rows])
    return text.getvalue()


def _identity(column: Column) -> list[str]:
    return [column.dataset.name, column.measure.task, column.measure.metric, column.measure.target]


def _interval(value: float | None, half: float | None) -> list[float | None]:
    return [None, None] if value is None or half is None else [value - half, value + half]


def _marks(item: Item) -> str:
    marks = ["best"] if item.bold else []
    if item.kind in (*SIGNS, "pseudo"):
        marks.append(item.kind)
    if item.starred:
        marks.append("first rank")
    return ", ".join(marks + [mark.name for mark in item.marks])
