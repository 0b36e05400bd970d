"""Whether the leading words of a topic belong together."""

from collections.abc import Sequence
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

# By metric: its window, its measure, and the score of a topic that has no pair of words in the text.
_MEASURES = {"c_v": (110, c_v, 0.0), "npmi": (10, mean_npmi, -1.0)}


class Coherence(Task):
    """The c_v and NPMI coherence of a model's topics on the training text, and their diversity."""

    name = "coherence"
    selection = "perplexity"
    position = 70
    phrase = "the coherence of each topic's leading words on the training text"
    # They are judged on the training text, which every interval holds fixed: no documents are sampled.
    metrics = (
        Metric("npmi", heading="NPMI", title="topic coherence (NPMI)", signed=True, measures="model"),
        Metric("c_v", heading="c_v", title="topic coherence (c_v)", measures="model"),
        Metric("diversity", heading="Diversity", title="topic diversity", measures="model"),
    )
    yardsticks = (Yardstick("floor", "random words", "the coherence of random word lists, which is the floor"),)
    remarks = (
        Remark("coverage", "Coherence leaves out topic words that the text lacks: up to {:.1%} of a model's.", 1),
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
        coverage = float(np.isin(leading, seen).mean())

        scores = []
        for metric, values in coherences([*leading, *random], train.sequences).items():
            own, floor = values[: len(leading)], values[len(leading) :]
            details = {"floor": float(floor.mean()), "coverage": coverage, "topics": len(own)}
            scores.append(Score(metric, float(own.mean()), details=details))
        return [*scores, Score("diversity", len(np.unique(leading)) / leading.size)]


def coherences(word_lists: Sequence[NDArray[np.integer]], text: Packed) -> dict[str, NDArray[np.float64]]:
    """Each metric's value for each list of word ids. Words that the text lacks are dropped."""
    wanted = np.unique(np.concatenate(word_lists))
    seen = wanted[np.isin(wanted, text.ids)]
    kept = [words[np.isin(words, seen)] for words in word_lists]
    values = {}
    for metric, (width, measure, worst) in _MEASURES.items():
        windows = Windows(text, width, seen)
        values[metric] = np.array([measure(windows.npmi(words)) if len(words) > 1 else worst for words in kept])
    return values
