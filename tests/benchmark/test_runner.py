"""What is done again, and what is not."""

import errno
import lzma
import os
import shutil
import time
import zipfile
from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd
import pytest

import docgauge as dg
from docgauge.benchmark.registry import task_class
from docgauge.benchmark.store.folder import Store
from docgauge.benchmark.store.reading import read_entries
from docgauge.errors import DocgaugeWarning, InputError
from docgauge.models.compute.runtime import Placement
from docgauge.models.registry import model_class
from docgauge.settings import Added


def statuses(results):
    return {(entry.model, entry.task): entry.status for entry in results.entries}


def test_scores_csv_has_a_row_for_each_seed_and_metric_and_none_for_what_does_not_apply(study):
    results = study.run(models=["projection", "descent"], tasks=["knn", "perplexity"], seeds=2)
    table = pd.read_csv(study.out / "scores.csv")
    assert list(table.columns[:6]) == ["dataset", "model", "seed", "task", "metric", "value"]
    assert table.groupby(["model", "task"]).size().to_dict() == {
        ("descent", "knn"): 4,
        ("descent", "perplexity"): 4,
        ("projection", "knn"): 4,
    }
    assert table.value.tolist() == pytest.approx(results.to_frame().value.tolist(), rel=1e-12)
    assert set(table[table.model == "descent"].selection) == {"precision", "perplexity"}
    assert statuses(results)["projection", "perplexity"] == "n/a"


def test_only_new_work_is_done(study):
    study.run(models=["projection", "counts"])
    assert study.fits() == ["projection", "counts"]
    before = study.scores()
    study.run(models=["projection", "counts"])
    assert (study.fits(), study.scores()) == ([], before)
    study.run(models=["projection", "counts"], seeds=2)
    assert study.fits() == ["projection"]
    study.run(models=["descent"])
    assert study.fits() == ["descent"]
    assert set(before.splitlines()) < set(study.scores().splitlines())


def test_a_task_added_later_is_scored_without_training_and_as_if_asked_for_at_once(study):
    models, tasks = ["projection", "descent"], ["retrieval", "knn", "perplexity"]
    study.run(models=models)
    study.fits()
    study.run(models=models, tasks=tasks)
    assert study.fits() == []
    study.run(models=models, tasks=tasks, out="clean")
    assert study.scores() == study.scores("clean")


def test_scores_outlive_their_weights_and_their_place(study):
    study.run(models="descent")
    ignored = shutil.ignore_patterns("weights", ".locks", "scores.csv")
    clone = shutil.copytree(study.out, study.folder / "clone", ignore=ignored)
    study.fits()
    study.run(models="descent", out=clone)
    assert (study.fits(), study.scores(clone)) == ([], study.scores())
    assert statuses(study.run(models="descent", tasks="knn", out=clone))["descent", "knn"] == "done"
    assert study.fits() == ["descent"]


def test_records_name_no_path_or_host(study):
    study.run(models=[f"{study.folder}/models/tiny.py:Descent"], datasets=study.folder / "toy.csv", trials=2)
    text = "".join(file.read_text() for file in study.out.rglob("*.json"))
    text += lzma.decompress(next(study.out.glob("index/*")).read_bytes()).decode()
    with zipfile.ZipFile(*study.out.glob("packs/*")) as pack:
        text += "".join(pack.read(name).decode() for name in pack.namelist() if name.endswith(".json"))
    assert '"trials"' in text
    assert str(study.folder) not in text
    assert f'"{os.uname().nodename}"' not in text


def test_a_changed_parameter_replaces_its_rows_and_the_old_ones_can_come_back(study):
    study.run(models=["projection", "counts"])
    before = study.scores()
    study.run(models="projection", params={"projection": {"hidden": 1}})
    changed = set(study.scores().splitlines()) ^ set(before.splitlines())
    assert {line.split(",")[1] for line in changed} == {"projection"}
    assert len(study.scores().splitlines()) == len(before.splitlines())
    study.fits()
    study.run(models="projection")
    assert (study.fits(), study.scores()) == ([], before)


def test_seeds_left_from_other_settings_are_pointed_out(study):
    study.run(models="projection", seeds=2)
    with pytest.warns(DocgaugeWarning, match="seeds of projection on toy were run with different settings"):
        study.run(models="projection", params={"projection": {"hidden": 1}})


@pytest.mark.parametrize("change", ["train", "dev", "train labels", "dev labels", "unlabelled", "source", "kernel"])
def test_any_change_to_an_input_of_a_fit_trains_again(study, toy, monkeypatch, change):
    study.run(models="projection", datasets=toy)
    study.fits()
    if change in ("train", "dev"):
        toy = replace(toy, **{change: getattr(toy, change).shuffled()})
    elif change.endswith("labels"):
        split = change.split()[0]
        toy = replace(toy, labels=replace(toy.labels, **{split: np.roll(getattr(toy.labels, split), 1)}))
    elif change == "unlabelled":
        toy = replace(toy, unlabelled=toy.dev)
    elif change == "source":
        plugin = study.folder / "models" / "tiny.py"
        plugin.write_text(plugin.read_text().replace("+ self.shift", "- self.shift"))
    else:
        monkeypatch.setattr(model_class("projection"), "placement", lambda self: Placement("cpu", "fused"))
    study.run(models="projection", datasets=toy)
    assert study.fits() == ["projection"]


def test_changed_test_labels_are_scored_again_without_training(study, toy):
    study.run(models="projection", datasets=toy)
    study.fits()
    other = replace(toy, labels=replace(toy.labels, test=np.roll(toy.labels.test, 1)))
    study.run(models="projection", datasets=other)
    assert study.fits() == []
    study.run(models="projection", datasets=other, out="clean")
    assert study.scores() == study.scores("clean")


def test_a_changed_transfer_target_is_scored_again(study):
    def transfer():
        params = {"transfer": {"targets": ["other.csv"]}}
        return study.run(models="descent", tasks="transfer", params=params).to_frame().value[0]

    rows = (study.folder / "toy.csv").read_text()
    (study.folder / "other.csv").write_text(rows)
    before = transfer()
    (study.folder / "other.csv").write_text(rows.replace("rocket", "wheat"))
    assert transfer() != before
    assert study.fits() == ["descent"]


def test_corpora_of_one_name_and_size_each_match_their_own_clean_run(study):
    rows = (study.folder / "toy.csv").read_text()
    for folder, text in (("a", rows), ("b", rows.replace("wheat", "orbit"))):
        (study.folder / folder).mkdir()
        (study.folder / folder / "toy.csv").write_text(text)
    for folder in "ab":
        study.run(models="projection", datasets=f"{folder}/toy.csv")
        study.run(models="projection", datasets=f"{folder}/toy.csv", out=f"clean-{folder}")
        assert study.scores() == study.scores(f"clean-{folder}")
    assert study.scores("clean-a") != study.scores("clean-b")
    both = study.run(models="projection", datasets=["a/toy.csv", "b/toy.csv"], out="both").to_frame()
    assert both[both.dataset == "b/toy.csv"].value.tolist() == pytest.approx(pd.read_csv("clean-b/scores.csv").value)


@pytest.mark.parametrize(("fault", "reason"), [("raise", "coffee ran out"), ("nan", "not finite"), ("exit", "3")])
def test_a_failed_job_is_shown_stops_nothing_and_runs_once_mended(study, fault, reason):
    options = {"models": ["faulty", "projection"], "params": {"faulty": {"fault": fault}}}
    failed, done = study.run(**options).entries
    assert (failed.status, done.status) == ("failed", "done")
    assert reason in failed.reason.text
    assert "faulty" not in study.scores()
    (study.log / "mended").touch()
    assert [entry.status for entry in study.run(**options).entries] == ["done", "done"]


def test_a_failed_rerun_leaves_no_old_number_behind(study):
    study.run(models="projection")
    assert study.run(models="projection", params={"projection": {"hidden": -1}}).entries[0].status == "failed"
    assert "projection" not in study.scores()


def test_a_task_that_fails_or_gives_nan_takes_no_other_with_it(study):
    class Undefined(dg.Task):
        def score(self, subject):
            return [dg.Score("share", float("nan"))]

    assert statuses(study.run(models="projection", tasks=[Undefined, "knn"])) == {
        ("projection", "knn"): "done",
        ("projection", "undefined"): "failed",
    }


def test_a_fit_that_does_not_apply_is_not_a_failure(study):
    class Picky(dg.Model):
        def fit(self, train, dev=None):
            raise dg.NotApplicable("picky needs poems")

        def embed(self, corpus):
            return corpus.counts

    (entry,) = study.run(models=Picky).entries
    assert (entry.status, entry.reason.text) == ("n/a", "picky needs poems")


def test_a_model_that_cannot_be_saved_is_scored_all_the_same(study):
    class Opaque(dg.Model):
        def fit(self, train, dev=None):
            self.project_ = lambda counts: counts[:, :5]

        def embed(self, corpus):
            return self.project_(corpus.counts)

    with pytest.warns(DocgaugeWarning, match="weights of opaque were not kept"):
        assert study.run(models=Opaque).entries[0].status == "done"


def test_weights_that_come_back_different_are_not_used(study):
    class Hidden(dg.Model):
        _columns = 2

        def fit(self, train, dev=None):
            self._columns = 20

        def embed(self, corpus):
            return corpus.counts[:, : self._columns]

    study.run(models=Hidden)
    study.run(models=Hidden, tasks=["retrieval", "knn"])
    study.run(models=Hidden, tasks=["retrieval", "knn"], out="clean")
    assert study.scores() == study.scores("clean")


def test_a_model_that_alters_its_corpus_does_not_alter_the_next_one(study, toy):
    class Vandal(dg.Model):
        def fit(self, train, dev=None):
            train.tokens.ids[:] = 0
            train.counts.data[:] = 0

    after = study.run(models=[Vandal, "counts"], datasets=toy).to_frame()
    assert toy.train.tokens.ids.any()
    assert after.equals(study.run(models="counts", datasets=toy, out=None).to_frame())


@pytest.mark.filterwarnings("ignore::docgauge.errors.DocgaugeWarning")
@pytest.mark.parametrize("room", [0, 3, 8])
def test_a_full_disk_loses_nothing(study, monkeypatch, room):
    study.run(models="counts")
    before, writes = study.scores(), iter(range(room))

    def sync(descriptor):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", sync)
        with pytest.raises(OSError, match="No space"):
            study.run(models=["counts", "descent"])
    assert study.scores() == before
    assert not list(study.out.rglob("*.part"))
    study.fits()
    study.run(models=["counts", "descent"])
    assert "counts" not in study.fits()
    study.run(models=["counts", "descent"], out="clean")
    assert study.scores() == study.scores("clean")


def test_a_job_that_another_run_holds_waits_while_the_others_go_on(study, monkeypatch):
    study.run(models="projection", out="first")
    (store := Store(study.out)).create()
    lock = store.lock(next(study.folder.glob("first/jobs/*")).name)
    lock.take()
    monkeypatch.setattr(time, "sleep", lambda seconds: lock.release())
    study.fits()
    study.run(models=["projection", "counts"])
    assert study.fits() == ["counts", "projection"]


def test_the_supervised_reference_is_run_once_and_listed_for_each_seed(study):
    entries = study.run(models=["projection", "counts"], tasks="classification", seeds=2).entries
    reference = [entry for entry in entries if entry.model == "naive-bayes"]
    assert [(entry.seed, entry.fit.about.supervised) for entry in reference] == [(0, True), (1, True)]
    assert len({entry.fit.key for entry in reference}) == 1


def test_cost_scores_carry_hardware_and_threads_and_exhibits_are_kept_once(study):
    first, second = study.run(models="descent", tasks="cost", seeds=2).entries
    assert [score.metric for score in first.scores] == [
        "fit_seconds",
        "embed_seconds",
        "peak_memory_mb",
        "total_seconds",
    ]
    assert all(
        score.value > 0 and score.details["hardware"] and score.details["threads"] == 1 for score in first.scores
    )
    assert (bool(first.fit.exhibits), bool(second.fit.exhibits)) == (True, False)


@pytest.mark.parametrize("numbers", [(1, 2, 3), pytest.param((0, 1, 2), marks=pytest.mark.slow)])
def test_shards_share_no_work_and_merge_to_the_whole(study, numbers):
    options = {"models": ["projection", "counts", "descent"], "tasks": "classification", "seeds": 2}
    whole = study.run(**options).to_frame()
    fits = study.fits()
    folders = [study.folder / f"shard-{number}" for number in numbers]
    for number, folder in zip(numbers, folders, strict=True):
        study.run(**options, shard=f"{number}/3", out=folder)
    assert sorted(study.fits()) == sorted(fits)
    assert [score.value for entry in read_entries(folders) for score in entry.scores] == whole.value.tolist()
    for folder in folders:
        shutil.copytree(folder, "merged", dirs_exist_ok=True)
    study.run(**options, out="merged")
    assert (study.fits(), study.scores("merged")) == ([], study.scores())


def test_a_finished_result_wins_over_a_failure_in_another_folder(study):
    study.run(models="faulty", out="failed")
    (study.log / "mended").touch()
    study.run(models="faulty", out="done")
    for folders in (["failed", "done"], ["done", "failed"]):
        assert [entry.status for entry in read_entries(folders)] == ["done"]


def test_a_folder_without_results_is_refused(study):
    with pytest.raises(InputError, match="holds no results"):
        read_entries([study.folder])


def test_models_are_taken_in_every_form_and_awkward_names_stay_text(study, toy):
    from sklearn.decomposition import TruncatedSVD

    cls = model_class("projection")
    listed = study.run(models=["models/tiny.py:Counts", cls, cls(hidden=2), TruncatedSVD(3)], datasets=toy, out=None)
    assert [e.model for e in listed.entries] == ["counts", "projection", "projection hidden=2", "truncatedsvd"]
    assert {entry.status for entry in listed.entries} == {"done"}
    assert not study.out.exists()
    names = ["../x|y", "=1+1", "A", "a", "čaj"]
    assert [e.model for e in study.run(models=dict.fromkeys(names, "counts"), datasets=toy).entries] == names
    assert "'=1+1" in study.scores()


def test_a_new_field_orphans_no_result_and_a_changed_default_does(study):
    def released(**fields):
        """The built-in lsa, as a later release might extend it."""
        hints = dict.fromkeys(fields, Annotated[int, Added(before=1)])
        later = type("Later", (lsa,), {"name": "lsa", "__module__": lsa.__module__, "__annotations__": hints, **fields})
        (entry,) = study.run(models=later, params={"lsa": {"hidden": 2}}).entries
        return entry.fit.key

    lsa = model_class("lsa")
    assert released() == released(layers=1) != released(layers=2)


def test_a_model_to_which_no_task_applies_is_neither_tuned_nor_trained(study, toy):
    (entry,) = study.run(models="projection", tasks="perplexity", trials=3).entries
    assert (entry.status, str(entry.reason), entry.settings) == (
        "n/a",
        "projection has no likelihood",
        {"order": "shuffled"},
    )
    unlabelled = study.run(models="descent", datasets=replace(toy, labels=None), tasks=["knn", "clustering"], out=None)
    assert {str(entry.reason) for entry in unlabelled.entries} == {"toy has no labels"}
    assert study.fits() == []
    study.run(models="projection", tasks=["perplexity", "knn"])
    assert study.fits() == ["projection"]


def test_a_setting_that_a_task_gains_splits_no_column(study):
    knn = task_class("knn")
    hints = {"weighted": Annotated[bool, Added(before=False)]}
    later = type(
        "Later", (knn,), {"name": "knn", "__module__": knn.__module__, "__annotations__": hints, "weighted": False}
    )
    study.run(models="counts", tasks=knn)
    assert set(study.run(models="projection", tasks=later).summary().task) == {"knn"}


def test_a_folder_keeps_the_tokeniser_with_which_it_holds_a_source(study):
    def tokenisers(models, out, options=""):
        suite = study.suite(f'datasets = [{{ source = "toy.csv", options = {{ {options} }} }}]\nmodels = {models}')
        entries = study.run(suite, tasks="knn", out=out).entries
        return {entry.model: entry.dataset.summary["recipe"]["tokeniser"] for entry in entries}

    assert tokenisers(["counts"], "old", "tokeniser = 1") == {"counts": 1}
    assert tokenisers(["projection"], "old") == {"counts": 1, "projection": 1}
    assert tokenisers(["counts"], "new") == {"counts": 2}
    assert tokenisers(["counts", "projection"], "old", "tokeniser = 2") == {"counts": 2, "projection": 2}
