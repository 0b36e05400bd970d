"""The results of a run, as Python sees them."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from docgauge.benchmark.store.entries import Entry
from docgauge.benchmark.store.scores_csv import COLUMNS, score_rows
from docgauge.errors import InputError, unknown
from docgauge.reports import folder as report_folder
from docgauge.reports.analysis.board import Board
from docgauge.reports.analysis.claims import read_replication
from docgauge.reports.analysis.inference.corrections import Correction
from docgauge.reports.contents import Contents
from docgauge.reports.render import page
from docgauge.reports.render.terminal import Terminal
from docgauge.reports.tables import notes, rows
from docgauge.reports.tables.leaderboard import leaderboards, legend
from docgauge.reports.wording import counted

if TYPE_CHECKING:
    import pandas as pd


class Results:
    """Stored scores, with their statistics, tables and report. A notebook shows it as the leaderboard."""

    def __init__(self, entries: Sequence[Entry], suites: Sequence[Mapping[str, Any]] = ()) -> None:
        self.entries = list(entries)
        self._suites = list(suites)

    def to_frame(self) -> "pd.DataFrame":
        """The rows of `scores.csv`: one for each dataset, model, seed, task and metric."""
        return _frame((list(COLUMNS), [[row[name] for name in COLUMNS] for row in score_rows(self.entries)]))

    def summary(self) -> "pd.DataFrame":
        """A row for each dataset, metric and model: its status, mean, 95% interval and range of ranks."""
        return _frame(rows.summary(self._board))

    def compare(self, a: str, b: str, *, correction: Correction = "fdr", pooled: bool = False) -> "pd.DataFrame":
        """Model `a` minus model `b` on every dataset and metric: the test, what would decide it, and a sentence.

        `correction` is "fdr", over all pairs of models, or "holm", over `a` against each other model. With `pooled`
        there is a row for each metric, over all datasets, with a verdict on the claim that `a` is better.
        """
        if correction not in get_args(Correction):
            raise unknown("correction", str(correction), get_args(Correction))
        for model in (a, b):
            if model not in self._board.by_model:
                raise unknown("model", model, self._board.by_model)
        return _frame(rows.comparison(self._board, a, b, correction, pooled))

    def tables(self) -> "dict[str, pd.DataFrame]":
        """The report's tables by name, unrounded. A gap keeps its word, so that no mean can skip it."""
        sections = self._contents.sections.values()
        return {table.name: _frame(rows.of_table(table)) for tables in sections for table in tables}

    def print(self) -> None:
        """Show the leaderboard on standard output."""
        tables, cautions, terminal = leaderboards(self._board), notes.cautions(self._board), Terminal()
        terminal.tables(tables)
        footnote = " ".join(note for note in legend(tables) if note not in cautions)
        terminal.paragraphs([footnote if tables else "There are no scores to show."], "dim")
        terminal.tables(replication.brief() for replication in self._contents.replications if replication.findings)
        terminal.paragraphs(cautions, "yellow")

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write the page, the tables, the figures and `paper.tex` into `folder`, unless it has them already."""
        report_folder.update(Path(folder), report_folder.digest(self.entries, self._suites), self._contents.files)

    def __repr__(self) -> str:
        board = self._board
        return f"<Results of {counted(len(board.by_model), 'model')} on {counted(len(board.datasets), 'dataset')}>"

    def _repr_html_(self) -> str:
        return page.fragment(self._board)

    @cached_property
    def _board(self) -> Board:
        return Board(self.entries)

    @cached_property
    def _contents(self) -> Contents:
        return Contents(self._board, [read_replication(suite) for suite in self._suites])


def load_results(*folders: str | os.PathLike[str]) -> Results:
    """The results stored in one or more folders that `run` wrote. Nothing is trained or loaded but scores."""
    from docgauge.benchmark.store.reading import read_entries, read_suites

    paths = [Path(folder) for folder in folders]
    if not (entries := read_entries(paths)):
        raise InputError(f"There are no results in {', '.join(map(str, paths)) or 'an empty list of folders'}.")
    return Results(entries, read_suites(paths))


def _frame(table: rows.Rows) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(table[1], columns=table[0])
