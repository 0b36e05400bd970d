"""What the page's "Compare two models" shows. Every verdict is reached here, and the script only looks it up."""

import itertools
from collections.abc import Sequence
from typing import Any

from docgauge.reports.analysis.board import Board
from docgauge.reports.analysis.column import Column, Gap
from docgauge.reports.analysis.comparison import Comparison, in_column, sharing_documents
from docgauge.reports.analysis.inference.remedy import MOST_SEEDS
from docgauge.reports.analysis.metrics import Measure
from docgauge.reports.tables.leaderboard import score_item
from docgauge.reports.tables.reasons import why_untested
from docgauge.reports.tables.table import SHARE_DECIMALS, decimals, decisive_decimals, level, p_value
from docgauge.reports.wording import listed

_LIMITS = {"documents": "needs more test documents", "one seed": "needs more seeds", "tie": "equal means"}


def comparisons(board: Board) -> list[dict[str, Any]]:
    """A row for each leading metric over all datasets, and then one for each column."""
    leading = {column.measure for column in board.leading if not column.measure.is_cost}
    pooled = [measure for measure, columns in board.measures.items() if measure in leading and len(columns) > 1]
    singles = [column for column in board.columns if column.measure in board.major]
    return [_pooled_row(board, measure) for measure in pooled] + [_column_row(board, column) for column in singles]


def shared_documents(board: Board) -> list[str]:
    return [f"{listed(names)} share documents." for names in sharing_documents(board.datasets.values())]


def _column_row(board: Board, column: Column) -> dict[str, Any]:
    """Each pair is given one way round, and the script turns it."""
    pairs = itertools.combinations(_scored(board, [column]), 2)
    usual_digits = decimals(column)
    return _row(column) | {
        "dataset": column.dataset.name,
        "leading": column in board.leading,
        "scores": [item.sign + item.text for item in (score_item(column, model) for model in board.models)],
        "tests": {f"{i},{j}": _outcome(in_column(column, a, b), usual_digits) for (i, a), (j, b) in pairs},
    }


def _pooled_row(board: Board, measure: Measure) -> dict[str, Any]:
    """Each pair is given both ways round, since a relative difference depends on its baseline."""
    pooling = board.poolings[measure]
    pairs = itertools.permutations(_scored(board, pooling.columns), 2)
    usual_digits = max(map(decimals, pooling.columns))
    tests = {f"{i},{j}": _outcome(pooling.compare(a, b), usual_digits) for (i, a), (j, b) in pairs}
    return _row(pooling.columns[0]) | {"dataset": None, "leading": True, "scores": [], "tests": tests}


def _row(column: Column) -> dict[str, Any]:
    measure = column.measure
    return {
        "task": measure.task,
        "heading": measure.heading,
        "isCost": measure.is_cost,
        "higherIsBetter": column.higher_is_better,
    }


def _scored(board: Board, columns: Sequence[Column]) -> list[tuple[int, str]]:
    return [(i, model) for i, model in enumerate(board.models) if any(model in c.estimates for c in columns)]


def _outcome(comparison: Comparison | Gap, usual_digits: int) -> str | list[Any]:
    """Why there is no test, or the list that `outcome` in page.js takes apart."""
    if isinstance(comparison, Gap):
        return why_untested(comparison)
    test, pooled = comparison.test, comparison.pooled
    factor, unit = (100, "%") if pooled and pooled.relative else (1, "")
    digits = decisive_decimals(test, SHARE_DECIMALS if unit else usual_digits)
    verdict: int | str = pooled.verdict if pooled else "undecided"
    if comparison.better:
        verdict = (comparison.a, comparison.b).index(comparison.better)
    size = [factor * test.value, factor * test.half_width, digits - 2 if unit else digits, unit]
    return [*size, level(test.alpha), p_value(test.p), verdict, _remark(comparison)]


def _remark(comparison: Comparison) -> str:
    remarks = []
    if remedy := comparison.remedy:
        seeds = f"about {remedy.seeds}" if remedy.seeds else f"over {MOST_SEEDS}"
        remarks.append(_LIMITS.get(remedy.limit) or f"needs {seeds} seeds")
    if comparison.left_out:
        remarks.append(f"without {listed((name for name, _ in comparison.left_out), 3)}")
    return "; ".join(remarks)
