"""Columns as pandas, R and Excel leave them."""

import warnings

import pandas as pd
import pytest

import docgauge as dg
from docgauge.errors import DocgaugeWarning


@pytest.fixture
def frame(toy_csv):
    return pd.read_csv(toy_csv)


def loaded(frame, tmp_path):
    frame.to_csv(tmp_path / "saved.csv", index=False)
    with warnings.catch_warnings(action="ignore"):
        return dg.load_dataset(tmp_path / "saved.csv")


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["1:2", "c(1, 3)", "2"], {("1", "2"), ("1", "3"), ("2",)}),
        (["1:2", "16:9", "4:3"], {"1:2", "16:9", "4:3"}),
        (["[0,1]", "(1,2]", "(2,3]"], {"[0,1]", "(1,2]", "(2,3]"}),
        (["sea", "farm", "#VALUE!"], {"sea", "farm"}),
    ],
)
def test_ranges_intervals_and_errors_among_labels(frame, tmp_path, cells, labels):
    assert set(loaded(frame.assign(label=cells * 60), tmp_path).labels.train) == labels


def test_a_column_of_bytes_is_read_as_its_texts(frame, tmp_path):
    texts = frame.assign(text=frame.text + "\ncafé's")
    as_bytes = loaded(texts.assign(text=texts.text.map(str.encode)), tmp_path)
    assert as_bytes.fingerprint == loaded(texts, tmp_path).fingerprint


@pytest.mark.filterwarnings("error::docgauge.errors.DocgaugeWarning")
def test_labels_whose_index_is_in_another_order_are_pointed_out(frame, tmp_path):
    shuffled = frame.sample(frac=1, random_state=0)
    dg.load_dataset(shuffled.text, labels=shuffled.label)
    with pytest.warns(DocgaugeWarning, match="labels have the index of the texts in another order"):
        dg.load_dataset(shuffled.text, labels=frame.label)

    (folder := tmp_path / "xy").mkdir()
    shuffled.text.to_csv(folder / "X_train.csv")
    shuffled.label.to_csv(folder / "y_train.csv")
    dg.load_dataset(folder)
    frame.label.to_csv(folder / "y_train.csv")
    with pytest.warns(DocgaugeWarning, match=r"labels in y_train\.csv have the index of the texts in another order"):
        dg.load_dataset(folder)
