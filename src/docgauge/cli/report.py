"""`docgauge report` and `docgauge diff`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from docgauge.errors import InputError


def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Folders that `docgauge run` wrote.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write. By default DIR/report, for one folder.")
    ] = None,
) -> None:
    """Write the leaderboard page, tables, figures and paper.tex from stored results."""
    from docgauge.benchmark.store import scores_csv
    from docgauge.reports.results import load_results

    if out is None and len(folders) > 1:
        raise InputError("A report on several folders needs a folder of its own. Name one with --out.")
    results, target = load_results(*folders), out or folders[0] / "report"
    # A result folder keeps the scores.csv of its own runs.
    with_scores = not (target / "index").is_dir() and out is not None
    if with_scores:
        scores_csv.require_writable(target)
    results.write(target)
    if with_scores:
        scores_csv.write_scores(results.entries, target)
    results.print()
    print(f"\nThe report is in {target}: open index.html.", file=sys.stderr)


def diff(
    a: Annotated[Path, typer.Argument(metavar="A", help="The folder of the earlier run.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="The folder of the later run.")],
    everything: Annotated[bool, typer.Option("--all", help="Every metric, not only the first of each task.")] = False,
) -> None:
    """Show what changed between two runs, and whether by more than noise."""
    from docgauge.reports.analysis.board import Board
    from docgauge.reports.render.terminal import Terminal
    from docgauge.reports.results import load_results
    from docgauge.reports.tables.diff import Diff

    changes, terminal = Diff(Board(load_results(a).entries), Board(load_results(b).entries), everything), Terminal()
    terminal.tables(changes.tables())
    terminal.paragraphs(changes.causes())
    terminal.paragraphs(changes.summary())


COMMANDS = {"report": report, "diff": diff}
