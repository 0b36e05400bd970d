"""The criterion for tasks that score a likelihood or topics."""

from docgauge.benchmark.criterion import Criterion
from docgauge.benchmark.task import Subject
from docgauge.benchmark.tasks.perplexity import perplexities, trained_order
from docgauge.datasets.dataset import Dataset
from docgauge.models.base import Model


class DevPerplexity(Criterion):
    """Perplexity of the dev documents, in the order that the model trains on. It needs a likelihood."""

    name = "perplexity"
    higher_is_better = False
    judges = "likelihood"

    def applies(self, model: Model, data: Dataset) -> bool:
        return model.can("log_likelihood")

    def score(self, subject: Subject) -> float:
        dev = subject.data.dev
        return perplexities(subject.model, dev, trained_order(subject.model, dev))[0].value
