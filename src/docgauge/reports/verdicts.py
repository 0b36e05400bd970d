"""A claim's verdict, and the sentences that explain it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from docgauge.reports.board import Board
from docgauge.reports.claims import Claim, Published
from docgauge.reports.column import Column, compare
from docgauge.reports.metrics import Measure
from docgauge.reports.statistics import Difference, corrected
from docgauge.reports.table import capitalised, listed, sentence
from docgauge.reports.variants import grouped

Verdict = Literal["holds", "does not hold", "undecided", "cannot be compared"]


@dataclass(frozen=True, eq=False)
class Evidence:
    """One pair of models on one dataset."""

    column: Column
    better: str
    than: str
    test: Difference
    """Of the scores as the claim's factor scales them, corrected over the claim."""
    published: tuple[float, float] | None

    @property
    def means(self) -> tuple[float, float]:
        a, b = (self.column.cell(model).estimate for model in (self.better, self.than))
        assert a is not None
        assert b is not None
        return a.mean, b.mean

    @property
    def side(self) -> Literal["for", "against", "neither"]:
        if not self.test.significant:
            return "neither"
        return "for" if self.column.gain(self.test.value) > 0 else "against"


@dataclass(frozen=True)
class Finding:
    claim: Claim
    verdict: Verdict
    explanation: str
    evidence: Sequence[Evidence] = ()


def measure_of(board: Board, about: Claim | Published) -> Measure | None:
    """The stored measure that a table of the suite names."""
    fitting = (m for m in board.measures if m.task == about.task and about.target in ("", m.target))
    return next((measure for measure in fitting if about.metric in ("", measure.metric)), None)


def judge(board: Board, claim: Claim, published: Sequence[Published]) -> Finding:
    """It holds if every comparison is significantly in its favour, and does not if any is significantly against."""
    measure = measure_of(board, claim)
    if claim.untestable or measure is None:
        reason = claim.untestable or f"No score of {' '.join(filter(None, (claim.task, claim.metric)))} is stored"
        return Finding(claim, "cannot be compared", _sentences(reason, claim.note))

    figures = {
        (model, dataset): value
        for each in published
        if measure_of(board, each) == measure
        for model, (dataset, value) in itertools.product(each.model, each.values.items())
    }
    tests, gaps = _compare_all(board, claim, measure)
    evidence = [
        Evidence(column, a, b, test, (figures[x], figures[y]) if {x, y} <= figures.keys() else None)
        for (column, a, b), test in corrected(tests).items()
        for x, y in [((a, column.dataset.name), (b, column.dataset.name))]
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


def _compare_all(
    board: Board, claim: Claim, measure: Measure
) -> tuple[dict[tuple[Column, str, str], Difference], list[tuple[str, str]]]:
    """The tests, and for each that could not be made, its dataset and the reason."""
    tests, gaps = {}, []
    for dataset in claim.datasets or [column.dataset.name for column in board.measures[measure]]:
        if (column := board.column(dataset, measure)) is None:
            gaps.append((dataset, "not run"))
            continue
        factors = (1, claim.factor) if column.higher_is_better else (claim.factor, 1)
        for a, b in itertools.product(claim.better, claim.than):
            cells = column.cell(a), column.cell(b)
            if isinstance(test := compare(*cells, factors), Difference):
                tests[column, a, b] = test
            elif claim.datasets or any(cell.status != "n/a" for cell in cells):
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
        datasets = listed(each.column.dataset.name for each in group)
        return f"on {datasets}" if single else f"in {len(group)} of {len(evidence)} comparisons (on {datasets})"

    parts = [f"{words[side]} {where(sides[side])}" for side in ("for", "against", "neither") if side in sides]
    subject = f"{listed(claim.better)} {'is' if len(claim.better) == 1 else 'are'}"
    return f"Against {listed(claim.than)} in {evidence[0].column.measure.title}, {subject} {'; '.join(parts)}"


def _sizes(claim: Claim, evidence: Sequence[Evidence]) -> list[str]:
    """How large the difference is in the mean over the comparisons, here and as published."""
    higher_is_better = evidence[0].column.higher_is_better

    def size(pairs: Sequence[tuple[float, float]]) -> str:
        a, b = (fmean(side) for side in zip(*pairs, strict=True))
        if min(map(min, pairs)) <= 0:
            return f"{abs(a - b):.3g} {'higher' if a >= b else 'lower'}"
        if claim.factor != 1 or not 0.5 < a / b < 2:
            return f"{max(a / b, b / a):.1f} times {'better' if (a > b) == higher_is_better else 'worse'}"
        return f"{abs(a / b - 1):.1%} {'higher' if a >= b else 'lower'}"

    sentences = [f"On average the score is {size([each.means for each in evidence])}"]
    if known := [each for each in evidence if each.published]:
        theirs = size([each.published for each in known if each.published])
        if len(known) == len(evidence):
            sentences[0] += f", where the published one is {theirs}"
        else:
            datasets = listed(each.column.dataset.name for each in known)
            sentences.append(f"On {datasets} it is {size([each.means for each in known])}, and as published {theirs}")
    return sentences


def _caveats(evidence: Sequence[Evidence]) -> list[str]:
    cells = {(m, each.column): each.column.cell(m) for each in evidence for m in (each.better, each.than)}
    caveats = []
    if any(cell.estimate and cell.estimate.seed_variance is None for cell in cells.values()):
        caveats.append("With one seed, the tests leave out the variation between seeds")
    for kind, meaning in (("bound", "an upper bound"), ("estimate", "an estimate")):
        if models := [model for (model, _), cell in cells.items() if cell.kind == kind]:
            caveats.append(f"For {listed(models)}, perplexity is {meaning}")
    return caveats


def _sentences(*texts: str) -> str:
    return " ".join(sentence(text) for text in texts if text)
