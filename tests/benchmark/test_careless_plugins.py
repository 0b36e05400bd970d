"""What a plugin does wrong gives the right score or one clear message."""

import numpy as np
import pytest

import docgauge as dg
from docgauge.assignments import typed
from docgauge.benchmark.tasks.knn import NearestNeighbors


def scores(study, toy, model, tasks=("retrieval", "knn", "classification")):
    results = study.run(models={"model": model}, datasets=toy, tasks=list(tasks), out=None)
    assert {entry.status for entry in results.entries} == {"done"}
    return results.to_frame().query("task != 'meddling'").value.tolist()


class Plain(dg.Model):
    def fit(self, train, dev=None):
        return self

    def embed(self, corpus):
        return corpus.counts.toarray()


class ChangesTrain(Plain):
    def fit(self, train, dev=None):
        for corpus in (train, dev):
            corpus.counts.indices[:] = 0
            corpus.tokens.ids[:] = 0


class ChangesTrainInPasses(Plain):
    def fit_epochs(self, train, dev=None):
        train.counts.data[:] = 0
        yield


class ChangesWhatItEmbeds(Plain):
    def fit_epochs(self, train, dev=None):
        yield from (None, None)

    def embed(self, corpus):
        vectors = corpus.counts.toarray()
        corpus.counts.data[:] = 0
        return vectors

    def word_vectors(self):
        return np.eye(len(self.vocabulary))


class FillsOneBuffer(Plain):
    _buffer = np.zeros((200, 29), np.float32)

    def embed(self, corpus):
        self._buffer[: len(corpus)] = corpus.counts.toarray()
        return self._buffer[: len(corpus)]


@pytest.mark.parametrize("model", [ChangesTrain, ChangesTrainInPasses, FillsOneBuffer])
def test_a_model_that_writes_to_its_input_or_its_output_is_scored_on_the_data_as_they_are(study, toy, model):
    assert scores(study, toy, model) == scores(study, toy, Plain)


def test_so_is_one_that_does_it_while_embedding(study, toy):
    class Careful(ChangesWhatItEmbeds):
        embed = Plain.embed

    assert scores(study, toy, ChangesWhatItEmbeds) == scores(study, toy, Careful)


def test_a_task_that_writes_to_its_subject_changes_no_other_task(study, toy):
    class Meddling(dg.Task):
        def score(self, subject):
            subject.embedding("test")[:] = 0
            subject.labels.train[:] = "farm"
            return [dg.Score("nothing", 0.0)]

    assert scores(study, toy, Plain, [Meddling, "knn"]) == scores(study, toy, Plain, ["knn"])


def test_embeddings_of_different_widths_are_refused_by_name(study, toy):
    class Refits(Plain):
        def embed(self, corpus):
            return np.ones((len(corpus), len(corpus)))

    (entry,) = study.run(models=Refits, datasets=toy).entries
    assert entry.reason.text.startswith("refits embedded dev in 30 dimensions and train in 150. Learn the columns")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("0", "greater than or equal to 1"),
        ("5,0", "greater than or equal to 1"),
        (0, "greater"),
        ("a", "valid integer"),
    ],
)
def test_a_bad_number_in_a_list_is_refused_for_what_it_is(given, cause):
    with pytest.raises(dg.InputError, match=f"knn.k cannot be .*{cause}"):
        NearestNeighbors(**typed(NearestNeighbors, {"k": given}))
    assert NearestNeighbors(k=5).k == NearestNeighbors(**typed(NearestNeighbors, {"k": "5"})).k == (5,)


@pytest.mark.parametrize(
    ("kind", "a_word"),
    [
        ("exact", [5.0]),
        ("exact", [0.0]),
        ("bound", [-3, -3, 0.1]),
        ("pseudo", [2.0]),
        ("estimate", [2.0]),
        (None, [1.0]),
    ],
)
def test_a_likelihood_above_one_is_refused_and_never_published(study, toy, kind, a_word):
    class Hopeful(Plain):
        likelihood_kind = kind

        def log_likelihood(self, corpus):
            return np.resize(a_word, len(corpus)) * corpus.lengths

    (entry,) = study.run(models=Hopeful, datasets=toy, tasks="perplexity").entries
    assert entry.status == "failed"
    assert "no probability is that large" in entry.reason.text


def test_a_refusal_without_a_reason_is_stored_with_one(study):
    class Terse(dg.Task):
        def score(self, subject):
            raise dg.NotApplicable

    results = study.run(models="counts", tasks=[Terse, "knn"])
    assert str(results.entries[1].reason) == "no reason was given"
    assert "no reason was given" in results._contents.files()["leaderboard.md"].decode()


@pytest.mark.parametrize(
    ("evidence", "cause"),
    [
        ({"statistic": "median", "documents": {"values": [1, 2]}}, "'median' is none of mean"),
        ({"statistic": "mean", "documents": {"scores": [1, 2]}}, "needs values"),
        ({"statistic": "mean"}, "needs values"),
        ({"statistic": "mean", "documents": {"values": ["a", "b"]}}, "must be numbers"),
        ({"statistic": "mean", "documents": {"values": np.eye(2)}}, "one item for each document"),
        ({"statistic": "nmi", "documents": {"truth": [1, 2], "predicted": [1]}}, "differ in shape"),
        ({"documents": {"values": 3}}, "a row for each document"),
        ({"variance": -1.0}, "its variance is -1"),
    ],
)
def test_a_score_that_no_report_could_read_fails_its_task_and_is_not_stored(study, evidence, cause):
    class Careless(dg.Task):
        def score(self, subject):
            return [dg.Score("share", 0.5, **evidence)]

    results = study.run(models="counts", tasks=[Careless, "knn"])
    assert [entry.status for entry in results.entries] == ["failed", "done"]
    assert cause in results.entries[0].reason.text
    assert set(results.summary().status) == {"failed", "done"}
