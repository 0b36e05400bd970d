import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import docgauge as dg
from docgauge.datasets import load as loading
from docgauge.datasets.export import export_dataset, exported_texts, read_exported_texts
from docgauge.datasets.load import read_texts
from docgauge.datasets.prepare.cache import read_dataset, write_dataset
from docgauge.datasets.summary import summarise

SPLITS = ["train", "train", "dev", "test"]


def test_a_file_a_dataframe_and_lists_give_one_dataset(toy_csv):
    frame = pd.read_csv(toy_csv)
    frame.index = frame.index[::-1]
    sources = [dg.load_dataset(toy_csv), dg.load_dataset(frame), dg.load_dataset(frame.text, labels=frame.label)]
    assert len({data.fingerprint for data in sources}) == 1
    assert [data.name for data in sources] == ["toy", "data", "data"]


def test_a_matrix_keeps_its_counts_and_vocabulary(load):
    counts = np.array([[2, 0, 1], [0, 0, 0], [0, 7, 0], [1, 1, 0]])
    data = load(
        sparse.csr_array(counts), vocabulary={"cat": 1, "the": 0, "x": 2}, labels=[[1, 2], [2], [1], [1]], splits=SPLITS
    )
    np.testing.assert_array_equal(sparse.vstack([c.counts for c in data.splits.values()]).toarray(), counts)
    assert (data.train.vocabulary, data.train.ordered, data.train.texts) == (("the", "cat", "x"), False, None)
    assert data.labels.multi
    assert data.labels.train.tolist() == [("1", "2"), ("2",)]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([], {}, "no documents"),
        (["cat", 7], {}, "item 1: 7 is not a string"),
        (["cat", "dog"], {"labels": ["a"]}, "2 documents, but 1 labels"),
        (["cat", "dog"], {"labels": "ab"}, "must be a list"),
        (pd.DataFrame({"words": ["cat"]}), {}, "no column is called 'text'"),
        (np.array([[0.5, 1]]), {}, "0.5, which is not a count"),
        (np.array([[-1, 1]]), {}, "-1, which is not a count"),
        (np.ones((3, 2)), {"vocabulary": ["aa", "bb", "cc"]}, "transpose"),
        (7, {}, "not a int"),
        ("20news", {}, "Did you mean '20ng'"),
        ("absent.csv", {}, "There is no file or folder absent.csv"),
        ("r8", {"labels": ["a"]}, "go with Python objects"),
    ],
)
def test_bad_sources(load, source, options, message):
    with pytest.raises(dg.InputError, match=message):
        load(source, **options)


def test_a_second_load_comes_from_the_cache_and_warns_again(toy_csv, monkeypatch):
    toy_csv.write_text(toy_csv.read_text().replace("label,", "topic,", 1))
    with pytest.warns(UserWarning, match="'topic' was taken"):
        first = dg.load_dataset(toy_csv)
    monkeypatch.setattr(loading, "prepare", lambda *arguments: pytest.fail("prepared twice"))
    with pytest.warns(UserWarning, match="'topic' was taken"):
        assert dg.load_dataset(toy_csv).fingerprint == first.fingerprint


def test_the_cache_follows_content_and_recipe_and_not_name_or_size(load, write):
    cats, dogs = (write(f"{word}/data.csv", "text\n" + f"{word} the\n" * 10) for word in ("cat", "dog"))
    assert load(cats).train.vocabulary == ("cat", "the")
    assert load(dogs).train.vocabulary == ("dog", "the")
    assert load(dogs, vocabulary_size=1).train.vocabulary == ("dog",)
    cats.write_text("text\n" + "owl the\n" * 10)
    assert load(cats).train.vocabulary == ("owl", "the")
    for stop, left in (("owl", "the"), ("the", "owl")):
        assert load(cats, stop_words=write("stop.txt", stop)).train.vocabulary == (left,)


def test_a_damaged_or_unwritable_cache_only_costs_time(toy_csv, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCGAUGE_CACHE", str(tmp_path / "cache"))
    expected = dg.load_dataset(toy_csv).fingerprint
    (stored,) = tmp_path.rglob("*.npz")
    for damaged in (stored.read_bytes().replace(b"wheat", b"wheet"), stored.read_bytes()[:999], b""):
        stored.write_bytes(damaged)
        assert dg.load_dataset(toy_csv).fingerprint == expected
    monkeypatch.setenv("DOCGAUGE_CACHE", str(toy_csv))
    assert dg.load_dataset(toy_csv).fingerprint == expected


@pytest.fixture
def awkward(load):
    texts = ["cat cat cat dog", "", "naïve \ud800 cat\nline\u2028", "dog", "cat owl"]
    labels = [["a", "b"], ["b"], ["a"], ["a", "b"], None]
    return load(texts, labels=labels, splits=[*SPLITS, "unlabelled"], counts="log")


def test_a_dataset_survives_storing_and_travel(awkward, toy, load, tmp_path):
    for data in (awkward, toy, load(np.eye(4), splits=SPLITS)):
        write_dataset(data, tmp_path)
        for copy in (read_dataset(tmp_path), replace(pickle.loads(pickle.dumps(data)))):
            assert summarise(copy) == summarise(data)


def test_the_fingerprint_follows_all_content_and_not_the_name(toy):
    train = toy.train
    changes = [
        {"train": train.take(np.arange(len(train))[::-1])},
        {"train": replace(train, texts=["other", *train.texts[1:]])},
        {"train": replace(train, vocabulary=train.vocabulary[::-1])},
        {"train": replace(train, recipe=train.recipe.model_copy(update={"lowercase": False}))},
        {"dev": toy.test, "test": toy.dev},
        {"labels": replace(toy.labels, dev=toy.labels.dev[::-1])},
        {"labels": None},
        {"name": "renamed"},
    ]
    fingerprints = [replace(toy, **change).fingerprint for change in changes]
    assert len(set(fingerprints)) == len(changes)
    assert fingerprints[-1] == toy.fingerprint


def test_the_summary_counts_duplicates_unknown_tokens_and_empty_documents(load):
    texts = ["cat dog", "Cat  dog", "cat", "dog cat", "cat dog", "owl owl", "owl owl"]
    summary = summarise(load(texts, labels=list("aabbabc"), splits=["train"] * 3 + ["dev"] + ["test"] * 3))
    assert summary["splits"]["train"]["duplicates"] == 1
    assert summary["splits"]["test"] == {
        "documents": 3,
        "tokens": 2,
        "mean_length": 2 / 3,
        "median_length": 0,
        "max_length": 2,
        "unknown_share": 4 / 6,
        "empty": 2,
        "duplicates": 1,
    }
    assert summary["shared"] == {"dev-train": 0, "test-train": 1, "test-dev": 0}
    assert summary["labels"]["b"] == {"train": 1, "dev": 1, "test": 1}
    assert any("never occur in train, such as 'c'" in warning for warning in summary["warnings"])


def test_an_export_has_every_row_in_order(awkward, load, rows, toy, tmp_path):
    export_dataset(awkward, tmp_path / "out")
    assert read_exported_texts(tmp_path / "out") == {split: c.texts for split, c in awkward.splits.items()}
    assert rows(load(tmp_path / "out")) == rows(awkward)
    assert exported_texts(replace(toy.dev, texts=None)) == toy.dev.texts

    export_dataset(awkward, tmp_path / "out")
    with pytest.raises(dg.InputError, match="holds other files"):
        export_dataset(toy, tmp_path / "out")
    train = tmp_path / "out/train.jsonl"
    train.write_text("\n".join(train.read_text().splitlines()[::-1]))
    with pytest.raises(dg.InputError, match="moved or removed"):
        read_exported_texts(tmp_path / "out")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "cat\n\ndog\n"),
        ("a.csv", "text\ncat\n\ndog\n"),
        ("a.csv", "text,label,split\ncat,,x\n,a|b,\ndog,a,\n"),
        ("a.jsonl", '{"text": "cat"}\n{"text": null}\n"dog"\n'),
    ],
)
def test_bare_texts_keep_their_blank_rows(write, name, content):
    assert read_texts(write(name, content)) == ["cat", "", "dog"]


def test_a_dataset_gives_itself_without_test_and_with_part_of_train_as_dev(toy):
    blind = toy.without_test()
    assert (len(blind.test), len(blind.labels.test)) == (0, 0)
    assert blind.training_fingerprints == toy.training_fingerprints
    held = np.arange(len(toy.train)) % 3 == 0
    fold = toy.holding_out(held)
    assert (fold.dev.texts, fold.labels.dev.tolist()) == (toy.train.texts[::3], toy.labels.train[::3].tolist())
    assert len(fold.train) == len(fold.labels.train) == (~held).sum()
    assert replace(toy, labels=None).holding_out(held).training_fingerprints == (fold.training_fingerprints[0], None)
