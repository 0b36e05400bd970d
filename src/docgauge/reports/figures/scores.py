"""Figures of the scores: the charts that the page also shows, and the critical-difference diagram."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure

from docgauge.reports.analysis.board import Board
from docgauge.reports.analysis.comparison import sharing_documents
from docgauge.reports.analysis.inference.noise import ALPHA
from docgauge.reports.figures.canvas import FAINT, INK, WIDTH, Drawing, grid, label, log_x, stroke
from docgauge.reports.figures.charts import Chart, Look, main_measure
from docgauge.reports.wording import listed

FEWEST_DATASETS = 5


def chart_figure(chart: Chart, looks: Mapping[str, Look]) -> Drawing:
    shown = {series.model for panel in chart.panels.values() for series in panel}
    lines = any(len(series.x) > 1 for panel in chart.panels.values() for series in panel)
    figure, panels = grid(len(chart.panels), {model: look for model, look in looks.items() if model in shown}, lines)
    for axes, (dataset, panel) in zip(panels, chart.panels.items(), strict=True):
        # The best model is drawn last, on top.
        for series in reversed(panel):
            look = looks[series.model]
            if series.half_width:
                ends = [series.y[0] - series.half_width, series.y[0] + series.half_width]
                axes.plot(series.x * 2, ends, color=look.colour, linewidth=0.8)
            size = 5.5 if len(series.marked) == 1 else 3.8
            axes.plot(series.x, series.y, markevery=series.marked, **stroke(look, lines, size))
        if chart.log_x:
            log_x(axes, min(series.x[0] for series in panel), max(series.x[-1] for series in panel))
        else:
            axes.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.set(title=label(dataset, 24), xlabel=chart.x_label)
        if axes.get_position().x0 < 0.2:
            axes.set_ylabel(label(chart.y_label))
    return Drawing(chart.name, chart.caption, figure)


def critical_difference(models: int, datasets: int) -> float:
    """Nemenyi's: the least difference in mean position that is significant."""
    from scipy.stats import studentized_range

    return float(studentized_range.ppf(1 - ALPHA, models, np.inf)) * math.sqrt(models * (models + 1) / (12 * datasets))


def critical_difference_figures(board: Board, looks: Mapping[str, Look]) -> Iterator[Drawing]:
    """One for the main measure, if enough datasets have it, of the models that have a score on all of them."""
    measure = main_measure(board)
    columns = board.measures[measure] if measure else []
    means = board.standings(columns).places
    if measure is None or len(columns) < FEWEST_DATASETS or len(means) < 3:
        return
    distance = critical_difference(len(means), len(columns))
    caption = (
        f"Mean position by {measure.title} on {len(columns)} datasets; 1 is best. A bar joins models that Nemenyi's "
        f"test does not separate at the 5% level (critical difference {distance:.2f}). That test treats the datasets "
        "as the sample, so it speaks of corpora like these and is far more cautious than the tables' ranks, which "
        "speak of these alone."
    )
    for names in sharing_documents(column.dataset for column in columns):
        caption += f" It takes {listed(names)} as independent, although they share documents."
    yield Drawing("critical-difference", caption, _diagram(means, distance, looks))


def _diagram(means: Mapping[str, float], distance: float, looks: Mapping[str, Look]) -> Figure:
    values, count = list(means.values()), len(means)
    reach = [max(other for other in values if other - value < distance) for value in values]
    groups = [(values[i], end) for i, end in enumerate(reach) if end > values[i] and (not i or end > reach[i - 1])]
    half = math.ceil(count / 2)
    top = 0.8 + 0.45 * len(groups)
    figure = Figure((WIDTH, 0.19 * (top + half + 2.2)))
    axes = figure.add_axes((0.26, 0.01, 0.48, 0.98), xlim=(1, count), ylim=(top + half - 0.3, -2.5))
    axes.set_axis_off()

    def line(x: list[float], y: list[float], colour: str, width: float) -> None:
        axes.plot(x, y, color=colour, linewidth=width, clip_on=False, solid_capstyle="round")

    line([1, count], [0, 0], FAINT, 0.8)
    for place in range(1, count + 1, math.ceil(count / 16)):
        line([place, place], [0, -0.2], FAINT, 0.8)
        axes.text(place, -0.35, str(place), ha="center", va="bottom", fontsize=7)
    line([1, 1 + distance], [-1.5, -1.5], INK, 1)
    axes.text(1 + distance / 2, -1.65, "critical difference", ha="center", va="bottom", fontsize=7)
    for index, (model, mean) in enumerate(means.items()):
        on_left = index < half
        y, margin = top + (index if on_left else count - 1 - index), 0.03 * (count - 1)
        end = 1 - margin if on_left else count + margin
        line([mean, mean, end], [0, y, y], looks[model].colour, 0.9)
        axes.plot([end], [y], clip_on=False, **stroke(looks[model], lines=False, size=5.5))
        name = label(model, 21)
        text, side = (f"{name}  {mean:.1f}   ", "right") if on_left else (f"   {mean:.1f}  {name}", "left")
        axes.text(end, y, text, ha=side, va="center")
    for index, group in enumerate(groups):
        line(list(group), [0.5 + 0.45 * index] * 2, INK, 2.2)
    return figure
