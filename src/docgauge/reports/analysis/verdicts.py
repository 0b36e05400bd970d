"""A claim's verdict, and the evidence for it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from docgauge.reports.analysis.board import Board
from docgauge.reports.analysis.claims import Claim, Published, Replication
from docgauge.reports.analysis.column import Cell, Column, Gap, obstacle
from docgauge.reports.analysis.inference import pooling
from docgauge.reports.analysis.inference.corrections import holm
from docgauge.reports.analysis.inference.pooling import Pooled
from docgauge.reports.analysis.inference.remedy import Remedy, remedy
from docgauge.reports.analysis.inference.statistics import Difference, Estimate, difference
from docgauge.reports.analysis.metrics import Measure
from docgauge.reports.grouping import grouped

Verdict = Literal["holds", "does not hold", "undecided", "cannot be compared"]


@dataclass(frozen=True, eq=False)
class Pair:
    """Two models on the same documents. Their columns are one, unless each reads them by its own recipe."""

    column: Column
    better: str
    other_column: Column
    than: str
    factor: float

    @property
    def dataset(self) -> str:
        return self.column.dataset.name

    @property
    def sides(self) -> tuple[tuple[Column, str], tuple[Column, str]]:
        return (self.column, self.better), (self.other_column, self.than)

    @property
    def cells(self) -> tuple[Cell, Cell]:
        return self.column.cell(self.better), self.other_column.cell(self.than)

    @property
    def factors(self) -> tuple[float, float]:
        """They handicap the better model, so that being `factor` times better shows as no difference."""
        return (1, self.factor) if self.column.higher_is_better else (self.factor, 1)

    @property
    def estimates(self) -> tuple[Estimate, Estimate]:
        """Times their factors."""
        first, second = self.column.estimates[self.better], self.other_column.estimates[self.than]
        return first.scaled(self.factors[0]), second.scaled(self.factors[1])

    @property
    def obstacle(self) -> Gap | None:
        if self.column is not self.other_column:
            if self.column.measure.declared.depends_on_recipe:
                return Gap("recipe", self.column.measure.title)
            if self.column.dataset.summary.get("labels") != self.other_column.dataset.summary.get("labels"):
                return Gap("documents", self.other_column.dataset.name)
        return obstacle(*self.cells)


@dataclass(frozen=True, eq=False)
class Evidence:
    pair: Pair
    test: Difference
    """On one dataset, corrected over all of the claim's."""
    published: list[float]
    """Both models' published scores, or fewer where they are not known."""

    @property
    def side(self) -> Literal["for", "against", "neither"]:
        if not self.test.significant:
            return "neither"
        return "for" if self.pair.column.scale.gain(self.test.value) > 0 else "against"


@dataclass(frozen=True)
class PublishedSize:
    datasets: Sequence[str]
    """Those on which both models have published figures."""
    size: float
    """Pooled as ours is."""
    of_means: float
    """The difference between the two models' mean figures."""
    ours: Pooled
    """On the same datasets."""

    @property
    def ruled_out(self) -> bool:
        return self.ours.rules_out(self.size)


@dataclass(frozen=True)
class Match:
    """Two of a claim's models, over its datasets."""

    evidence: Sequence[Evidence]
    pooled: Pooled
    """Corrected over the claim's matches."""

    @property
    def remedy(self) -> Remedy:
        return remedy(self.pooled.test, self.pooled.margin)

    @property
    def published(self) -> PublishedSize | None:
        known = [each for each in self.evidence if len(each.published) == 2]
        figures = [
            (each.published[0] * each.pair.factors[0], each.published[1] * each.pair.factors[1]) for each in known
        ]
        relative = self.pooled.relative
        if not known or (relative and min(map(min, figures)) <= 0):
            return None
        means = [fmean(side) for side in zip(*figures, strict=True)]
        ours = pooling.pool_as([each.pair.estimates for each in known], self.pooled.scale, relative)
        size, of_means = (pooling.mean_difference(pairs, relative) for pairs in (figures, [means]))
        return PublishedSize([each.pair.dataset for each in known], size, of_means, ours)


@dataclass(frozen=True)
class Finding:
    claim: Claim
    measure: Measure | None = None
    """None if no score of it is stored."""
    matches: Sequence[Match] = ()
    gaps: Sequence[tuple[str, Gap]] = ()
    """For each comparison that could not be made, its dataset and the reason."""

    @property
    def evidence(self) -> list[Evidence]:
        return [each for match in self.matches for each in match.evidence]

    @property
    def failures(self) -> list[pooling.Verdict]:
        """The pooled verdicts that contradict the claim."""
        return [match.pooled.verdict for match in self.matches if match.pooled.verdict not in ("holds", "undecided")]

    @property
    def verdict(self) -> Verdict:
        if not self.matches:
            return "cannot be compared"
        # A mean over some of the claim's datasets is not the mean that it speaks of.
        if self.gaps:
            return "undecided"
        if self.failures:
            return "does not hold"
        return "holds" if all(match.pooled.verdict == "holds" for match in self.matches) else "undecided"


def measure_of(board: Board, about: Claim | Published) -> Measure | None:
    """The stored measure that a table of the suite names."""
    fitting = (m for m in board.measures if m.task == about.task and about.target in ("", m.target))
    return next((measure for measure in fitting if about.metric in ("", measure.metric)), None)


def judge(board: Board, claim: Claim, suite: Replication) -> Finding:
    """Each pair of the claim's models is compared in the mean over its datasets."""
    measure = measure_of(board, claim)
    if claim.untestable or measure is None:
        return Finding(claim, measure)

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
    for pair, test in holm(tests).items():
        keys = [(model, column.dataset.name) for column, model in pair.sides]
        evidence.append(Evidence(pair, test, [figures[key] for key in keys if key in figures]))
    groups = grouped(evidence, lambda each: (each.pair.better, each.pair.than))
    pooled = pooling.corrected({models: _pool(group, claim) for models, group in groups.items()}, holm)
    return Finding(claim, measure, [Match(group, pooled[models]) for models, group in groups.items()], gaps)


def _pool(evidence: Sequence[Evidence], claim: Claim) -> Pooled:
    pooled = pooling.pool([each.pair.estimates for each in evidence], evidence[0].pair.column.scale)
    # Being as good as ten times better is no evidence against being ten times better.
    return pooled if claim.factor == 1 else replace(pooled, margin=0.0)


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
            pair = Pair(column, a, other_column, b, claim.factor)
            gap = pair.obstacle
            if gap is None:
                tests[pair] = difference(*pair.estimates)
            elif claim.datasets or any(cell.status != "n/a" for cell in pair.cells):
                gaps.append((dataset, gap))
    return tests, gaps
