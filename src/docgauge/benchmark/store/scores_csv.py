"""scores.csv: a row for each dataset, model, seed, task, metric and target."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from docgauge.benchmark.store.entries import Entry
from docgauge.disk import write_bytes
from docgauge.ownership import require_ours, starting_with
from docgauge.text import escape_cell

COLUMNS = (
    *("dataset", "model", "seed", "task", "metric", "value"),
    *("target", "selection", "kind", "hardware", "threads", "fingerprint"),
)


def score_rows(entries: Iterable[Entry]) -> list[dict[str, Any]]:
    """A task that failed or does not apply has no row."""
    return [
        {
            "dataset": entry.dataset.name,
            "model": entry.model,
            "seed": entry.seed,
            "task": entry.task,
            "metric": score.metric,
            "value": score.value,
            "target": score.target,
            "selection": entry.selection,
            **{name: str(score.details.get(name, "")) for name in ("kind", "hardware", "threads")},
            "fingerprint": entry.compared_on.fingerprint,
        }
        for entry in entries
        for score in entry.scores
    ]


def require_writable(folder: Path) -> None:
    require_ours(folder / "scores.csv", starting_with(",".join(COLUMNS).encode()))


def write_scores(entries: Iterable[Entry], folder: Path) -> None:
    require_writable(folder)
    writer = csv.DictWriter(text := io.StringIO(), COLUMNS, lineterminator="\n")
    writer.writeheader()
    for row in score_rows(entries):
        writer.writerow({name: escape_cell(cell) if isinstance(cell, str) else cell for name, cell in row.items()})
    write_bytes(folder / "scores.csv", text.getvalue().encode(errors="backslashreplace"))
