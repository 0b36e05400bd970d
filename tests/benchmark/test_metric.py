from dataclasses import replace

import numpy as np
import pytest
from pydantic import TypeAdapter

import docgauge as dg
from docgauge.api import request_for
from docgauge.benchmark.metric import TaskInfo, declared
from docgauge.benchmark.registry import built_in_task
from docgauge.benchmark.task import Subject
from docgauge.datasets.dataset import Dataset, Labels

TASKS = ["retrieval", "knn", "classification", "clustering", "perplexity", "transfer", "coherence", "cost"]
X = dg.Metric("x")


def task(**attributes):
    return type("Own", (dg.Task,), attributes)()


@pytest.mark.parametrize("name", TASKS)
def test_a_declaration_is_json_data(name):
    info, adapter = declared(built_in_task(name)()), TypeAdapter(TaskInfo)
    assert (info.name, info.position) == (name, 10 * (TASKS.index(name) + 1))
    assert adapter.validate_json(adapter.dump_json(info)) == info


def test_a_task_may_have_other_uses_for_the_names():
    class Released(dg.Task):
        metrics: tuple[str, ...] = ("f1", "recall")
        position = "start"

    class Declaring(dg.Task):
        metrics = (X,)
        choices: int = 4

        def curves(self):
            return "mine"

    assert declared(Released(metrics=["f1"])) == TaskInfo("released")
    assert declared(task(metrics=lambda self: 1)) == TaskInfo("own")
    assert declared(Declaring()) == TaskInfo("declaring", (X,))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: dg.Metric("x", margin=-1), "`margin` cannot be -1"),
        (lambda: dg.Metric("x", measures="time"), "'data', 'model' or 'machine'"),
        (lambda: task(metrics=X), "In the task own: `metrics` cannot be .* tuple"),
        (lambda: task(metrics=(X, "y")), "instance of Metric"),
        (lambda: task(metrics=(X, X)), "a name of its own"),
        (lambda: task(metrics=(dg.Metric("x", measures="machine", overall=True),)), "cannot count"),
        (lambda: task(metrics=(X,), curves=(dg.Curve("c", {"y": 1}),)), "Unknown metric on a curve: 'y'"),
        (lambda: task(metrics=(X,), curves=(dg.Curve("c", {"x": 0}, log_x=True),)), "above 0"),
        (lambda: task(metrics=(X,), remarks=({"detail": "d", "text": "{name}"},)), "must format one number"),
        (lambda: task(metrics=(X,), position="first"), "`position` cannot be 'first'"),
    ],
)
def test_a_faulty_declaration_gets_one_message(make, message):
    with pytest.raises(dg.InputError, match=message):
        declared(make())


def test_a_claims_metric_is_checked_against_the_declaration_of_its_variant(tmp_path):
    def request(metric, params):
        (tmp_path / "suite.toml").write_text(
            'models = ["lsa", "tfidf"]\ndatasets = ["r8"]\ntasks = [{ name = "near", task = "retrieval" }]\n'
            f'claims = [{{ statement = "s", better = "lsa", than = "tfidf", task = "near", metric = "{metric}" }}]'
        )
        return request_for(tmp_path / "suite.toml", None, None, None, None, params, None, None, None)

    request("precision@0.1", {})
    request("precision@0.3", {"near": {"fractions": [0.3]}})
    with pytest.raises(dg.InputError, match=r"Unknown near metric 'precision@0\.3'"):
        request("precision@0.3", {})


class Unable(dg.Model):
    def fit(self, train, dev=None):
        return self


def refusal(action, *arguments):
    try:
        action(*arguments)
    except dg.NotApplicable as reason:
        return type(reason), str(reason)
    return None


@pytest.mark.parametrize("name", TASKS)
def test_what_does_not_apply_is_known_before_training(name):
    corpus = dg.Corpus.from_ids([[0, 1], [1, 2], [2, 0, 0], [1]], ["a", "b", "c"])
    labelled = Dataset("d", corpus, corpus, corpus, labels=Labels(*[np.array(list("xyxy"), object)] * 3, False))
    bags = replace(corpus, ordered=False)
    settings = {"perplexity": {"order": "text"}, "transfer": {"targets": ["d"]}, "coherence": {"words": 2}}
    scorer = built_in_task(name)(**settings.get(name, {}))
    for data in (labelled, Dataset("d", bags, bags, bags)):
        for model in (Unable(), dg.create_model("unigram"), dg.create_model("random")):
            before = refusal(scorer.check_applies, model, data)
            subject = Subject(model.fit(data.train), data, {"d": data}, {"fit_seconds": 1.0})
            assert before == refusal(scorer.score, subject)
