"""The replication report: a verdict on each claim, and published figures beside ours."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

from docgauge.benchmark.metric import TaskInfo
from docgauge.reports.analysis.board import Board
from docgauge.reports.analysis.claims import Published, Replication
from docgauge.reports.analysis.metrics import Measure
from docgauge.reports.analysis.verdicts import Finding, Verdict, judge, measure_of
from docgauge.reports.grouping import grouped
from docgauge.reports.prose.explanation import explanation, for_and_against, full_verdict, sizes
from docgauge.reports.prose.numbers import decimals, p_value
from docgauge.reports.tables import notes
from docgauge.reports.tables.leaderboard import gap_item, score_item, yardstick_rows
from docgauge.reports.tables.table import Heading, Item, Table, difference_item, text_table
from docgauge.reports.wording import capitalised, counted, listed, paragraphs, sentence

RULE = (
    "A claim is judged by the difference between its models in the mean over its datasets, ± the half-width of its 95% "
    "interval. It holds if that is significantly in its favour. It does not hold if it is reversed, or if there is no "
    "practical difference, which is when the interval lies within the margin. Otherwise it is undecided. With several "
    "pairs of models, tests are Holm-corrected and every pair must hold. A verdict speaks of these datasets alone."
)


@dataclass(frozen=True)
class Replicated:
    title: str
    description: list[str]
    """Its paragraphs."""
    findings: list[Finding]
    figures: list[Table]
    citation: str = ""

    @property
    def tally(self) -> str:
        counts = Counter(finding.verdict for finding in self.findings)
        parts = [f"{verdict}: {counts[verdict]}" for verdict in get_args(Verdict) if counts[verdict]]
        return f"{counted(len(self.findings), 'claim')} ({'; '.join(parts)})." if parts else ""

    def tables(self) -> list[Table]:
        rows = [[claim_text(finding), finding.verdict, explanation(finding)] for finding in self.findings]
        claims = text_table(
            "claims", f"Claims: {self.title}", {"Claim": 0.3, "Verdict": 0.14, "Why": 0.56}, rows, [RULE]
        )
        return [claims, *self.figures] if rows else self.figures

    def brief(self) -> Table:
        rows = [[each.claim.statement, full_verdict(each), sizes(each)[0]] for each in self.findings]
        return text_table("claims", f"Claims: {self.title}", {"Claim": 0.55, "Verdict": 0.25, "Ours": 0.2}, rows)

    def overview(self) -> Table:
        rows = [
            [each.claim.statement, full_verdict(each), *sizes(each), for_and_against(each)] for each in self.findings
        ]
        widths = {"Claim": 0.4, "Verdict": 0.15, "Ours": 0.15, "Published": 0.15, "For : against : neither": 0.15}
        note = (
            "Ours and Published: the score of the model that is said to be better, against the other's, pooled by the "
            "same rule. The last column counts the tests on single datasets."
        )
        return text_table("verdicts", "Verdicts", widths, rows, [self.tally, RULE, note])


def replicate(board: Board, suite: Replication) -> Replicated:
    findings = [judge(board, claim, suite) for claim in suite.claims]

    def measure(each: Published) -> Measure:
        info = board.tasks.get(each.task, TaskInfo(each.task))
        return measure_of(board, each) or Measure(each.task, each.metric, each.target, info)

    measures = grouped(suite.published, measure)
    figures = [_beside(board, measure, published) for measure, published in measures.items()]
    title = suite.title or suite.name or "published results"
    return Replicated(title, paragraphs(suite.description or ""), findings, figures, suite.citation or "")


def claim_text(finding: Finding) -> str:
    claim = finding.claim
    return f"{claim.statement.rstrip('.')} ({claim.source})" if claim.source else claim.statement


def evidence_table(finding: Finding) -> Table:
    """The comparisons on single datasets, Holm-corrected over the claim."""
    claim = finding.claim
    several = len(claim.better) * len(claim.than) > 1
    names = ["A", "B"] if several else [claim.better[0], claim.than[0]]
    gap = "Difference" if claim.factor == 1 else f"Difference, with the factor {claim.factor:g}"
    headings = [Heading("A and B, on" if several else "Dataset", numeric=False), *map(Heading, [*names, gap, "p"])]
    rows = [
        [
            Item(f"{each.pair.better} and {each.pair.than}, on {each.pair.dataset}" if several else each.pair.dataset),
            *(_plain(score_item(column, model)) for column, model in each.pair.sides),
            difference_item(each.test, decimals(each.pair.column)),
            Item(p_value(each.test.p), each.test.p),
            Item(
                "neither, once corrected" if each.test.lost_to_correction else each.side, muted=each.side == "neither"
            ),
        ]
        for each in finding.evidence
    ]
    return Table("evidence", claim.statement, [*headings, Heading("Evidence", numeric=False)], rows)


def _beside(board: Board, measure: Measure, published: Sequence[Published]) -> Table:
    datasets = list(dict.fromkeys(name for each in published for name in each.values))
    columns = [board.column(name, measure) for name in datasets]
    absent = gap_item("missing")
    rows = []
    for each in published:
        for model in each.model:
            rows.append([Item(model), *(_plain(score_item(c, model)) if c else absent for c in columns)])
        values = [each.values.get(name) for name in datasets]
        figures = [Item("") if value is None else Item(f"{value:g}", value, muted=True) for value in values]
        rows.append([Item("as published", muted=True), *figures])
    models = [model for each in published for model in each.model]
    sources = listed(each.source for each in published if each.source)
    scored = [column for column in columns if column]
    remarks = [
        "Ours: the mean over seeds ± the half-width of its 95% interval.",
        *([sentence(f"Published: {sources}")] if sources else []),
        *dict.fromkeys(sentence(each.note) for each in published if each.note),
        *(note for note in notes.legend(board, models, scored) if note != notes.FEW_SEEDS),
        *notes.on_scores(board, models, scored),
    ]
    headings = [
        Heading("Model", numeric=False),
        *(Heading(f"{name} → {measure.target}" if measure.target else name) for name in datasets),
    ]
    title = f"{capitalised(measure.title)}, ours and as published"
    return Table(f"published-{measure.name}", title, headings, rows + yardstick_rows(columns, models), remarks)


def _plain(item: Item) -> Item:
    """Without the marks that refer to a leaderboard's column."""
    return replace(item, bold=False, near_best=False, ranked=False)
