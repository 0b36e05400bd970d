"""A claim's verdict, and the sentences that explain it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Literal

from docgauge.reports.analysis.board import Board
from docgauge.reports.analysis.claims import Claim, Published, Replication
from docgauge.reports.analysis.column import Cell, Column, compare
from docgauge.reports.analysis.metrics import LABEL_TASKS, Measure
from docgauge.reports.analysis.statistics import Difference, corrected, same
from docgauge.reports.grouping import grouped
from docgauge.reports.wording import capitalised, listed, sentence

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

    def test(self, factor: float) -> Difference | str:
        if self.column is not self.other_column:
            if self.column.measure.family not in (*LABEL_TASKS, "cost"):
                return f"{self.column.measure.title} depends on the recipe"
            if self.column.dataset.summary.get("labels") != self.other_column.dataset.summary.get("labels"):
                return f"{self.other_column.dataset.name} holds other documents"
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
    explanation: str
    evidence: Sequence[Evidence] = ()

    @property
    def score(self) -> str:
        """The comparisons for, against and undecided, as `2 : 0 : 3`."""
        sides = [each.side for each in self.evidence]
        return " : ".join(str(sides.count(side)) for side in ("for", "against", "neither")) if sides else ""

    @property
    def sizes(self) -> tuple[str, str]:
        """The mean difference here, and as published if every comparison has its figures."""
        if not self.evidence:
            return "", ""
        size, published = partial(_size, self.claim, self.evidence), [each.published for each in self.evidence]
        known = all(len(pair) == 2 for pair in published)
        return size([each.means for each in self.evidence]), size(published) if known else ""


def measure_of(board: Board, about: Claim | Published) -> Measure | None:
    """The stored measure that a table of the suite names."""
    fitting = (m for m in board.measures if m.task == about.task and about.target in ("", m.target))
    return next((measure for measure in fitting if about.metric in ("", measure.metric)), None)


def judge(board: Board, claim: Claim, suite: Replication) -> Finding:
    """It holds if every comparison is significantly in its favour, and does not if any is significantly against."""
    measure = measure_of(board, claim)
    if claim.untestable or measure is None:
        reason = claim.untestable or f"No score of {' '.join(filter(None, (claim.task, claim.metric)))} is stored"
        return Finding(claim, "cannot be compared", _sentences(reason, claim.note))

    figures = {
        (model, dataset): value
        for each in suite.published
        if measure_of(board, each) == measure
        for model, (dataset, value) in itertools.product(each.model, each.values.items())
    }
    tests, gaps = _compare_all(board, claim, measure)
    scored = {entry.dataset.name for entry in board.entries if entry.task == claim.task}
    gaps += [(name, "not run") for name in suite.scope.get(claim.task, ()) if not claim.datasets and name not in scored]
    evidence = [
        Evidence(pair, test, [figures[key] for c, model in pair.sides if (key := (model, c.dataset.name)) in figures])
        for pair, test in corrected(tests).items()
    ]
    reasons = [
        f"No test on {listed(g[0] for g in group)}: {why}" for why, group in grouped(gaps, lambda g: g[1]).items()
    ]
    if not evidence:
        reasons = reasons or [f"{capitalised(measure.title)} does not apply to these models"]
        return Finding(claim, "cannot be compared", _sentences(*reasons, claim.note))
    sides = {each.side for each in evidence}
    verdict: Verdict = (
        "does not hold" if "against" in sides else "holds" if sides == {"for"} and not gaps else "undecided"
    )
    explanation = _sentences(
        _tally(claim, evidence), *_sizes(claim, evidence), *reasons, *_caveats(evidence), claim.note
    )
    return Finding(claim, verdict, explanation, evidence)


def _compare_all(board: Board, claim: Claim, measure: Measure) -> tuple[dict[Pair, Difference], list[tuple[str, str]]]:
    """The tests, and for each that could not be made, its dataset and the reason."""
    tests, gaps = {}, []
    datasets = claim.datasets or [column.dataset.name for column in board.measures[measure]]
    for dataset, other in zip(datasets, claim.than_datasets or datasets, strict=True):
        column, other_column = board.column(dataset, measure), board.column(other, measure)
        if column is None or other_column is None:
            gaps.append((dataset, "not run"))
            continue
        for a, b in itertools.product(claim.better, claim.than):
            pair = Pair(column, a, other_column, b)
            if isinstance(test := pair.test(claim.factor), Difference):
                tests[pair] = test
            elif claim.datasets or any(cell.status != "n/a" for cell in pair.cells):
                gaps.append((dataset, test))
    return tests, gaps


def _tally(claim: Claim, evidence: Sequence[Evidence]) -> str:
    single = len(claim.better) == len(claim.than) == 1
    if claim.factor == 1:
        words = {"for": "significantly better", "against": "significantly worse", "neither": "not shown to differ"}
    else:
        times = f"{claim.factor:g} times better"
        words = {"for": f"more than {times}", "against": f"not {times}", "neither": f"not clearly {times}"}
    sides = grouped(evidence, lambda each: each.side)

    def where(group: Sequence[Evidence]) -> str:
        datasets = listed(each.pair.dataset for each in group)
        return f"on {datasets}" if single else f"in {len(group)} of {len(evidence)} comparisons (on {datasets})"

    parts = [f"{words[side]} {where(sides[side])}" for side in ("for", "against", "neither") if side in sides]
    subject = f"{listed(claim.better)} {'is' if len(claim.better) == 1 else 'are'}"
    return f"Against {listed(claim.than)} in {evidence[0].pair.column.measure.title}, {subject} {'; '.join(parts)}"


def _size(claim: Claim, evidence: Sequence[Evidence], pairs: Sequence[Sequence[float]]) -> str:
    """How the mean of the first scores of `pairs` stands to that of the second."""
    a, b = (fmean(side) for side in zip(*pairs, strict=True))
    if same(a, b):
        return "the same"
    if min(map(min, pairs)) <= 0:
        return f"{abs(a - b):.3g} {'higher' if a > b else 'lower'}"
    if claim.factor != 1 or not 0.5 < a / b < 2:
        better = (a > b) == evidence[0].pair.column.higher_is_better
        return f"{max(a / b, b / a):.1f} times {'better' if better else 'worse'}"
    change = f"{abs(a / b - 1):.1%}"
    return f"{'under 0.1%' if change == '0.0%' else change} {'higher' if a > b else 'lower'}"


def _sizes(claim: Claim, evidence: Sequence[Evidence]) -> list[str]:
    """How large the difference is in the mean over the comparisons, here and as published."""
    size = partial(_size, claim, evidence)
    sentences = [f"On average the score is {size([each.means for each in evidence])}"]
    if known := [each for each in evidence if len(each.published) == 2]:
        theirs = size([each.published for each in known])
        if len(known) == len(evidence):
            sentences[0] += f", where the published one is {theirs}"
        else:
            datasets = listed(each.pair.dataset for each in known)
            sentences.append(f"On {datasets} it is {size([each.means for each in known])}, and as published {theirs}")
    return sentences


def _caveats(evidence: Sequence[Evidence]) -> list[str]:
    cells = [(model, column.cell(model)) for each in evidence for column, model in each.pair.sides]
    caveats = []
    if any(cell.estimate and cell.estimate.seed_variance is None for _, cell in cells):
        caveats.append("With one seed, the tests leave out the variation between seeds")
    for kind, meaning in (("bound", "an upper bound"), ("estimate", "an estimate")):
        if models := [model for model, cell in cells if cell.kind == kind]:
            caveats.append(f"For {listed(models)}, perplexity is {meaning}")
    return caveats


def _sentences(*texts: str) -> str:
    return " ".join(sentence(text) for text in texts if text)
