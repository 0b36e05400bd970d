from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docgauge.datasets.prepare.splits import stratified
from docgauge.datasets.summary import summarise

DISGUISES = {
    "none": lambda text, row: text,
    "case and link": lambda text, row: f"{text.upper().replace(' ', '  ')} https://example.org/p/{1000 + row}",
    "repost": lambda text, row: f"RT @user{row}: {text} #news",
    "punctuation": lambda text, row: f"“{text}…” 😀",
    "markup": lambda text, row: f"<p>{text.replace(' ', '&nbsp;')}</p><br />",
    "width": lambda text, row: text.replace("The", "Ｔｈｅ\u00ad"),
}


@pytest.mark.parametrize("disguise", DISGUISES.values(), ids=DISGUISES)
def test_copies_stay_in_one_split(load, frame, disguise):
    again = frame[:60].assign(text=[disguise(text, row) for row, text in enumerate(frame.text[:60])])
    frame = pd.concat([frame[:240], again])[["text", "label"]]
    data = load(frame)
    assert set(summarise(data)["near"].values()) == {0}
    assert [len(corpus) for corpus in data.splits.values()] == [216, 24, 60]
    assert set(Counter(data.labels.test).values()) == {20}
    assert summarise(load(frame, group_copies=False))["near"]["test-train"] > 10


def test_rows_of_counts_and_unlabelled_copies_stay_together_too(load, frame):
    counts = np.random.default_rng(0).integers(0, 9, (50, 12))
    assert set(summarise(load(np.vstack([counts, counts])))["shared"].values()) == {0}
    data = load([*frame.text, *frame.text[:150]], labels=[*frame.label, *[None] * 150])
    assert not set(data.unlabelled.texts) & {*data.test.texts, *data.dev.texts}


def test_nothing_but_copies_is_split_with_a_warning(load, warned):
    data = load(["cat dog"] * 20)
    assert len(data.test) == 4
    assert warned(data, "test documents are also in train")


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(1, 4)), min_size=6, max_size=30), st.integers(0, 9))
def test_a_group_is_held_out_whole_and_a_label_keeps_one(groups, seed):
    labels = [(label,) for label, size in groups for _ in range(size)]
    sizes = [size for _, size in groups]
    copies = np.repeat(np.cumsum(sizes) - sizes, sizes)
    held = stratified(labels, len(labels) // 2, seed, copies)
    assert held.any()
    assert (held == held[copies]).all()
    assert {label for label, out in zip(labels, held, strict=True) if not out} == set(labels)


@pytest.mark.parametrize("disguise", DISGUISES.values(), ids=DISGUISES)
def test_near_copies_across_given_splits_are_counted(load, frame, warned, disguise):
    frame.loc[240:284, "text"] = [disguise(text, row) for row, text in enumerate(frame.text[:45])]
    data = load(frame)
    assert summarise(data)["near"] == {"dev-train": 0, "test-train": 45, "test-dev": 0}
    assert warned(data, "45 of 60 test documents are also in train")


def test_a_long_text_with_a_word_changed_is_a_near_copy(load):
    words = np.random.default_rng(0).integers(0, 500, (30, 100))
    words[20:25] = words[:5]
    words[20:25, 50] += 1
    words[25:, :50] = words[:5, :50]
    texts = [" ".join(f"w{word}" for word in row) for row in words]
    summary = summarise(load(texts, splits=["train"] * 15 + ["dev"] * 5 + ["test"] * 10))
    assert (summary["shared"]["test-train"], summary["near"]["test-train"]) == (0, 5)


def test_bare_links_and_blanks_are_not_copies_of_each_other(load):
    texts = ["cat", "", "https://example.org/1", "dog", "", "https://example.org/2"]
    assert summarise(load(texts, splits=["train"] * 3 + ["dev"] + ["test"] * 2))["near"]["test-train"] == 0
