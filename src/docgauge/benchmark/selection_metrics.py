"""The dev scores by which weights and hyper-parameters are chosen. Test is never read."""

from docgauge.benchmark.task import Criterion, Subject
from docgauge.benchmark.tasks.perplexity import perplexities, trained_order
from docgauge.benchmark.tasks.retrieval import HEADLINE, precisions


def dev_score(subject: Subject, criterion: Criterion) -> float:
    """Dev precision@0.02 against train (higher is better), or dev perplexity (lower is better).

    Raises NotApplicable where the model or the dataset lacks what the criterion needs.
    """
    if criterion == "precision":
        return float(precisions(subject, "dev", [HEADLINE]).mean())
    dev = subject.data.dev
    return perplexities(subject.model, dev, trained_order(subject.model, dev))[0].value
