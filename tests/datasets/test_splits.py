from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import docgauge as dg
from docgauge.datasets.prepare.splits import stratified


@given(st.lists(st.sampled_from("abcde"), min_size=1, max_size=80), st.floats(0, 1), st.integers(0, 9))
def test_held_out_documents_follow_the_labels_and_leave_one_of_each(labels, share, seed):
    size, totals = int(share * len(labels)), Counter(labels)
    marked = stratified([(label,) for label in labels], size, seed)
    held = Counter(label for label, out in zip(labels, marked, strict=True) if out)
    assert held.total() == min(size, len(labels) - len(totals))
    for label, total in totals.items():
        assert held[label] < total
        if min(totals.values()) * (1 - share) >= 1:
            assert abs(held[label] - total * size / len(labels)) < 1


def test_a_document_with_several_labels_goes_by_its_rarest():
    labels = [("common", "once")] + [("common", "rare")] * 10 + [("common",)] * 89
    for seed in range(10):
        held = stratified(labels, 50, seed)
        assert (held[0], held[1:11].sum(), held.sum()) == (False, 5, 50)


@pytest.mark.parametrize(
    ("documents", "sizes"), [(100, (72, 8, 20)), (10_662, (7676, 853, 2133)), (15_000, (11_000, 1000, 3000))]
)
def test_a_fifth_goes_to_test_and_then_a_tenth_to_dev(load, documents, sizes):
    data = load([f"word {row}" for row in range(documents)], labels=["a", "b"] * (documents // 2))
    assert tuple(map(len, data.splits.values())) == sizes
    assert len({text for corpus in data.splits.values() for text in corpus.texts}) == documents


def test_the_split_is_fixed_by_its_own_seed(load):
    texts = [f"word {row}" for row in range(40)]
    assert load(texts).test.texts == load(texts, counts="log").test.texts != load(texts, split_seed=1).test.texts
    assert tuple(map(len, load(texts, test_size=5, dev_size=0.2).splits.values())) == (28, 7, 5)


def test_every_alias_of_a_split_is_understood_and_a_typo_is_refused(load, rows, write):
    names = ["train", "Training.", "ｖａｌ", "validation", "dev", "TEST"]
    table = "text,label,split\n" + "".join(f"word {name},x,{name}\n" for name in names)
    assert [split for split, *_ in rows(load(write("a.csv", table)))] == ["train"] * 2 + ["dev"] * 3 + ["test"]
    with pytest.raises(dg.InputError, match=r"b\.csv, line 8: Unknown split 'tset'\. Did you mean 'test'"):
        load(write("b.csv", table + "word,x,tset\n"))


def test_documents_without_a_label_are_never_dropped_in_silence(load, write):
    path = write("a.csv", "text,label\n" + "cat,a\ndog,b\n" * 10 + "cat owl,\n")
    assert any("a.csv, line 22" in text and "--no-unlabelled" in text for text in load(path).warnings)
    assert load(path).fingerprint == load(path, unlabelled=True).fingerprint
    data, without = load(path, unlabelled=True), load(path, unlabelled=False)
    assert data.training.texts == [*data.train.texts, "cat owl"]
    assert without.training is without.train
    assert data.train.fingerprint == without.train.fingerprint
    assert data.fingerprint != without.fingerprint


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"splits": ["test"] * 4}, "no documents in the training split"),
        ({"splits": ["train", "train", "train", "test"], "test_size": 1}, "its own test split"),
        ({"test_size": 4}, "leaves none"),
        ({"unlabelled": True}, "no unlabelled documents"),
        ({"splits": ["train"] * 3 + ["test"], "labels": [None, None, None, "a"]}, "No document of train has a label"),
        ({"test_size": 1.0}, "test_size cannot be 1.0. As a share, that is every document"),
        ({"dev_size": "1.0"}, "dev_size cannot be 1.0. As a share, that is every document"),
    ],
)
def test_impossible_splits(load, options, message):
    with pytest.raises(dg.InputError, match=message):
        load(["cat dog"] * 4, **options)
