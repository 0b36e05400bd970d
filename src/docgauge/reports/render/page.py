"""The leaderboard as one HTML file. Tables are written here, and the page's script sorts, compares and draws."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from docgauge.benchmark.store.records import Judged, Traits
from docgauge.reports.analysis.board import Board
from docgauge.reports.figures.charts import charts, dev_label, learning_curve, looks
from docgauge.reports.grouping import grouped
from docgauge.reports.render.comparisons import comparisons, shared_documents
from docgauge.reports.render.templating import render
from docgauge.reports.tables import appendix, methods, notes
from docgauge.reports.tables.exhibits import word_tables
from docgauge.reports.tables.explanation import explanation, how_it_fails, sizes
from docgauge.reports.tables.leaderboard import (
    dataset_table,
    leaderboards,
    metric_table,
    task_table,
)
from docgauge.reports.tables.replication import RULE, Replicated, claim_text, evidence_table
from docgauge.reports.tables.table import Table, text_table
from docgauge.reports.wording import counted, show

_MOST_TOPICS = 12


def page(board: Board, title: str, descriptions: Sequence[str], replications: Sequence[Replicated]) -> str:
    datasets = [name for name in board.datasets if board.leading_on(name)]
    seeds = max((cell.seeds for column in board.leading for cell in column.cells.values()), default=0)
    competing = sum(not board.is_a(model, "supervised") for model in board.models)
    profiles = [_profile(board, model) for model in board.models]
    data = {
        "models": board.models,
        "looks": [asdict(look) for look in looks(board).values()],
        "charts": [asdict(chart) for chart in charts(board)],
        "comparisons": comparisons(board),
        "curves": [profile["curves"] for profile in profiles],
    }
    return render(
        "index.html",
        title=title,
        descriptions=descriptions,
        facts=[counted(competing, "model"), counted(len(board.datasets), "dataset"), counted(seeds, "seed")],
        cautions=notes.cautions(board),
        datasets=datasets,
        tasks=list(dict.fromkeys(measure.task for measure in board.measures)),
        views=_views(board, datasets),
        models=board.models,
        profiles=profiles,
        replications=replications,
        words=word_tables(board),
        shared_documents=shared_documents(board),
        rule=RULE,
        explanation=explanation,
        sizes=sizes,
        how_it_fails=how_it_fails,
        claim_text=claim_text,
        evidence_table=evidence_table,
        setup=methods.paragraph(board, str, lambda _: ""),
        appendix=[*appendix.dataset_tables(board), *_sources(board), appendix.provenance_table(board)],
        inapplicable=notes.inapplicable(board),
        data=_rounded(data),
    )


def fragment(board: Board) -> str:
    """The leaderboards alone, without style or script, for a notebook."""
    return render("notebook.html", tables=leaderboards(board), cautions=notes.cautions(board))


def _views(board: Board, datasets: Sequence[str]) -> list[tuple[str, str, list[Table]]]:
    """The tables to show for each choice of dataset and task, where the empty string stands for all."""
    views = []
    if len(datasets) > 1:
        tables = leaderboards(board)
        views.append(("", "", tables[:1] if len(tables) > len(datasets) else tables))
        for task, measures in grouped(board.major, lambda measure: measure.task).items():
            views.append(("", task, [metric_table(board, measure) for measure in measures]))
    for name in datasets:
        views.append((name, "", [dataset_table(board, name)]))
        tasks = grouped((column for column in board.columns if column.dataset.name == name), lambda c: c.measure.task)
        views += [(name, task, [task_table(board, columns)]) for task, columns in tasks.items()]
    return views


def _profile(board: Board, model: str) -> dict[str, Any]:
    about = next((fit.about for fit in board.fits(model)), Traits())
    fixed = appendix.fixed_settings(board, model)
    varied = appendix.varied_settings(board, model)
    tables = [
        text_table("tuning", "Tuned or varied", {"Parameter": 0.2, "Search space": 0.3, "Chosen": 0.5}, varied),
        text_table("choices", "Chosen on dev", {"Choice": 0.3, "Value": 0.7}, appendix.choices(board, model)),
    ]
    exhibits, curves = {}, {}
    for name in board.datasets:
        topics = _exhibit(board, name, model, "topics", "likelihood") or []
        neighbors = _exhibit(board, name, model, "neighbors", "embedding") or {}
        curves[name] = _curves(board, name, model)
        if topics or neighbors or curves[name]:
            exhibits[name] = {"topics": topics[:_MOST_TOPICS], "neighbors": neighbors}
    return {
        "name": model,
        "description": about.description,
        "traits": [trait for trait in ("pretrained", "supervised", "deterministic") if getattr(about, trait)],
        "settings": {key: show(value) for key, value in fixed.items()},
        "tables": [table for table in tables if table.rows],
        "exhibits": exhibits,
        "curves": curves,
    }


def _exhibit(board: Board, dataset: str, model: str, name: str, judged: Judged) -> Any:
    fits = board.exhibiting(dataset, name, judged, [model])
    return fits[model].exhibits[name] if fits else None


def _curves(board: Board, dataset: str, model: str) -> list[dict[str, Any]]:
    curves = {"Training loss": learning_curve(board, dataset, model)}
    curves |= {dev_label(board, name): learning_curve(board, dataset, model, name) for name in board.criteria}
    return [{"label": label, "series": asdict(series)} for label, series in curves.items() if series]


def _sources(board: Board) -> list[Table]:
    rows = [
        [name, info.summary.get("title") or "", info.summary.get("terms") or ""]
        for name, info in board.datasets.items()
    ]
    widths = {"Dataset": 0.2, "Title": 0.3, "Terms": 0.5}
    return [text_table("sources", "Sources", widths, rows)] if any(row[2] for row in rows) else []


def _rounded(value: Any) -> Any:
    """Six digits are more than the page shows, and halve its size."""
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_rounded(each) for each in value]
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value
