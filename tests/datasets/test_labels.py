import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse

import docgauge as dg
from docgauge.datasets.summary import summarise

NUMBERS = {"sea": 0, "farm": 1, "music": 2}
FLAGS = [[0, 1, 0], [1, 1, 0], [0, 0, 1], [1, 0, 0]]
POSITIONS = [("1",), ("0", "1"), ("2",), ("0",)]
LISTS = [["sea"], ["sea", "o'er land"], ["é"], ["sea", "é"]]
TEXTS = ["aa", "bb", "cc", "dd"]
SPLITS = ["train", "train", "dev", "test"]


def table(labels):
    return pd.DataFrame({"text": TEXTS, "label": labels, "split": SPLITS})


def labels_of(data):
    return [*data.labels.train, *data.labels.dev, *data.labels.test]


def test_a_clean_file_loads_without_a_warning(frame, write):
    assert dg.load_dataset(write("a.csv", frame.to_csv(index=False))).warnings == ()


@pytest.mark.parametrize(
    "spell",
    [
        list,
        tuple,
        np.array,
        lambda flags: np.array(flags, float),
        lambda flags: np.array(flags, bool),
        lambda flags: repr(np.array(flags, np.float32)),
        lambda flags: str(list(np.array(flags))),
        lambda flags: str(list(np.array(flags, bool))),
        lambda flags: json.dumps(list(map(bool, flags))),
        lambda flags: [2 * flag - 1 for flag in flags],
        lambda flags: "c({}L, {}L, {}L)".format(*flags),
        lambda flags: "{} {} {}".format(*flags),
        lambda flags: "{},{},{}".format(*flags),
    ],
)
def test_each_position_of_a_vector_of_flags_is_a_label(load, write, spell):
    frame = table(list(map(spell, FLAGS)))
    for source in (
        frame,
        write("a.csv", frame.to_csv()),
        write("a.jsonl", frame.to_json(orient="records", lines=True)),
    ):
        assert labels_of(load(source)) == POSITIONS


@pytest.mark.parametrize("kind", [list, np.array, sparse.csr_matrix, pd.DataFrame])
def test_flags_as_an_argument(load, kind):
    assert labels_of(load(TEXTS, labels=kind(FLAGS), splits=SPLITS)) == POSITIONS


def test_lists_of_label_numbers_are_not_flags(load):
    assert labels_of(load(table([[0, 2], [1], [0], [1, 0]]))) == [("0", "2"), ("1",), ("0",), ("0", "1")]
    assert labels_of(load(table(["[0, 1]", "[1]", "[0]", "[1]"]))) == [("0", "1"), ("1",), ("0",), ("1",)]
    assert labels_of(load(TEXTS, labels=np.array([[0], [1], [0], [1]]), splits=SPLITS)) == list("0101")


@pytest.mark.parametrize(
    "spell",
    [
        str,
        tuple,
        set,
        np.array,
        json.dumps,
        lambda names: repr(np.array(names, object)),
        lambda names: str(list(np.array(names))),
        lambda names: f"c({json.dumps(names, ensure_ascii=False)[1:-1]})" if names[1:] else names[0],
        lambda names: {name: name in names for name in ("sea", "é", "o'er land")},
        lambda names: json.dumps({name: float(name in names) for name in ("sea", "é", "o'er land")}),
    ],
)
def test_a_list_of_names_in_any_notation(load, write, spell):
    data = load(write("a.csv", table(list(map(spell, LISTS))).to_csv()))
    assert labels_of(data) == [tuple(sorted(names)) for names in LISTS]


def test_brackets_alone_make_no_list(load):
    for names in (["[red]", "(1)", "(0, 10]", "{x}"], ["[a]", "[b]", "[a]", "[b]"], ["1.1", "1.10", "1.1", "1.10"]):
        assert labels_of(load(table(names))) == names
    assert labels_of(load(table(["[a, b]", "[a]", "[b]", "[a]"])))[:2] == [("a", "b"), ("a",)]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([[0, 1, 0], [0, 1], [1, 0, 0], [1, 1, 0]], "row 1: the labels are 0/1 flags, but there are 2 here"),
        ([[0.2, 0.8]] * 4, "hold scores"),
        ([str(np.arange(2000) % 2)] * 4, "cut this list short"),
        ([{"a": 1, "b": 0}, {"a": 2, "b": 0}] * 2, "row 1: 'a' holds '2'"),
    ],
)
def test_lists_that_are_no_labels(load, labels, message):
    with pytest.raises(dg.InputError, match=message):
        load(table(labels))


def excel(frame):
    buffer = io.BytesIO()
    frame.to_excel(buffer, index=False)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", [int, float, bool])
@pytest.mark.parametrize(
    "save", [pd.DataFrame.to_csv, pd.DataFrame.to_parquet, excel, lambda frame: frame.to_json(orient="records")]
)
def test_columns_of_flags_are_labels(load, write, warned, kind, save):
    flags = pd.DataFrame(FLAGS, columns=["sea", "farm", "label_music"]).astype(kind)
    path = write("a", save(flags.assign(id=[5, 6, 7, 8], text=TEXTS, split=SPLITS)))
    data = load(path)
    assert labels_of(data) == [("farm",), ("farm", "sea"), ("label_music",), ("sea",)]
    assert warned(data, "--label-column sea,farm,label_music")
    assert load(path, label_column="sea,farm,label_music").fingerprint == data.fingerprint
    assert load(path, label_column="none").labels is None


def test_several_columns_of_ticks_or_of_names(load, write):
    path = write("a.csv", "text,a,b,first,second\naa,x,,sea,\nbb,yes,X,sea,farm\n")
    assert labels_of(load(path, label_column=["a", "b"], test_size=1))[0] in [("a",), ("a", "b")]
    assert sorted(labels_of(load(path, label_column="first,second"))) == [("farm", "sea"), ("sea",)]


@pytest.mark.parametrize("mark", [-1, -1.0, -100, "", "?", "NA", "unknown", None])
@pytest.mark.parametrize("classes", [2, 3])
def test_hidden_test_labels_are_not_scored(load, write, frame, warned, mark, classes):
    frame["label"] = [mark if split == "test" else row % classes for row, split in enumerate(frame.split)]
    data = load(write("a.csv", frame.to_csv(index=False)))
    assert data.unlabelled.texts == list(frame.text[240:])
    assert (len(data.labels.names), len(data.test), len(data.dev)) == (classes, 42, 30)
    assert warned(data, "test split was drawn from train")


def test_a_test_file_without_a_label_column_is_hidden_too(load, folder, frame):
    data = load(folder({"train.csv": frame[:210].to_csv(), "test.csv": frame[240:][["text"]].to_csv()}))
    assert (len(data.unlabelled), len(data.test)) == (60, 42)


@pytest.mark.parametrize("mark", [-1, "-1.0", -999, "", "nan", "NA", "<NA>", "#N/A", "NULL", "None", "\\N", "[]"])
def test_marked_rows_train_and_are_never_scored(load, write, frame, warned, mark):
    frame["label"] = [mark if row % 7 == 0 else NUMBERS[label] for row, label in enumerate(frame.label)]
    data = load(write("a.csv", frame[["text", "label"]].to_csv(index=False)))
    assert data.labels.names == ("0", "1", "2")
    assert data.unlabelled.texts == data.training.texts[-43:] == list(frame.text[::7])
    assert warned(data, "43 of 300", "a.csv, line 2")


@pytest.mark.parametrize("scale", [[-1, 1], [-1, 0, 1], [-2, -1, 0, 1, 2], [-1, 0], ["NA", "EU", "AS"], ["none", "a"]])
def test_a_scale_keeps_its_negative_labels_and_a_code_its_name(load, frame, scale):
    data = load(frame.assign(label=scale * (300 // len(scale))))
    assert (set(data.labels.names), data.warnings) == (set(map(str, scale)), ())


def test_a_doubtful_mark_is_reported_and_an_option_settles_it(load, frame, warned):
    named = frame.assign(label=frame.label.replace("sea", "NA"))
    assert warned(load(named), "'NA' counts as a label", "--missing-label")
    assert load(named, missing_label="NA").labels.names == ("farm", "music")
    assert load(named, missing_label="none").warnings == ()
    assert load(frame.assign(label=[-1, 0, 1, 2] * 75), missing_label="none").labels.names == ("-1", "0", "1", "2")


def test_r_writes_a_gap_without_quotes(load, write, rows):
    data = load(write("a.csv", '"","text","label"\n"1","aa","NA"\n"2","bb",NA\n"3","cc","EU"\n'))
    assert rows(data) == [("train", "NA", "aa"), ("train", "EU", "cc"), ("unlabelled", None, "bb")]


@pytest.mark.parametrize("spelling", ["{}.0", "+{}", "{}.00", '"{},0"', "{}.000000000000000000e+00", "[{}]"])
def test_a_number_is_one_label_however_a_file_spells_it(load, folder, spelling):
    files = {
        name: "text,label\n" + "".join(f"{name} {n} {row},{form.format(n)}\n" for n in (7, 8, 9) for row in range(5))
        for name, form in (("train.csv", "{}"), ("test.csv", spelling))
    }
    data = load(folder(files))
    assert (data.labels.names, data.warnings) == (("7", "8", "9"), ())


def test_booleans_and_signed_numbers(load, write):
    assert labels_of(load(table(["True", "false", "TRUE", "FALSE"]))) == ["TRUE", "FALSE"] * 2
    assert load(write("a.svm", "+1 0:1\n1 1:1\n-1 2:1\n-1.0 1:2\n")).labels.names == ("-1", "1")


@pytest.mark.parametrize(
    "pair", [("sea", "Sea"), ("sea", "sea."), ("sea", "ｓｅａ"), ("sea", "sea\u200b"), ("a b", "a_b"), ("01", "1")]
)
def test_labels_that_look_alike_are_reported(load, warned, pair):
    assert warned(load(table([*pair, *pair])), *map(repr, pair), "count as two")


@pytest.mark.parametrize("names", [["C", "C++", "C#"], ["1.1", "1.10", "11"], ["+", "=", "!"]])
def test_labels_that_are_meant_to_differ_are_not(load, frame, names):
    assert load(frame.assign(label=names * 100)).warnings == ()


CLASSES = {"names": ["sea", "farm", "-1"], "_type": "ClassLabel"}


@pytest.mark.parametrize(
    ("feature", "labels", "expected"),
    [
        (CLASSES, [1, 0, 2, -1], ["farm", "sea", "-1"]),
        ({"feature": CLASSES, "_type": "Sequence"}, [[0, 1], [1, 0], [0, 1], []], [("farm", "sea")] * 3),
        ([CLASSES], [[0], [1], [0], []], ["sea", "farm", "sea"]),
    ],
)
def test_the_class_names_of_a_parquet_file_are_used(load, tmp_path, feature, labels, expected):
    about = {"huggingface": json.dumps({"info": {"features": {"label": feature, "text": {"_type": "Value"}}}})}
    columns = {"text": TEXTS, "label": labels, "split": ["train", "dev", "test", "test"]}
    pq.write_table(pa.table(columns, metadata=about), tmp_path / "a.parquet")
    data = load(tmp_path / "a.parquet")
    assert (labels_of(data), data.unlabelled.texts) == (expected, ["dd"])


def test_a_test_split_that_one_answer_fits_is_reported(load, frame, warned):
    assert summarise(load(frame))["commonest_label_share"] == 1 / 3
    frame.loc[243:, "label"] = "sea"
    data = load(frame)
    assert summarise(data)["commonest_label_share"] == 58 / 60
    assert warned(data, "97% of test has the label 'sea'")


def test_a_stray_word_does_not_hide_a_column_of_flags(load, frame):
    flags = pd.get_dummies(frame.label, dtype=int).astype(object).assign(text=frame.text, likes=[0, 1, 7] * 100)
    flags.loc[4, "farm"] = "１"
    assert load(flags).labels.names == ("farm", "music", "sea")
    flags.loc[4, "farm"] = "maybe"
    with pytest.raises(dg.InputError, match="row 4: 'farm' holds 'maybe'"):
        load(flags)
