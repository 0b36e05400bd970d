"""Columns in which knowing nothing scores almost as well as the best model."""

from dataclasses import dataclass

from docgauge.reports.analysis.column import Column

RANDOM_MODEL = "random"
"""The registry's name for the model whose vectors ignore the document."""

_NEAR = 2.5
"""In margins of the metric: 0.05 for a score between 0 and 1."""


@dataclass(frozen=True)
class Chance:
    model: str | None
    """The random model's name in the tables, or None for always answering the commonest label."""
    score: float
    best: float


def near_the_top(column: Column) -> Chance | None:
    """The best way of knowing nothing, if it comes near the best of the other models."""
    scale = column.scale
    means = {model: estimate.mean for model, estimate in column.contenders.items()}
    blind: dict[str | None, float] = {model: means.pop(model) for model in list(means) if _is_random(column, model)}
    if column.measure.declared.is_accuracy and (share := _commonest_label_share(column)):
        blind[None] = share
    if column.measure.is_cost or not means or not blind:
        return None
    best = max(means.values(), key=scale.gain)
    model = max(blind, key=lambda model: scale.gain(blind[model]))
    is_near = scale.gain(best - blind[model]) <= _NEAR * scale.margin_at(best)
    return Chance(model, blind[model], best) if is_near else None


def _is_random(column: Column, model: str) -> bool:
    return any(entry.fit and entry.fit.model == RANDOM_MODEL for entry in column.entries[model])


def _commonest_label_share(column: Column) -> float | None:
    """Of the test documents. Where a document has several labels, no one label is a whole answer."""
    summary = column.dataset.summary
    if summary.get("multi_label"):
        return None
    if "commonest_label_share" in summary:
        return summary["commonest_label_share"]
    labels = summary.get("labels")
    counts = [splits.get("test", 0) for splits in labels.values()] if isinstance(labels, dict) else []
    return max(counts) / sum(counts) if any(counts) else None
