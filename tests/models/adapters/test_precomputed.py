import dataclasses
import shutil

import numpy as np
import pytest

import docgauge as dg
from docgauge.datasets.export import export_dataset

SPLITS = ("train", "dev", "test")


@pytest.fixture
def folder(toy, tmp_path):
    export_dataset(toy, tmp_path / "rows")
    for split in SPLITS:
        np.save(tmp_path / "rows" / f"{split}.npy", getattr(toy, split).counts.toarray())
    return tmp_path / "rows"


def create(folder, **params):
    return dg.create_model("precomputed", folder=str(folder), **params)


def test_it_scores_as_the_model_that_made_the_arrays(toy, folder):
    class Counts(dg.Model):
        def fit(self, train, dev=None):
            pass

        def embed(self, corpus):
            return corpus.counts.toarray()

    results = dg.run(models=[Counts, create(folder, outside_data=True)], datasets=toy, tasks="retrieval")
    values = results.to_frame().pivot(index="metric", columns="model", values="value")
    assert list(values["precomputed"]) == list(values["counts"])
    assert {entry.model: entry.fit.about.pretrained for entry in results.entries}["precomputed"]


def test_documents_are_found_in_any_order_and_after_the_folder_is_gone(toy, folder, tmp_path):
    create(folder).fit(toy.train).save(tmp_path / "saved")
    shutil.rmtree(folder)
    model, some = dg.load_model(tmp_path / "saved"), toy.test.take([7, 2, 7])
    np.testing.assert_array_equal(model.embed(some), some.counts.toarray())
    with pytest.raises(dg.InputError, match="1 of 2 documents are not among the rows"):
        model.embed([toy.dev.texts[0], "wheat"])


def test_equal_texts_in_a_split_keep_their_own_rows(toy, tmp_path):
    twins = dataclasses.replace(toy, test=toy.train.take([0, 0]), labels=None)
    export_dataset(twins, tmp_path)
    for split in SPLITS:
        np.save(tmp_path / f"{split}.npy", np.arange(len(getattr(twins, split)))[:, None])
    assert create(tmp_path).fit(twins.train).embed(twins.test).tolist() == [[0], [1]]


def test_changing_an_array_changes_the_key(folder):
    before = create(folder).inputs_digest()
    np.save(folder / "test.npy", np.load(folder / "test.npy")[::-1])
    assert create(folder).inputs_digest() != before


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (None, "Cannot read .*dev.npy"),
        (np.zeros((29, 29)), r"shape \(29, 29\).* 30 lines of dev.jsonl"),
        (np.zeros((30, 5)), "train.npy 29, dev.npy 5"),
        (np.full((30, 29), "a"), "array of numbers"),
        (np.full((30, 29), None), "Python objects"),
        (np.where(np.arange(30)[:, None] == 4, np.nan, np.ones(29)), "Row 4 of .* not finite"),
    ],
)
def test_a_wrong_array_is_refused_before_anything_trains(toy, folder, array, message):
    (folder / "dev.npy").unlink()
    if array is not None:
        np.save(folder / "dev.npy", array)
    with pytest.raises(dg.InputError, match=message):
        dg.run(models=create(folder), datasets=toy)
