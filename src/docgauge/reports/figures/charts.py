"""The data of the charts that both the page and the paper show, and each model's look in them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from docgauge.benchmark.metric import TRAINING_TIME, Curve
from docgauge.reports.analysis.board import Board
from docgauge.reports.analysis.column import Column, machine
from docgauge.reports.analysis.metrics import Measure
from docgauge.reports.analysis.standings import deciding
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
    kind: Literal["time", "curve", "learning"]
    name: str
    title: str
    caption: str
    x_label: str
    y_label: str
    log_x: bool
    panels: dict[str, list[Series]]
    """By dataset."""


def charts(board: Board) -> list[Chart]:
    drafts = [*_quality_against_time(board), *_task_curves(board), *_learning_curves(board)]
    return [chart for chart in drafts if chart.panels]


def main_measure(board: Board) -> Measure | None:
    """The one that stands for quality: the first that decides the order."""
    measures = [column.measure for column in deciding(board.leading) if not column.measure.is_cost]
    return min(measures, key=lambda measure: measure.order, default=None)


def _panels(board: Board, series: Callable[[str, str], Series | None]) -> dict[str, list[Series]]:
    panels = {name: [each for model in board.models if (each := series(name, model))] for name in board.datasets}
    return {name: found for name, found in panels.items() if found}


def _task_curves(board: Board) -> list[Chart]:
    """Those that the tasks declare. On each dataset, the first of a task's variants and targets stands for all."""
    lines: dict[tuple[str, str], tuple[Curve, list[tuple[float, Column]]]] = {}
    for measure, columns in board.measures.items():
        for curve in measure.info.curves:
            if measure.metric in curve.points:
                _, points = lines.setdefault((measure.info.name, curve.name), (curve, []))
                points += [(curve.points[measure.metric], column) for column in columns]
    return [_task_curve(board, curve, points) for curve, points in lines.values()]


def _task_curve(board: Board, curve: Curve, points: Sequence[tuple[float, Column]]) -> Chart:
    def series(dataset: str, model: str) -> Series | None:
        here = [(x, column) for x, column in points if column.dataset.name == dataset]
        variants = grouped(here, lambda point: (point[1].measure.task, point[1].measure.target))
        estimates = [(x, column.cell(model).estimate) for x, column in next(iter(variants.values()), [])]
        line = sorted((x, estimate.mean) for x, estimate in estimates if estimate)
        if len(line) < 2:
            return None
        return Series(model, [x for x, _ in line], [y for _, y in line], marked=list(range(len(line))))

    title = curve.title or capitalised(curve.name)
    caption = curve.caption or f"{title}; means over seeds."
    return Chart("curve", curve.name, title, caption, curve.x_label, curve.y_label, curve.log_x, _panels(board, series))


def _quality_against_time(board: Board) -> list[Chart]:
    measure = main_measure(board)
    if measure is None:
        return []
    times = {name: _training_times(board, name) for name in board.datasets}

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
    title = "Quality against time"
    return [Chart("time", "quality-time", title, caption, "Training time (s)", measure.heading, True, panels)]


def _training_times(board: Board, dataset: str) -> tuple[dict[str, float], bool]:
    """Mean times on the machine that timed the most models, and whether any other did."""
    timing = next((column for column in board.leading_on(dataset) if column.measure.metric == TRAINING_TIME), None)
    found = []
    for model, entries in board.by_model.items():
        # Where no task scored the time, the fits' own records serve.
        fitted = timing.entries.get(model, ()) if timing else [e for e in entries if e.dataset.name == dataset]
        seconds = {e.fit.key: e.fit.cost[TRAINING_TIME] for e in fitted if e.fit and TRAINING_TIME in e.fit.cost}
        machines = sorted({machine(entry) for entry in fitted if entry.fit})
        if seconds:
            found.append((tuple(machines), model, fmean(seconds.values())))
    groups = [group for machines, group in sorted(grouped(found, lambda item: item[0]).items()) if len(machines) == 1]
    largest: Sequence[tuple[object, str, float]] = max(groups, key=len, default=[])
    return {model: seconds for _, model, seconds in largest}, len(largest) < len(found)


def _learning_curves(board: Board) -> list[Chart]:
    def chart(criterion: str) -> Chart:
        label = dev_label(board, criterion)
        caption = f"{label} after each pass, for the first seed. The marker is the pass whose weights were kept."
        panels = _panels(board, lambda dataset, model: learning_curve(board, dataset, model, criterion))
        longest = max((each.x[-1] for panel in panels.values() for each in panel), default=0)
        title = f"Learning: {criterion}"
        return Chart("learning", f"learning-{criterion}", title, caption, "Epoch", label, longest > 60, panels)

    return [chart(criterion) for criterion in board.criteria]


def dev_label(board: Board, criterion: str) -> str:
    return f"Dev {board.criteria[criterion].title or criterion}"


def learning_curve(board: Board, dataset: str, model: str, criterion: str = "") -> Series | None:
    """The first seed's dev score after each pass, marked at the pass that was kept; with no criterion, its loss."""
    key = f"dev_{criterion}" if criterion else "loss"
    fit = board.first_fit(dataset, model, lambda fit: any(key in point for point in fit.curve), [criterion])
    if fit is None:
        return None
    points = [point for point in fit.curve if key in point]
    kept = fit.selected[criterion].epoch if criterion in fit.selected else None
    marked = [index for index, point in enumerate(points) if point["epoch"] == kept]
    return Series(model, [point["epoch"] for point in points], [point[key] for point in points], marked=marked)
