"""The results of a run, as Python sees them."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from docgauge.benchmark.entries import Entry
from docgauge.reports import markdown, notes
from docgauge.reports.board import Board
from docgauge.reports.leaderboard import leaderboards
from docgauge.reports.terminal import Terminal

if TYPE_CHECKING:
    import pandas as pd


class Results:
    def __init__(self, entries: Sequence[Entry], suites: Sequence[Mapping[str, Any]] = ()) -> None:
        self.entries = list(entries)
        self._suites = suites

    @cached_property
    def _board(self) -> Board:
        return Board(self.entries)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [
            (e.dataset.name, e.model, e.seed, e.task, s.metric, s.value, s.target)
            for e in self.entries
            for s in e.scores
        ]
        return pd.DataFrame(rows, columns=["dataset", "model", "seed", "task", "metric", "value", "target"])

    def print(self) -> None:
        tables, terminal = leaderboards(self._board), Terminal()
        terminal.tables(tables)
        terminal.paragraphs([" ".join(dict.fromkeys(note for table in tables for note in table.notes))], "dim")
        terminal.paragraphs(notes.cautions(self._board), "yellow")

    def write(self, folder: str | os.PathLike[str]) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        text = markdown.document("# Leaderboard", *map(markdown.table, leaderboards(self._board)))
        (Path(folder) / "leaderboard.md").write_text(text, encoding="utf-8")
