"""The data of the charts that both the page and the paper show, and each model's look in them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from docgauge.benchmark.store.records import Fit
from docgauge.reports.analysis.board import Board, deciding
from docgauge.reports.analysis.column import Column, machine
from docgauge.reports.analysis.metrics import Measure
from docgauge.reports.grouping import grouped
from docgauge.reports.wording import capitalised, listed

# Okabe and Ito's palette without its yellow, which is too pale for a line. Seven colours and ten markers repeat
# together only after seventy models.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
_MARKERS = "os^DvPX<>p"
_SHORTEST = 0.01


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str
    dashed: bool


def look(place: int) -> Look:
    return Look(_COLOURS[place % len(_COLOURS)], _MARKERS[place % len(_MARKERS)], place // len(_COLOURS) % 2 == 1)


def looks(board: Board) -> dict[str, Look]:
    return {model: look(place) for place, model in enumerate(board.models)}


@dataclass(frozen=True)
class Series:
    model: str
    x: list[float]
    y: list[float]
    half_width: float | None = None
    """For a single point: of its 95% interval."""
    marked: list[int] = field(default_factory=list)
    """The points that get a marker."""


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    caption: str
    x_label: str
    y_label: str
    log_x: bool
    panels: dict[str, list[Series]]
    """By dataset."""


def charts(board: Board) -> list[Chart]:
    drafts = [*_quality_against_time(board), _retrieval(board), *_learning_curves(board)]
    return [chart for chart in drafts if chart.panels]


def main_measure(board: Board) -> Measure | None:
    """The one that stands for quality: retrieval precision, where it was scored."""
    measures = [column.measure for column in deciding(board.leading) if column.measure.family != "cost"]
    return min(measures, key=lambda measure: measure.order, default=None)


def first_fit(board: Board, dataset: str, model: str, criterion: str, has: Callable[[Fit], object]) -> Fit | None:
    """The lowest seed's fit that `has` something to show; one that was scored by `criterion`, if there is one."""
    entries = [e for e in board.by_model[model] if e.dataset.name == dataset and e.fit and has(e.fit)]
    entries.sort(key=lambda entry: (entry.status != "done", entry.selection != criterion, entry.seed))
    return entries[0].fit if entries else None


def _panels(board: Board, series: Callable[[str, str], Series | None]) -> dict[str, list[Series]]:
    panels = {name: [each for model in board.models if (each := series(name, model))] for name in board.datasets}
    return {name: found for name, found in panels.items() if found}


def _retrieval(board: Board) -> Chart:
    def series(dataset: str, model: str) -> Series | None:
        columns = [c for c in board.columns if c.dataset.name == dataset and c.measure.fraction]
        points = sorted(
            (column.measure.fraction or 0.0, estimate.mean)
            for column in columns
            if column.measure.task == columns[0].measure.task and (estimate := column.cell(model).estimate)
        )
        x, y = [point[0] for point in points], [point[1] for point in points]
        return Series(model, x, y, marked=list(range(len(x)))) if len(points) > 1 else None

    caption = "Precision against the fraction of the training split that is retrieved; means over seeds."
    return Chart("retrieval", "Retrieval", caption, "Fraction retrieved", "Precision", True, _panels(board, series))


def _quality_against_time(board: Board) -> list[Chart]:
    measure, timing = main_measure(board), Measure("cost", "fit_seconds")
    if measure is None:
        return []
    times = {name: _fit_seconds(board, name, board.column(name, timing)) for name in board.datasets}

    def series(dataset: str, model: str) -> Series | None:
        column = board.column(dataset, measure)
        estimate = column.cell(model).estimate if column and column.cell(model).competes else None
        if estimate is None or model not in times[dataset][0]:
            return None
        return Series(model, [max(times[dataset][0][model], _SHORTEST)], [estimate.mean], estimate.half_width, [0])

    caption = f"{capitalised(measure.title)}, with its 95% interval, against training time."
    if any(seconds < _SHORTEST for found, _ in times.values() for seconds in found.values()):
        caption += f" Times under {_SHORTEST} s are drawn at {_SHORTEST} s."
    if any(left_out for _, left_out in times.values()):
        caption += " Models that were timed on other hardware or threads are left out."
    if pretrained := [model for model in board.models if board.is_a(model, "pretrained")]:
        caption += f" The pretraining of {listed(pretrained)} is not counted."
    panels = _panels(board, series)
    return [Chart("quality-time", "Quality against time", caption, "Training time (s)", measure.heading, True, panels)]


def _fit_seconds(board: Board, dataset: str, timing: Column | None) -> tuple[dict[str, float], bool]:
    """Mean times on the machine that timed the most models, and whether any other did."""
    found = []
    for model, entries in board.by_model.items():
        # Without the cost task, the fits' own records serve.
        fitted = timing.entries.get(model, ()) if timing else [e for e in entries if e.dataset.name == dataset]
        seconds = {e.fit.key: e.fit.cost["fit_seconds"] for e in fitted if e.fit and "fit_seconds" in e.fit.cost}
        machines = sorted({machine(entry) for entry in fitted if entry.fit})
        if seconds:
            found.append((tuple(machines), model, fmean(seconds.values())))
    groups = [group for machines, group in sorted(grouped(found, lambda item: item[0]).items()) if len(machines) == 1]
    largest: Sequence[tuple[object, str, float]] = max(groups, key=len, default=[])
    return {model: seconds for _, model, seconds in largest}, len(largest) < len(found)


def _learning_curves(board: Board) -> list[Chart]:
    def chart(criterion: str, label: str) -> Chart:
        caption = f"{label} after each pass, for the first seed. The marker is the pass whose weights were kept."
        panels = _panels(board, lambda dataset, model: curve(board, dataset, model, f"dev_{criterion}", criterion))
        longest = max((each.x[-1] for panel in panels.values() for each in panel), default=0)
        return Chart(f"learning-{criterion}", f"Learning: {criterion}", caption, "Epoch", label, longest > 60, panels)

    return [chart("precision", "Dev precision@0.02"), chart("perplexity", "Dev perplexity")]


def curve(board: Board, dataset: str, model: str, key: str, criterion: str) -> Series | None:
    """One quantity after each pass of the first seed, marked at the pass that `criterion` kept."""
    fit = first_fit(board, dataset, model, criterion, lambda fit: any(key in point for point in fit.curve))
    if fit is None:
        return None
    points, kept = [point for point in fit.curve if key in point], getattr(fit.selected.get(criterion), "epoch", None)
    marked = [index for index, point in enumerate(points) if point["epoch"] == kept]
    return Series(model, [point["epoch"] for point in points], [point[key] for point in points], marked=marked)
