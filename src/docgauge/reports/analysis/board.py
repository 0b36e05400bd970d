"""All stored results, arranged as columns, with mean ranks across them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from docgauge.benchmark.store.entries import DatasetInfo, Entry
from docgauge.benchmark.store.records import Fit
from docgauge.reports.analysis.column import Column, Status
from docgauge.reports.analysis.metrics import LABEL_TASKS, Measure, metrics_of
from docgauge.reports.analysis.separation import separate
from docgauge.reports.grouping import grouped


@dataclass(frozen=True)
class MeanRank:
    """A model's mean rank over some columns. With a gap in any of them it has none, and `status` says why."""

    status: Status | None
    value: float = math.inf
    place: float = math.inf
    """The mean of its plain positions by score."""


class Board:
    """Nothing here depends on the order of the entries. Statistics are computed when first asked for."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = sorted(separate(entries), key=lambda e: (e.dataset.name, e.model, e.task, e.seed))
        self.datasets: dict[str, DatasetInfo] = {entry.dataset.name: entry.dataset for entry in self.entries}
        self.by_model = dict(sorted(grouped(self.entries, lambda entry: entry.model).items()))
        tasks = grouped(self.entries, lambda entry: (entry.dataset.name, entry.task)).values()
        references = {model for model in self.by_model if self.is_a(model, "supervised")}
        columns = [column for task in tasks for column in _columns(task, references)]
        self.columns = sorted(columns, key=lambda column: (column.dataset.name, column.measure.order))

    @cached_property
    def leading(self) -> list[Column]:
        """The leaderboard's columns: the first metric of each task."""
        tasks = grouped(self.columns, lambda column: (column.dataset.name, column.measure.task, column.measure.target))
        return [columns[0] for columns in tasks.values()]

    @cached_property
    def measures(self) -> dict[Measure, list[Column]]:
        """Each measure with its column on each dataset."""
        return dict(sorted(grouped(self.columns, lambda c: c.measure).items(), key=lambda item: item[0].order))

    @cached_property
    def models(self) -> list[str]:
        """Best first."""
        return self.ordered(self.by_model, self.leading)

    def column(self, dataset: str, measure: Measure) -> Column | None:
        return next((column for column in self.measures.get(measure, ()) if column.dataset.name == dataset), None)

    def leading_on(self, dataset: str) -> list[Column]:
        return [column for column in self.leading if column.dataset.name == dataset]

    def models_on(self, dataset: str) -> list[str]:
        """Those that were run on it, best first."""
        models = {entry.model for entry in self.entries if entry.dataset.name == dataset}
        return self.ordered(models, self.leading_on(dataset))

    def ordered(self, models: Iterable[str], columns: Sequence[Column]) -> list[str]:
        """By mean position; then the models with a gap, by name; then supervised references.

        Not by mean rank: a model that varies much between seeds is seldom significantly beaten, and would rise.
        """
        counted = deciding(columns)

        def standing(model: str) -> tuple[bool, float, float, str]:
            rank = mean_rank(model, counted)
            return self.is_a(model, "supervised"), round(rank.place, 9), round(rank.value, 9), model

        return sorted(models, key=standing)

    def is_a(self, model: str, trait: str) -> bool:
        """Whether the model is `pretrained`, `supervised` or `deterministic`."""
        return any(getattr(fit.about, trait) for fit in self.fits(model))

    def fits(self, model: str) -> list[Fit]:
        return self._fits.get(model, [])

    @cached_property
    def _fits(self) -> dict[str, list[Fit]]:
        return {
            model: list({entry.fit.key: entry.fit for entry in entries if entry.fit}.values())
            for model, entries in self.by_model.items()
        }


def deciding(columns: Sequence[Column]) -> list[Column]:
    """The columns that a table's mean rank is taken over: the label tasks, or else the first task."""
    labelled = [column for column in columns if column.measure.family in LABEL_TASKS]
    first = min((column.measure for column in columns), key=lambda measure: measure.order, default=None)
    return labelled or [column for column in columns if first and column.measure.task == first.task]


def mean_rank(model: str, columns: Sequence[Column]) -> MeanRank:
    if any(model in column.references for column in columns):
        return MeanRank(None)
    statuses = {column.cell(model).status for column in columns}
    # "n/a" comes before "missing", since running what is missing would still give no mean.
    gaps: tuple[Status, ...] = ("failed", "n/a", "missing")
    if gap := next((gap for gap in gaps if gap in statuses), None):
        return MeanRank(gap)
    if not columns or any(model not in column.places for column in columns):
        return MeanRank(None)
    place = fmean(column.places[model] for column in columns)
    if any(model not in column.ranks for column in columns):
        return MeanRank(None, place=place)
    return MeanRank("done", fmean(column.ranks[model] for column in columns), place)


def _columns(entries: Sequence[Entry], references: set[str]) -> list[Column]:
    """Those of one task on one dataset. A task that applies to no model has none."""
    task, family = entries[0].task, entries[0].task_type
    measures = dict.fromkeys(Measure(task, s.metric, s.target, family) for entry in entries for s in entry.scores)
    if not measures and any(entry.status == "failed" for entry in entries):
        measures = {Measure(task, next(iter(metrics_of(family)), ""), family=family): None}
    by_model = grouped(entries, lambda entry: entry.model)
    return [Column(entries[0].dataset, measure, by_model, references) for measure in measures]
