"""Whether the leading words of a topic belong together."""

import math
from collections.abc import Hashable, Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from docgauge.benchmark.measures.cooccurrence import Windows, c_v, mean_npmi
from docgauge.benchmark.metric import Metric, Remark, Yardstick
from docgauge.benchmark.score import Score
from docgauge.benchmark.task import Subject, Task
from docgauge.benchmark.tasks.inputs import require, topics
from docgauge.datasets.dataset import Dataset
from docgauge.datasets.packed import Packed
from docgauge.errors import NotApplicable
from docgauge.models.base import Model

RANDOM_LISTS = 100

WORST = {"c_v": 0.0, "npmi": -1.0}
"""The score of a topic that has no pair of words in the text."""

# By metric: its window and its measure.
MEASURES = {"c_v": (110, c_v), "npmi": (10, mean_npmi)}


class Coherence(Task):
    """The c_v and NPMI coherence of a model's topics on the training text, and their diversity."""

    name = "coherence"
    version = 2
    selection = "perplexity"
    position = 70
    phrase = "the coherence of each topic's leading words on the training text"
    metrics = (
        Metric("npmi", heading="NPMI", title="topic coherence (NPMI)", signed=True),
        Metric("c_v", heading="c_v", title="topic coherence (c_v)"),
        Metric("diversity", heading="Diversity", title="topic diversity", measures="model"),
    )
    yardsticks = (Yardstick("floor", "random words", "the coherence of random word lists, which is the floor"),)
    remarks = (
        Remark("coverage", "Coherence leaves out topic words that the text lacks: up to {:.1%} of a model's.", 1),
        Remark(
            "degenerate",
            "A topic without leading words, or that repeats another, scores the worst: up to {:.0%} of a model's.",
        ),
    )

    words: Annotated[int, Field(ge=2)] = 10
    """The leading words that stand for a topic."""

    def check_applies(self, model: Model, data: Dataset) -> None:
        require(model, "topic_weights")
        if not data.train.ordered:
            raise NotApplicable(f"coherence needs the order of the words, which {data.name} does not keep")

    def score(self, subject: Subject) -> list[Score]:
        leading, train = topics(subject.model, self.words), subject.data.train
        self.check_applies(subject.model, subject.data)
        seen = np.unique(train.sequences.ids)
        rng = np.random.default_rng(0)
        random = [rng.choice(seen, min(self.words, len(seen)), replace=False) for _ in range(RANDOM_LISTS)]
        words = np.concatenate(leading)
        coverage = float(np.isin(words, seen).mean()) if len(words) else 1.0
        size = min(self.words, len(train.vocabulary))
        credit = credits(leading, size)
        details = {"coverage": coverage, "topics": len(leading), "degenerate": float(np.mean(credit == 0))}

        scores = []
        for metric, values in coherences([*leading, *random], train.sequences).items():
            own, floor = values[: len(leading)], values[len(leading) :]
            earned = credit * own + (1 - credit) * WORST[metric]
            scores.append(Score(metric, float(earned.mean()), details=details | {"floor": float(floor.mean())}))
        return [*scores, Score("diversity", len(np.unique(words)) / (size * len(leading)))]


def credits(topics: Sequence[Sequence[Hashable] | NDArray[np.integer]], size: int) -> NDArray[np.float64]:
    """The share of a topic's coherence that it earns: that of the pairs among `size` words which it has.

    One that repeats an earlier topic's words earns none, or a model would gain by repeating its best.
    """
    earlier: set[frozenset[Hashable]] = set()
    shares = []
    for words in map(frozenset, topics):
        shares.append(0 if words in earlier else math.comb(len(words), 2) / max(1, math.comb(size, 2)))
        earlier.add(words)
    return np.array(shares, np.float64)


def coherences(word_lists: Sequence[NDArray[np.integer]], text: Packed) -> dict[str, NDArray[np.float64]]:
    """Each metric's value for each list of word ids. Words that the text lacks are dropped."""
    wanted = np.unique(np.concatenate(word_lists))
    seen = wanted[np.isin(wanted, text.ids)]
    kept = [words[np.isin(words, seen)] for words in word_lists]
    values = {}
    for metric, (width, measure) in MEASURES.items():
        windows, worst = Windows(text, width, seen), WORST[metric]
        values[metric] = np.array([measure(windows.npmi(words)) if len(words) > 1 else worst for words in kept])
    return values
