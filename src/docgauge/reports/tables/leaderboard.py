"""The tables of scores: overall, for each dataset, and for each metric."""

import math
from collections.abc import Sequence
from dataclasses import replace

from docgauge.reports.analysis.board import Board, MeanRank, deciding, mean_rank
from docgauge.reports.analysis.column import Column
from docgauge.reports.analysis.metrics import Measure
from docgauge.reports.grouping import grouped
from docgauge.reports.tables import notes
from docgauge.reports.tables.table import Heading, Item, Table, decimals, number, spread
from docgauge.reports.wording import capitalised, counted, listed

GAPS = {"failed": "failed", "n/a": "n/a", "missing": "–", None: ""}
SIGNS = {"bound": "≤", "estimate": "≈"}


def leaderboards(board: Board) -> list[Table]:
    """One for each dataset, after an overall one if there are several and some model has a rank on all of them."""
    tables = [dataset_table(board, name) for name in board.datasets if board.leading_on(name)]
    overall = [overall_table(board)] if len(tables) > 1 else []
    return [table for table in overall if any(item.ranked for row in table.rows for item in row)] + tables


def dataset_table(board: Board, dataset: str) -> Table:
    """The leading metrics on one dataset."""
    columns = board.leading_on(dataset)
    headings = [heading(column, column.measure.heading) for column in columns]
    models, ranked = board.models_on(dataset), deciding(columns)
    return _score_table(board, f"dataset-{dataset}", f"Scores on {dataset}", models, columns, headings, ranked)


def overall_table(board: Board) -> Table:
    """Across datasets: the mean place and rank over the label tasks, and the mean place in each task."""
    quality = [column for column in board.leading if column.measure.family != "cost"] or board.leading
    measures = dict(sorted(grouped(quality, lambda column: column.measure).items(), key=lambda item: item[0].order))
    models = [model for model in board.models if not board.is_a(model, "supervised")]
    decisive = deciding(board.leading)
    headings, ranks, explained = _standings(models, decisive)
    for measure, columns in measures.items():
        hint = f"Mean place in {measure.title} on {listed(column.dataset.name for column in columns)}"
        headings.append(Heading(measure.heading, hint=hint))
        ranks.append(_rank_items(models, columns, plain=True))
    rows = [[model_item(board, model), *(items[model] for items in ranks)] for model in models]
    placed = {column.dataset.name for column in decisive}
    beside = grouped((column for column in quality if column.dataset.name not in placed), lambda c: c.dataset.name)
    explained += [f"{name} counts only in {listed(c.measure.heading for c in own)}." for name, own in beside.items()]
    title = f"Overall: mean place on {counted(len(placed), 'dataset')}"
    remarks = [notes.OVERALL, *explained, *notes.legend(board, models, quality, scores=False)]
    return Table("overall", title, [Heading("Model", numeric=False), *headings], rows, remarks)


def task_table(board: Board, columns: Sequence[Column]) -> Table:
    """Every metric of one task on one dataset."""
    task = columns[0].measure.task
    return _metric_table(board, task, f"Scores on {columns[0].dataset.name}: {task}", columns, across=False)


def metric_tables(board: Board) -> list[Table]:
    """Each metric across datasets or, with one dataset, each task across its metrics."""
    if len(board.datasets) == 1:
        tasks = grouped(board.columns, lambda column: column.measure.task)
        return [task_table(board, columns) for columns in tasks.values()]
    leading = {column.measure for column in board.leading}
    return [metric_table(board, measure) for measure in board.measures if not measure.fraction or measure in leading]


def metric_table(board: Board, measure: Measure) -> Table:
    """One metric on every dataset."""
    return _metric_table(board, measure.name, capitalised(measure.title), board.measures[measure], across=True)


def model_item(board: Board, model: str) -> Item:
    marks = [letter for trait, (letter, _) in notes.TRAITS.items() if board.is_a(model, trait)]
    return Item(model, mark=",".join(marks))


def score_item(column: Column, model: str) -> Item:
    cell = column.cell(model)
    if cell.estimate is None:
        return Item(GAPS[cell.status], muted=cell.status != "failed", hint=cell.reason)
    places, rank, estimate = decimals(column), column.ranks.get(model), cell.estimate
    text = number(estimate.mean, places)
    shares_first = rank == 1 and bool(column.best) and len(column.ranks) > 1 and column.measure.family != "cost"
    facts = [f"rank {rank}" if rank else "not ranked", counted(estimate.fits, "fit"), cell.kind, *cell.machines]
    return Item(
        f"({text})" if cell.kind == "pseudo" else text,
        estimate.mean,
        spread(estimate.half_width, places),
        estimate.half_width,
        SIGNS.get(cell.kind, ""),
        "*" if shares_first else "",
        bold=model in column.best,
        ranked=model in column.contenders and column.measure.family != "cost",
        hint=", ".join(filter(None, facts)),
    )


def heading(column: Column, text: str) -> Heading:
    direction = column.higher_is_better if any(cell.estimate for cell in column.cells.values()) else None
    return Heading(text, higher_is_better=direction, hint=capitalised(column.measure.title))


def _metric_table(board: Board, name: str, title: str, columns: Sequence[Column], across: bool) -> Table:
    # A model to which the task never applies would be a row of "n/a". A note names it instead.
    run = {model for column in columns for model in column.cells}
    apart = sorted(m for m in run if all(column.cell(m).status in ("n/a", "missing") for column in columns))
    ranked = columns if across and len(columns) > 1 and columns[0].measure.family != "cost" else []
    models = board.ordered(run.difference(apart), columns if across else columns[:1])
    shown = columns if across else sorted(columns, key=lambda column: column.measure.fraction or 0)
    headings = [heading(column, column.dataset.name if across else column.measure.heading) for column in shown]
    table = _score_table(board, name, title, models, shown, headings, ranked)
    return replace(table, notes=[*table.notes, f"It does not apply to {listed(apart)}."]) if apart else table


def _score_table(
    board: Board,
    name: str,
    title: str,
    models: Sequence[str],
    columns: Sequence[Column],
    headings: Sequence[Heading],
    ranked: Sequence[Column],
) -> Table:
    left, standings, remarks = _standings(models, ranked)
    rows = [
        [model_item(board, m), *(each[m] for each in standings), *(score_item(c, m) for c in columns)] for m in models
    ]
    rows += [[row[0], *[Item("")] * len(standings), *row[1:]] for row in reference_rows(columns, models)]
    remarks = [notes.SCORES, *remarks, *notes.legend(board, models, columns)]
    return Table(name, title, [Heading("Model", numeric=False), *left, *headings], rows, remarks)


def _standings(
    models: Sequence[str], columns: Sequence[Column]
) -> tuple[list[Heading], list[dict[str, Item]], list[str]]:
    """The headings, cells and notes of Place and Rank. Over one column, the order of the rows is the place."""
    if not columns:
        return [], [], []
    rank = Heading("Rank", hint=notes.rank_note(columns))
    if len(columns) == 1:
        return [rank], [_rank_items(models, columns)], [rank.hint]
    items = [_rank_items(models, columns, plain=True), _rank_items(models, columns)]
    return [Heading("Place", hint=notes.PLACE), rank], items, [rank.hint, notes.PLACE]


def reference_rows(columns: Sequence[Column | None], models: Sequence[str]) -> list[list[Item]]:
    """The figures that give perplexity and coherence their scale."""
    rows = []
    for label, key in (("unigram", "unigram"), ("random words", "floor")):
        # Where unigram was run, it has a row of its own.
        items = [
            Item(number(value, decimals(column)), value, muted=True)
            if column
            and (value := column.detail(key)) is not None
            and not (label in models and column.cell(label).estimate)
            else Item("")
            for column in columns
        ]
        if any(item.text for item in items):
            rows.append([Item(label, muted=True), *items])
    return rows


def _rank_items(models: Sequence[str], columns: Sequence[Column], plain: bool = False) -> dict[str, Item]:
    """Mean ranks or, with `plain`, mean positions."""
    ranks = {model: mean_rank(model, columns) for model in models}
    values = {model: rank.place if plain else rank.value for model, rank in ranks.items()}
    known = {value for value in values.values() if math.isfinite(value)}

    def item(value: float, rank: MeanRank) -> Item:
        if value not in known:
            return Item(GAPS[rank.status], muted=rank.status != "failed")
        text = number(value, 1 if plain or len(columns) > 1 else 0)
        return Item(text, value, bold=plain and len(known) > 1 and value == min(known), ranked=True)

    return {model: item(values[model], ranks[model]) for model in models}
