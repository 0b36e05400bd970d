"""What a model takes to train and to use."""

from docgauge.benchmark.score import Score
from docgauge.benchmark.task import Subject, Task
from docgauge.errors import NotApplicable

METRICS = ("fit_seconds", "embed_seconds", "peak_memory_mb")


class Cost(Task):
    """The time to train, the time to embed the test split, and peak memory."""

    name = "cost"

    def score(self, subject: Subject) -> list[Score]:
        scores = [
            Score(metric, float(subject.cost[metric]), False, details=dict(subject.measured_on.get(metric, {})))
            for metric in METRICS
            if metric in subject.cost
        ]
        if not scores:
            raise NotApplicable("the cost of this fit was not measured")
        return scores
