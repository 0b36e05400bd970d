"""One metric on one dataset: a cell for each model, the tests between them, and their ranks."""

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Literal

from docgauge.benchmark.score import Score
from docgauge.benchmark.store.entries import DatasetInfo, Entry
from docgauge.benchmark.store.records import Traits
from docgauge.reports.analysis.metrics import Measure
from docgauge.reports.analysis.statistics import Difference, Estimate, corrected, difference, same

Status = Literal["done", "failed", "n/a", "missing"]


@dataclass(frozen=True, eq=False)
class Cell:
    """One model's result over all of its seeds. It has an estimate only if every seed has a score."""

    status: Status
    reason: str = ""
    estimate: Estimate | None = None
    seeds: int = 0
    kind: str = ""
    """Of a likelihood: exact, estimate, bound or pseudo."""
    supervised: bool = False
    machines: tuple[str, ...] = ()
    """For a cost: the hardware and threads that it was measured on."""

    @property
    def competes(self) -> bool:
        return self.estimate is not None and not self.supervised and self.kind != "pseudo"


@dataclass(eq=False)
class Column:
    dataset: DatasetInfo
    measure: Measure
    entries: Mapping[str, Sequence[Entry]]
    """By model: its entries for this dataset and task."""
    references: Collection[str] = ()
    """The supervised references, each of which belongs to one task."""

    def cell(self, model: str) -> Cell:
        absent = Cell("n/a", "a reference for another task") if model in self.references else Cell("missing", "not run")
        return self.cells.get(model, absent)

    @cached_property
    def cells(self) -> dict[str, Cell]:
        return {model: self._gather(entries) for model, entries in self.entries.items()}

    @cached_property
    def higher_is_better(self) -> bool:
        return all(score.higher_is_better for score in self._scores)

    def details(self, key: str) -> list[float]:
        """The numbers that the task gave under this key with its scores."""
        return [score.details[key] for score in self._scores if isinstance(score.details.get(key), int | float)]

    def detail(self, key: str) -> float | None:
        """The same for a number that depends on the dataset alone."""
        return fmean(values) if (values := self.details(key)) else None

    @cached_property
    def machines(self) -> set[str]:
        return {machine for cell in self.cells.values() for machine in cell.machines}

    @property
    def comparable(self) -> bool:
        """False for costs that were measured on different hardware or threads."""
        return len(self.machines) <= 1

    @cached_property
    def contenders(self) -> dict[str, Estimate]:
        cells = self.cells.items() if self.comparable else ()
        return {model: cell.estimate for model, cell in cells if cell.estimate and cell.competes}

    @cached_property
    def best(self) -> set[str]:
        """The models with the best mean; none if that would be all of them."""
        means = {model: estimate.mean for model, estimate in self.contenders.items()}
        top = (max if self.higher_is_better else min)(means.values(), default=0.0)
        best = {model for model, mean in means.items() if same(mean, top)}
        return best if len(best) < len(means) else set()

    @cached_property
    def tests(self) -> dict[tuple[str, str], Difference]:
        """First minus second for every ordered pair that can be tested, corrected over the column."""
        pairs = itertools.combinations(self.contenders.items(), 2)
        family = corrected({(a, b): test for (a, x), (b, y) in pairs if (test := difference(x, y))})
        return family | {(b, a): replace(test, value=-test.value) for (a, b), test in family.items()}

    def compare(self, a: str, b: str) -> Difference | str:
        """a − b, or why there is no test. It is corrected over the column unless either model stands outside it."""
        return self.tests.get((a, b)) or compare(self.cell(a), self.cell(b))

    @cached_property
    def ranks(self) -> dict[str, int]:
        """One plus the number of models that are significantly better. A score with no interval has no rank."""
        ranks = {model: 1 for model, estimate in self.contenders.items() if estimate.half_width is not None}
        for (_, loser), test in self.tests.items():
            ranks[loser] += test.significant and self.gain(test.value) > 0
        return ranks

    @cached_property
    def places(self) -> dict[str, float]:
        """Plain positions by mean, with ties averaged."""
        gains = {model: self.gain(estimate.mean) for model, estimate in self.contenders.items()}
        return {
            model: 0.5 + sum(0.5 if same(other, gain) else other > gain for other in gains.values())
            for model, gain in gains.items()
        }

    def gain(self, value: float) -> float:
        """A score or a difference, signed so that more is better."""
        return value if self.higher_is_better else -value

    def score(self, entry: Entry) -> Score | None:
        wanted = (self.measure.metric, self.measure.target)
        return next((score for score in entry.scores if (score.metric, score.target) == wanted), None)

    @cached_property
    def _scores(self) -> list[Score]:
        return [score for entries in self.entries.values() for entry in entries if (score := self.score(entry))]

    def _gather(self, entries: Sequence[Entry]) -> Cell:
        seeds = len({entry.seed for entry in entries})
        scored = [(entry, score) for entry in entries if (score := self.score(entry)) and math.isfinite(score.value)]
        if failed := [entry for entry in entries if entry.status == "failed"]:
            return Cell("failed", f"{_of_seeds(len(failed), seeds)}{failed[0].reason}", seeds=seeds)
        if not any(map(self.score, entries)):
            return Cell("n/a", str(entries[0].reason) or f"{self.measure.metric} does not apply", seeds=seeds)
        if len(scored) < len(entries):
            return Cell("failed", f"{_of_seeds(len(entries) - len(scored), seeds)}no finite score", seeds=seeds)

        about = entries[0].fit.about if entries[0].fit else Traits()
        is_cost = self.measure.family == "cost"
        # A deterministic model's seeds are one fit, and must not pass for agreement between several.
        fits = list({entry.fit.key if entry.fit else entry.seed: score for entry, score in scored}.values())
        fixed = (about.deterministic or about.supervised) and not is_cost
        return Cell(
            "done",
            estimate=Estimate.of(fits[:1] if fixed and len({score.value for score in fits}) == 1 else fits, fixed),
            seeds=seeds,
            kind=str(fits[0].details.get("kind") or ""),
            supervised=about.supervised,
            machines=tuple(sorted({machine(entry, score) for entry, score in scored})) if is_cost else (),
        )


def compare(a: Cell, b: Cell, factors: tuple[float, float] = (1, 1)) -> Difference | str:
    """a − b, each times its factor, for two scores of one measure on the same data; or why there is no test."""
    if a.estimate is None or b.estimate is None:
        gap = a if a.estimate is None else b
        return f"a job failed ({gap.reason})" if gap.status == "failed" else gap.reason
    if (a.kind == "pseudo") != (b.kind == "pseudo"):
        return "a pseudo-likelihood is not a likelihood"
    if len({*a.machines, *b.machines}) > 1:
        return "measured on different hardware or threads"
    return difference(a.estimate.scaled(factors[0]), b.estimate.scaled(factors[1])) or "one fit gives no interval"


def machine(entry: Entry, cost: Score | None = None) -> str:
    """Where the fit ran; or where a cost was measured, which for embedding may be another machine."""
    environment = (dict(entry.fit.environment or {}) if entry.fit else {}) | (cost.details if cost else {})
    threads = environment.get("threads")
    parts = [
        environment.get("hardware") or "unknown hardware",
        threads and f"{threads} thread{'s' * (threads != 1)}",
        environment.get("device") == "gpu" and "on the GPU",
    ]
    return ", ".join(str(part) for part in parts if part)


def _of_seeds(count: int, seeds: int) -> str:
    return f"{count} of {seeds} seeds: " if count < seeds else ""
