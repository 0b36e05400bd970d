"""What reports know of the built-in tasks: their order, their names in print, and which metrics lead."""

import re
from dataclasses import dataclass, field

LABEL_TASKS = ("retrieval", "knn", "classification", "clustering")
"""Their leading metrics make up the overall rank."""

# By task and metric: a column's heading, and the name in a sentence.
_NAMES = {
    ("retrieval", "precision@0.02"): ("P@0.02", "retrieval precision@0.02"),
    ("knn", "accuracy"): ("kNN acc.", "kNN accuracy"),
    ("knn", "macro_f1"): ("kNN F1", "kNN macro-F1"),
    ("classification", "accuracy"): ("Accuracy", "classification accuracy"),
    ("classification", "macro_f1"): ("Macro-F1", "classification macro-F1"),
    ("classification", "word_sum_accuracy"): ("Word-sum acc.", "accuracy on summed word vectors"),
    ("classification", "word_sum_macro_f1"): ("Word-sum F1", "macro-F1 on summed word vectors"),
    ("clustering", "nmi"): ("NMI", "clustering NMI"),
    ("clustering", "purity"): ("Purity", "clustering purity"),
    ("perplexity", "perplexity"): ("Perplexity", "perplexity"),
    ("perplexity", "token_perplexity"): ("Token perplexity", "token perplexity"),
    ("transfer", "perplexity"): ("Perplexity", "transfer perplexity"),
    ("transfer", "unknown_share"): ("Unknown share", "share of unknown tokens"),
    ("coherence", "npmi"): ("NPMI", "topic coherence (NPMI)"),
    ("coherence", "c_v"): ("c_v", "topic coherence (c_v)"),
    ("coherence", "diversity"): ("Diversity", "topic diversity"),
    ("cost", "fit_seconds"): ("Fit (s)", "training time in seconds"),
    ("cost", "embed_seconds"): ("Embed (s)", "embedding time in seconds"),
    ("cost", "peak_memory_mb"): ("Memory (MB)", "peak memory in MB"),
}
_TASKS = list(dict.fromkeys(task for task, _ in _NAMES))
_PLACES = {key: place for place, key in enumerate(_NAMES)}


@dataclass(frozen=True)
class Measure:
    """What a column measures, on whichever dataset."""

    task: str
    metric: str
    target: str = ""
    family: str = field(default="", compare=False)
    """The registry's name for the task, where `task` may name a variant of it."""

    @property
    def fraction(self) -> float | None:
        """The share of the training set retrieved, for a retrieval precision."""
        found = re.fullmatch(r"precision@(\d+\.?\d*)", self.metric)
        return float(found[1]) if found and self.family == "retrieval" else None

    @property
    def name(self) -> str:
        return "-".join(dict.fromkeys(filter(None, (self.task, self.metric, self.target))))

    @property
    def heading(self) -> str:
        return self._name(0, f"P@{self.metric.partition('@')[2]}" if self.fraction else None)

    @property
    def title(self) -> str:
        return self._name(1, f"retrieval {self.metric}" if self.fraction else None)

    @property
    def order(self) -> tuple[float, str, str, float, float]:
        """Sorts tasks as the docs list them, with a plugin's before cost, and a task's leading metric first."""
        task = _TASKS.index(self.family) if self.family in _TASKS else len(_TASKS) - 1.5
        return task, self.task, self.target, _PLACES.get((self.family, self.metric), len(_PLACES)), self.fraction or 0

    def _name(self, form: int, fallback: str | None) -> str:
        if (self.family, self.metric) in _NAMES:
            name = _NAMES[self.family, self.metric][form]
        else:
            name = fallback or (self.family if self.metric in ("", self.family) else f"{self.family} {self.metric}")
        variant = self.task.removeprefix(self.family).strip(" -_()")
        return name + (f" on {self.target}" if self.target else "") + (f" ({variant})" if variant else "")


def metrics_of(family: str) -> list[str]:
    """Those of a built-in task, with the leading one first."""
    return [metric for task, metric in _NAMES if task == family]
