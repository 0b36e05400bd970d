"""The topics and word neighbours that a suite asks to see, for all models side by side."""

from collections.abc import Iterator
from typing import Any

from docgauge.reports.analysis.board import Board
from docgauge.reports.figures.charts import first_fit
from docgauge.reports.tables.table import Table, text_table

_MODEL_WIDTH = 0.2


def word_tables(board: Board) -> list[Table]:
    return [table for make in (_topics, _neighbors) for dataset in board.datasets for table in make(board, dataset)]


def exhibit(board: Board, dataset: str, model: str, name: str, criterion: str) -> Any:
    """What the first seed's fit kept under `name`, or None."""
    fit = first_fit(board, dataset, model, criterion, lambda fit: fit.exhibits.get(name))
    return fit and fit.exhibits[name]


def _by_model(board: Board, dataset: str, name: str, criterion: str) -> dict[str, dict[str, Any]]:
    return {model: found for model in board.by_model if (found := exhibit(board, dataset, model, name, criterion))}


def _topics(board: Board, dataset: str) -> Iterator[Table]:
    found = _by_model(board, dataset, "chosen_topics", "perplexity")
    rows = [
        [model, word, " ".join(topic["words"]), "n/a" if topic["c_v"] is None else f"{topic['c_v']:.3f}"]
        for model, topics in found.items()
        for word, topic in topics.items()
    ]
    if rows:
        widths = {"Model": _MODEL_WIDTH, "Word": 0.1, "Leading words": 0.62, "c_v": 0.08}
        note = "For the first seed: the topic that ranks the word highest, and the coherence of its leading words."
        yield text_table(f"topics-{dataset}", f"Topics on {dataset}", widths, rows, [note])


def _neighbors(board: Board, dataset: str) -> Iterator[Table]:
    found = _by_model(board, dataset, "chosen_neighbors", "precision")
    rows = [
        [word, model, ", ".join(f"{other} {cosine:.2f}" for other, cosine in near[word])]
        for word in dict.fromkeys(word for near in found.values() for word in near)
        for model, near in found.items()
        if word in near
    ]
    if rows:
        widths = {"Word": 0.1, "Model": _MODEL_WIDTH, "Nearest words": 0.7}
        note = "For the first seed: the words with the nearest vectors, and their cosines."
        yield text_table(f"neighbors-{dataset}", f"Word neighbours on {dataset}", widths, rows, [note])
