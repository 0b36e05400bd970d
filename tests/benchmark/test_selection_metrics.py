from dataclasses import replace

import pytest

import docgauge as dg
from docgauge.benchmark.selection_metrics import dev_score
from docgauge.benchmark.task import Subject
from docgauge.benchmark.tasks.perplexity import Perplexity
from docgauge.benchmark.tasks.retrieval import Retrieval


@pytest.mark.parametrize(
    ("name", "criterion", "task"),
    [("random", "precision", Retrieval(fractions=())), ("unigram", "perplexity", Perplexity())],
)
def test_a_dev_score_is_the_tasks_score_on_dev_and_needs_no_test(toy, name, criterion, task):
    model = dg.create_model(name).fit(toy.train)
    on_dev = replace(toy, test=toy.dev, labels=replace(toy.labels, test=toy.labels.dev))
    blind = replace(toy, test=None, labels=replace(toy.labels, test=toy.labels.test[:0]))
    assert dev_score(Subject(model, blind), criterion) == task.score(Subject(model, on_dev))[0].value
