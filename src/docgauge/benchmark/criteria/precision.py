"""The criterion for tasks that score an embedding."""

from docgauge.benchmark.criterion import Criterion
from docgauge.benchmark.task import Subject
from docgauge.benchmark.tasks.retrieval import HEADLINE, precisions
from docgauge.datasets.dataset import Dataset
from docgauge.models.base import Model


class DevPrecision(Criterion):
    """Retrieval precision of the dev documents against train. It needs an embedding and labels."""

    name = "precision"
    title = f"precision@{HEADLINE}"

    def applies(self, model: Model, data: Dataset) -> bool:
        return data.labels is not None and model.can("embed")

    def score(self, subject: Subject) -> float:
        return float(precisions(subject, "dev", [HEADLINE]).mean())
