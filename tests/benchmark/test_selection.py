from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import docgauge as dg
from docgauge.benchmark.registry import create_criterion
from docgauge.benchmark.running import harness
from docgauge.benchmark.task import Subject
from docgauge.benchmark.tasks.classification import Classification
from docgauge.benchmark.tasks.knn import NearestNeighbors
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
    assert create_criterion(criterion).score(Subject(model, blind)) == task.score(Subject(model, on_dev))[0].value


@pytest.mark.filterwarnings("ignore:.*never occur in train")
def test_other_test_texts_and_labels_change_no_weight_and_no_choice(toy_csv):
    table = pd.read_csv(toy_csv).assign(split=["train"] * 120 + ["dev"] * 30 + ["test"] * 30)
    spoilt = table.copy()
    spoilt.loc[150:, "text"] = [f"unheard words {'x' * row} wheat" for row in range(2, 32)]
    spoilt.loc[150:, "label"] = ["alien", *table.label[:150:-1]]

    outcomes = []
    for rows in (table, spoilt):
        trained = harness.train(dg.create_model("lda", hidden=4, epochs=6), dg.load_dataset(rows))
        weights = [trained.subject(criterion).model.get_state() for criterion in ("precision", "perplexity")]
        choices = [
            task.score(trained.subject("precision"))[0].details for task in (NearestNeighbors(), Classification())
        ]
        outcomes.append([trained.selected, weights, choices])
    np.testing.assert_equal(*outcomes)
