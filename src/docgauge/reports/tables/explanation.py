"""The sentences that explain a claim's verdict."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

from docgauge.reports.analysis.claims import Claim
from docgauge.reports.analysis.statistics import same
from docgauge.reports.analysis.verdicts import Evidence, Finding
from docgauge.reports.grouping import grouped
from docgauge.reports.tables.reasons import why_untested
from docgauge.reports.wording import capitalised, listed, sentence


def explanation(finding: Finding) -> str:
    claim, evidence = finding.claim, finding.evidence
    gaps = grouped(finding.gaps, lambda pair: why_untested(pair[1]))
    untested = [f"No test on {listed(dataset for dataset, _ in group)}: {why}" for why, group in gaps.items()]
    if claim.untestable:
        texts = [claim.untestable]
    elif finding.measure is None:
        texts = [f"No score of {' '.join(filter(None, (claim.task, claim.metric)))} is stored"]
    elif evidence:
        texts = [_tally(claim, evidence), *_sizes(claim, evidence), *untested, *_caveats(evidence)]
    else:
        texts = untested or [f"{capitalised(finding.measure.title)} does not apply to these models"]
    return " ".join(sentence(text) for text in [*texts, claim.note] if text)


def for_and_against(finding: Finding) -> str:
    """The comparisons for, against and undecided, as `2 : 0 : 3`."""
    sides = [each.side for each in finding.evidence]
    return " : ".join(str(sides.count(side)) for side in ("for", "against", "neither")) if sides else ""


def sizes(finding: Finding) -> tuple[str, str]:
    """The mean difference here, and as published if every comparison has its figures."""
    if not finding.evidence:
        return "", ""
    size, published = partial(_size, finding.claim, finding.evidence), [each.published for each in finding.evidence]
    known = all(len(pair) == 2 for pair in published)
    return size([each.means for each in finding.evidence]), size(published) if known else ""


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
    quantity = evidence[0].pair.column.measure.info.metrics[0].name
    caveats = []
    if any(cell.estimate and cell.estimate.seed_variance is None for _, cell in cells):
        caveats.append("With one seed, the tests leave out the variation between seeds")
    for kind, meaning in (("bound", "an upper bound"), ("estimate", "an estimate")):
        if models := [model for model, cell in cells if cell.kind == kind]:
            caveats.append(f"For {listed(models)}, {quantity} is {meaning}")
    return caveats
