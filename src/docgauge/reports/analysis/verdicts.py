"""A claim's verdict, and the evidence for it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from docgauge.reports.analysis.board import Board
from docgauge.reports.analysis.claims import Claim, Published, Replication
from docgauge.reports.analysis.column import Cell, Column, Gap, compare
from docgauge.reports.analysis.metrics import Measure
from docgauge.reports.analysis.statistics import Difference, corrected

Verdict = Literal["holds", "does not hold", "undecided", "cannot be compared"]


@dataclass(frozen=True, eq=False)
class Pair:
    """Two models on the same documents. Their columns are one, unless each reads them by its own recipe."""

    column: Column
    better: str
    other_column: Column
    than: str

    @property
    def dataset(self) -> str:
        return self.column.dataset.name

    @property
    def sides(self) -> tuple[tuple[Column, str], tuple[Column, str]]:
        return (self.column, self.better), (self.other_column, self.than)

    @property
    def cells(self) -> tuple[Cell, Cell]:
        return self.column.cell(self.better), self.other_column.cell(self.than)

    def test(self, factor: float) -> Difference | Gap:
        if self.column is not self.other_column:
            if self.column.measure.declared.depends_on_recipe:
                return Gap("recipe", self.column.measure.title)
            if self.column.dataset.summary.get("labels") != self.other_column.dataset.summary.get("labels"):
                return Gap("documents", self.other_column.dataset.name)
        return compare(*self.cells, (1, factor) if self.column.higher_is_better else (factor, 1))


@dataclass(frozen=True, eq=False)
class Evidence:
    pair: Pair
    test: Difference
    """Of the scores as the claim's factor scales them, corrected over the claim."""
    published: list[float]
    """Both models' published scores, or fewer where they are not known."""

    @property
    def means(self) -> list[float]:
        return [cell.estimate.mean for cell in self.pair.cells if cell.estimate]

    @property
    def side(self) -> Literal["for", "against", "neither"]:
        if not self.test.significant:
            return "neither"
        return "for" if self.pair.column.gain(self.test.value) > 0 else "against"


@dataclass(frozen=True)
class Finding:
    claim: Claim
    verdict: Verdict
    measure: Measure | None = None
    """None if no score of it is stored."""
    evidence: Sequence[Evidence] = ()
    gaps: Sequence[tuple[str, Gap]] = ()
    """For each comparison that could not be made, its dataset and the reason."""


def measure_of(board: Board, about: Claim | Published) -> Measure | None:
    """The stored measure that a table of the suite names."""
    fitting = (m for m in board.measures if m.task == about.task and about.target in ("", m.target))
    return next((measure for measure in fitting if about.metric in ("", measure.metric)), None)


def judge(board: Board, claim: Claim, suite: Replication) -> Finding:
    """It holds if every comparison is significantly in its favour, and does not if any is significantly against."""
    measure = measure_of(board, claim)
    if claim.untestable or measure is None:
        return Finding(claim, "cannot be compared", measure)

    figures = {
        (model, dataset): value
        for each in suite.published
        if measure_of(board, each) == measure
        for model, (dataset, value) in itertools.product(each.model, each.values.items())
    }
    tests, gaps = _compare_all(board, claim, measure)
    scored = {entry.dataset.name for entry in board.entries if entry.task == claim.task}
    if not claim.datasets:
        gaps += [(name, Gap("not run")) for name in suite.scope.get(claim.task, ()) if name not in scored]
    evidence = []
    for pair, test in corrected(tests).items():
        keys = [(model, column.dataset.name) for column, model in pair.sides]
        evidence.append(Evidence(pair, test, [figures[key] for key in keys if key in figures]))
    return Finding(claim, _verdict({each.side for each in evidence}, complete=not gaps), measure, evidence, gaps)


def _verdict(sides: set[str], complete: bool) -> Verdict:
    if not sides:
        return "cannot be compared"
    if "against" in sides:
        return "does not hold"
    return "holds" if sides == {"for"} and complete else "undecided"


def _compare_all(board: Board, claim: Claim, measure: Measure) -> tuple[dict[Pair, Difference], list[tuple[str, Gap]]]:
    """The tests, and for each that could not be made, its dataset and the reason."""
    tests, gaps = {}, []
    datasets = claim.datasets or [column.dataset.name for column in board.measures[measure]]
    for dataset, other in zip(datasets, claim.than_datasets or datasets, strict=True):
        column, other_column = board.column(dataset, measure), board.column(other, measure)
        if column is None or other_column is None:
            gaps.append((dataset, Gap("not run")))
            continue
        for a, b in itertools.product(claim.better, claim.than):
            pair = Pair(column, a, other_column, b)
            test = pair.test(claim.factor)
            if isinstance(test, Difference):
                tests[pair] = test
            elif claim.datasets or any(cell.status != "n/a" for cell in pair.cells):
                gaps.append((dataset, test))
    return tests, gaps
