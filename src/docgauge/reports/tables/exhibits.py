"""The topics and word neighbours that a suite asks to see, for all models side by side."""

from collections.abc import Iterator
from typing import Any

from docgauge.benchmark.store.records import Judged
from docgauge.reports.analysis.board import Board
from docgauge.reports.tables.table import Table, text_table

_MODEL_WIDTH = 0.2


def word_tables(board: Board) -> list[Table]:
    return [table for make in (_topics, _neighbors) for dataset in board.datasets for table in make(board, dataset)]


def exhibits(board: Board, dataset: str, name: str, judged: Judged) -> dict[str, Any]:
    """By model, what the first seed's fit kept under `name`."""
    return {model: fit.exhibits[name] for model, fit in board.exhibiting(dataset, name, judged, board.by_model).items()}


def _topics(board: Board, dataset: str) -> Iterator[Table]:
    found = exhibits(board, dataset, "chosen_topics", "likelihood")
    topics = [(model, word, topic) for model, own in found.items() for word, topic in own.items()]
    if topics:
        # Beside its words, a topic holds one score under the metric's name.
        metric = next(key for key in topics[0][2] if key != "words")
        rows = [
            [model, word, " ".join(topic["words"]), "n/a" if topic[metric] is None else f"{topic[metric]:.3f}"]
            for model, word, topic in topics
        ]
        widths = {"Model": _MODEL_WIDTH, "Word": 0.1, "Leading words": 0.62, metric: 0.08}
        note = "For the first seed: the topic that ranks the word highest, and the coherence of its leading words."
        yield text_table(f"topics-{dataset}", f"Topics on {dataset}", widths, rows, [note])


def _neighbors(board: Board, dataset: str) -> Iterator[Table]:
    found = exhibits(board, dataset, "chosen_neighbors", "embedding")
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
