import csv
import io
import json
import re
import zipfile
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import docgauge as dg

ROWS = [("train", "sea", "wave sail"), ("train", "farm", "barn hay"), ("dev", "sea", "tide"), ("test", "farm", "hay")]
FRAME = pd.DataFrame(ROWS, columns=["split", "label", "text"])
KEYS = {"train": "train", "validation": "dev", "test": "test"}
PARTS = {key: FRAME[FRAME.split == split][["text", "label"]] for key, split in KEYS.items()}


def saved(save, **options):
    buffer = io.BytesIO()
    save(buffer, **options)
    return buffer.getvalue()


class HubDataset:
    """What a Hugging Face `Dataset` offers."""

    def __init__(self, frame):
        self._frame = frame.assign(label=frame.label.map({"sea": 0, "farm": 1}))
        self.column_names = list(frame.columns)
        self.features = {"text": SimpleNamespace(dtype="string"), "label": SimpleNamespace(names=["sea", "farm"])}

    def __len__(self):
        return len(self._frame)

    def __iter__(self):
        return iter(self._frame.to_dict("records"))

    def to_pandas(self):
        return self._frame


class StreamedHubDataset:
    def __init__(self, frame):
        self._whole, self.column_names = HubDataset(frame), None
        self.features = self._whole.features

    def __iter__(self):
        return iter(self._whole)


class HubDict(dict):
    column_names = dict.fromkeys(KEYS, ("text", "label"))


OBJECTS = {
    "dataset": HubDataset(FRAME),
    "streamed": StreamedHubDataset(FRAME),
    "dataset dict": HubDict({key: HubDataset(part) for key, part in PARTS.items()}),
    "frames": PARTS,
    "columns by split": {key: part.to_dict("list") for key, part in PARTS.items()},
    "arrow": pa.Table.from_pandas(FRAME),
    "tokens": FRAME.assign(text=FRAME.text.str.split()),
    "arrays of tokens": FRAME.assign(text=[np.array(text.split()) for text in FRAME.text]),
    "sentences of tokens": FRAME.assign(text=[[[word] for word in text.split()] for text in FRAME.text]),
    "categories": FRAME.astype("category"),
    **{orient: FRAME.to_dict(orient) for orient in ("records", "list", "dict", "series", "split", "index")},
}


@pytest.mark.parametrize("name", OBJECTS)
def test_objects_are_known_by_what_they_offer(load, rows, name):
    assert rows(load(OBJECTS[name])) == ROWS


def test_labels_and_paths_by_split(load, rows, write):
    texts, labels = ({key: list(part[column]) for key, part in PARTS.items()} for column in ("text", "label"))
    assert rows(load(texts, labels=labels)) == ROWS
    assert rows(load({key: write(f"{at}.csv", PARTS[key].to_csv()) for at, key in enumerate(KEYS)})) == ROWS
    bunch = {"data": list(FRAME.text), "target": np.array([0, 1, 0, 1]), "target_names": ["sea", "farm"]}
    assert rows(load(bunch, splits=FRAME.split)) == ROWS


TOKENS = FRAME.assign(text=FRAME.text.str.split())
FILES = {
    **{f"{orient}.json": FRAME.to_json(orient=orient) for orient in ("columns", "split", "index", "table")},
    "splits.json": json.dumps({key: part.to_dict("records") for key, part in PARTS.items()}, indent=1),
    "splits-of-columns": json.dumps({"about": 1} | {key: part.to_dict("list") for key, part in PARTS.items()}),
    "wrapped.json": json.dumps({"version": 1, "examples": FRAME.to_dict("records")}),
    "tokens.jsonl": TOKENS.to_json(orient="records", lines=True),
    "tokens.csv": TOKENS.to_csv(),
    "tokens.parquet": TOKENS.to_parquet(),
    "named-tokens.json": TOKENS.rename(columns={"text": "tokens"}).to_json(orient="records"),
    "frame.feather": saved(FRAME.to_feather),
    "single-quotes.csv": FRAME.to_csv(quotechar="'", quoting=csv.QUOTE_ALL, index=False),
    "write.table.tsv": FRAME.set_axis(list("1234")).to_csv(sep="\t", quoting=csv.QUOTE_ALL, index_label=False),
}


@pytest.mark.parametrize("name", FILES)
def test_files_as_other_programs_save_them(load, rows, write, name):
    assert rows(load(write(name, FILES[name]))) == ROWS


def test_a_list_of_lists_is_a_list_of_documents(load, write):
    documents = [["wave", "sail"], ["barn", "hay"], ["tide", "wave"], ["hay", "hay"]]
    expected = load(list(map(" ".join, documents))).fingerprint
    lines = write("a.jsonl", "\n".join(map(json.dumps, documents)))
    for source in (documents, pd.Series(documents), lines, write("a.json", json.dumps(documents))):
        assert load(source).fingerprint == expected


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([("wave sail", "sea"), ("barn hay", "farm")], "looks like a row of a table.*--columns"),
        ((["wave", "barn"], ["sea", "farm"]), "is a pair"),
        ([[4, 7], [1]], "not a string, a list of tokens"),
        ({"text": ["aa", "bb"], "label": ["a"]}, "differ in length"),
        ({"train": ["aa"], "test_matched": ["bb"], "test_mismatched": ["cc"]}, "could each be the test split"),
    ],
)
def test_what_would_be_misread_is_refused(load, source, message):
    with pytest.raises(dg.InputError, match=message):
        load(source)


def test_rows_are_read_by_their_columns(load, rows):
    assert rows(load(ROWS, columns="split,label,text")) == ROWS


@pytest.mark.parametrize("dtype", [object, "string", "category", "string[pyarrow]"])
def test_a_gap_is_an_empty_document(load, dtype):
    data, texts = load(FRAME), pd.Series(["wave sail", np.nan, "barn hay", None], dtype=dtype)
    assert data.encode(texts).lengths.tolist() == [2, 0, 2, 0]
    assert dg.create_model("tfidf").fit(data.train).embed(texts).shape[0] == 4
    assert load(texts, splits=FRAME.split).train.texts == ["wave sail", ""]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("label,title,abstract\nsea,Waves,They break\n", {}),
        ("sea,Waves,They break\n", {"columns": "label,title,description"}),
        ("Class Index,Title,Description\nsea,Waves,They break\n", {}),
        ("label;body;Headline\nsea;They break;Waves\n", {}),
        ("label,q,a\nsea,Waves,They break\n", {"text_column": "q, a"}),
        ("q,a,note,label\nWaves,They break,,sea\n", {"text_column": ["q", "note", "a"]}),
    ],
)
def test_several_columns_make_the_text(load, rows, write, content, options):
    assert rows(load(write("a.csv", content), **options)) == [("train", "sea", "Waves\nThey break")]


def test_an_unused_title_is_named(load, write, warned):
    data = load(write("a.csv", "label,title,text\nsea,Waves,They break\n"))
    assert data.train.texts == ["They break"]
    assert warned(data, "'title' was not used", "--text-column title,text")


def lines(column):
    return "".join(f"{cell}\n" for cell in column)


@pytest.mark.parametrize(
    ("texts", "labels", "save"),
    [
        ("{}_text.txt", "{}_labels.txt", lines),
        ("{}.txt", "{}.label", lambda column: lines(column).replace("\n", "\r\n") + "\r\n"),
        ("x_{}.txt", "y_{}.txt", lines),
        ("{}/seq.in", "{}/label", lines),
        ("{}.txt", "{}_gnd.txt", lambda column: lines(column).encode("utf-8-sig")),
        ("X_{}.csv", "y_{}.csv", lambda column: column.to_csv()),
        ("{}_texts.csv", "{}_labels.csv", lambda column: column.to_csv(index=False)),
    ],
)
def test_labels_beside_texts_are_paired_by_line(load, rows, folder, texts, labels, save):
    files = {}
    for key, part in PARTS.items():
        files |= {texts.format(key): save(part.text), labels.format(key): save(part.label)}
    data = load(folder(files))
    assert rows(data) == ROWS
    assert not any("read" in warning or "no labels" in warning for warning in data.warnings)


def test_a_blank_line_keeps_the_pairs_in_step(load, rows, folder):
    data = load(folder({"texts.txt": "aa\n\ncc\ndd\n", "labels.txt": "x\ny\n\nz\n"}))
    assert [row[1:] for row in rows(data)] == [("x", "aa"), ("y", ""), ("z", "dd"), (None, "cc")]


@pytest.mark.parametrize("labels", ["x\nx\n", "x\nx\ny\ny\n"])
def test_labels_of_another_length_are_refused(load, folder, labels):
    path = folder({"train_text.txt": "aa\nbb\ncc\n", "train_labels.txt": labels})
    with pytest.raises(dg.InputError, match=r"train_labels\.txt has \d labels, but train_text\.txt has 3"):
        load(path)
    assert load(path, label_column="none").labels is None


def test_a_list_of_label_names_is_not_paired(load, folder, warned):
    data = load(folder({"texts.txt": "aa\nbb\ncc\n", "labels.txt": "x\ny\n"}))
    assert data.labels is None
    assert warned(data, "labels.txt was not read")


@pytest.mark.parametrize(
    ("content", "options", "texts"),
    [
        (
            "a;wave sail\nb;'wave; so it goes'\nc;'hay; it''s late'\n",
            {},
            ["wave sail", "wave; so it goes", "hay; it's late"],
        ),
        ("a;'\"yes\"; no'\r\nb;'two\r\nlines'\r\n", {}, ['"yes"; no', "two\nlines"]),
        ("a,'tis the season\nb,the dogs'\nc,'Hello'\n", {}, ["'tis the season", "the dogs'", "'Hello'"]),
        ("a,'Hello'\nb,bye\n", {"quote_char": "'"}, ["Hello", "bye"]),
        ("a\t'tab\there'\nb\t\"bye\n", {}, ["tab\there", '"bye']),
        ("a,~yes, no~\n", {"quote_char": "~"}, ["yes, no"]),
        ('a,"she said \\"yes, go\\" twice"\n', {}, ['she said "yes, go" twice']),
        ("a,'it\\'s, late'\n", {}, ["it's, late"]),
    ],
)
def test_other_quotes(load, write, content, options, texts):
    assert load(write("a.csv", content), columns="label,text", **options).train.texts == texts


def test_a_ragged_row_in_single_quotes_names_the_option(load, write):
    with pytest.raises(dg.InputError, match=r"line 2: .*single quotes.*--quote-char"):
        load(write("a.csv", "a,'tis\nb,'yes, no'\n"), columns="label,text")


def test_fasttext_labels_anywhere_in_a_line(load, rows, write):
    data = load(write("a.txt", "wave sail __label__sea\nbarn __label__farm hay\n__label__music drum\n"))
    assert [row[1:] for row in rows(data)] == [("sea", "wave sail"), ("farm", "barn hay"), ("music", "drum")]


def test_a_repository_of_the_hub_and_a_dataset_saved_to_disk(load, rows, folder):
    shards = {
        "train-00000-of-00002-9f3c1ab07de24c55": FRAME[:1],
        "train-00001-of-00002-e0b2d6a48c17f9aa": FRAME[1:2],
        "validation-00000-of-00001-0a1b2c3d4e5f6a7b": FRAME[2:3],
        "test-00000-of-00001-ffeeddccbbaa0011": FRAME[3:],
    }
    files = {f"hub/data/{name}.parquet": part.to_parquet() for name, part in shards.items()}
    files |= {"hub/README.md": "About", "hub/dataset_infos.json": "{}", "disk/dataset_dict.json": "{}"}
    for key, part in PARTS.items():
        sink, table = pa.BufferOutputStream(), pa.Table.from_pandas(part)
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        files[f"disk/{key}/data-00000-of-00001.arrow"] = sink.getvalue().to_pybytes()
        files |= {f"disk/{key}/{name}.json": "{}" for name in ("state", "dataset_info")}
    path = folder(files)
    assert rows(load(path / "hub")) == rows(load(path / "disk")) == ROWS


def test_octis_joins_labels_by_spaces(load, folder):
    def names(labels, **options):
        corpus = "".join(f"aa\ttrain\t{label}\n" for label in labels)
        return load(folder({"vocabulary.txt": "aa", "corpus.tsv": corpus}), **options).labels.names

    assert names(["oil gas", "oil", "gas"]) == names(["oil gas", "gas"], label_separator=" ") == ("gas", "oil")
    assert names(["earth science", "life science"]) == ("earth science", "life science")
    with pytest.raises(dg.InputError, match=r"line 1: 'oil gas' may be one label or several"):
        names(["oil gas", "gas tin", "tin oil"])


def test_a_text_that_starts_with_an_equals_sign_is_text(load, write, warned):
    texts = ["=) what a day", "== History ==", "=wave sail", "=UPPER(A2)"]
    data = load(write("a.xlsx", saved(pd.DataFrame({"text": texts, "label": list("abcd")}).to_excel)))
    assert data.train.texts == texts
    assert warned(data, "1 formulas, such as '=UPPER(A2)'")


def test_a_formula_gives_its_stored_result(load, write):
    book = openpyxl.Workbook()
    for row in [("text", "label"), ("=UPPER(C2)", "=IF(C2,1,0)"), ("=wave sail", "b")]:
        book.active.append(row)
    parts = zipfile.ZipFile(io.BytesIO(saved(book.save)))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as computed:
        for name in parts.namelist():
            content = re.sub(
                rb"><f>UPPER\(C2\)</f><v ?/?>(</v>)?", b' t="str"><f>UPPER(C2)</f><v>TIDE</v>', parts.read(name)
            )
            computed.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", content))
    data = load(write("a.xlsx", buffer.getvalue()))
    assert (data.train.texts, list(data.labels.train)) == (["TIDE", "=wave sail"], ["0", "b"])


def test_matrix_market_of_unsigned_integers(load, write):
    content = "%%MatrixMarket matrix coordinate unsigned-integer general\n1 2 2\n1 1 3\n1 2 1\n"
    assert load(write("a.mtx", content)).train.counts.toarray().tolist() == [[3, 1]]
