"""Scores of predicted labels. Predictions and truth are (documents, labels) indicators."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score

from docgauge.benchmark.score import Score


def correct(predicted: NDArray[np.bool_], truth: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Whether each document got exactly its labels."""
    return np.asarray((predicted == truth).all(axis=1))


def best_on_dev(candidates: Iterable[NDArray[np.bool_]], truth: NDArray[np.bool_]) -> tuple[int, float]:
    """The position and accuracy of the most accurate predictions; of equals, the first."""
    accuracies = [float(correct(predicted, truth).mean()) for predicted in candidates]
    return int(np.argmax(accuracies)), max(accuracies)


def label_numbers(indicator: NDArray[np.bool_]) -> NDArray[np.integer]:
    return indicator.argmax(axis=1).astype(np.int16 if indicator.shape[1] < 2**15 else np.int32)


def label_scores(
    predicted: NDArray[np.bool_], truth: NDArray[np.bool_], multi: bool, details: dict[str, Any], prefix: str = ""
) -> list[Score]:
    """Exact-match accuracy and macro-F1."""
    hits = correct(predicted, truth)
    kept: dict[str, np.ndarray] = {"predicted": predicted, "truth": truth}
    if not multi:
        kept = {name: label_numbers(indicator) for name, indicator in kept.items()}
    macro_f1 = f1_score(kept["truth"], kept["predicted"], average="macro", zero_division=0)
    return [
        Score(f"{prefix}accuracy", float(hits.mean()), True, "mean", {"values": hits.view(np.uint8)}, details=details),
        Score(f"{prefix}macro_f1", float(macro_f1), True, "macro_f1", kept, details=details),
    ]
