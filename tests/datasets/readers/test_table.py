import csv
import gzip
import io
import json
import unicodedata

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import docgauge as dg
from docgauge.datasets.options import Reading
from docgauge.datasets.readers import read
from docgauge.datasets.readers.documents import concatenate
from docgauge.datasets.sources.files import File

ROWS = [
    ("train", "NA", 'Café prices rose, said the "big" dealer'),
    ("train", "01", "wheat; barley\nand\toats"),
    ("train", "1.0", "rocket | launch"),
    ("train", "None", "message"),
    ("train", "1", ""),
    ("dev", "01", "cattle’s field"),
    ("test", "1.0", "orbit"),
]
HEADER = ("split", "label", "text")


def table(header=HEADER, rows=ROWS, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
SAVED = {
    "clean.csv": table(),
    "semicolon.csv": table(delimiter=";"),
    "tabs.csv": table(delimiter="\t"),
    "pipes.txt": table(delimiter="|"),
    "no-extension": table(),
    "quoted.tsv": table(delimiter="\t", quoting=csv.QUOTE_ALL),
    "bom.csv": table().encode("utf-8-sig"),
    "utf-16.txt": table(delimiter="\t").encode("utf-16"),
    "utf-16-be.csv": table().encode("utf-16-be"),
    "windows.csv": table().encode("cp1252"),
    "decomposed.csv": unicodedata.normalize("NFD", table()),
    "crlf.csv": table().replace("\n", "\r\n") + "\x1a",
    "cr.csv": table().replace("\n", "\r"),
    "names.csv": table((" Split", "LABEL ", " Text ")),
    "other-names.csv": table(("partition", "Category", "Review")),
    "title.csv": "Text\nComment,by Ann,\n,,\n\n" + table(),
    "sep.csv": "sep=;\n" + table(delimiter=";"),
    "empty-rows.csv": table(rows=[(), *ROWS[:2], ("", "", ""), (" ",), *ROWS[2:], ()]),
    "spare-columns.csv": table(("", *HEADER, "topic", ""), [(7, *row, "x", "") for row in ROWS]),
    "joined.csv": table(rows=ROWS[:3]) + "\ufeff" + table(rows=ROWS[3:]),
    "padded.csv": table(rows=[(f" {split}", f"{label} ", f"{text} ") for split, label, text in ROWS]),
    "table.csv.gz": gzip.compress(table().encode()),
    "lines.jsonl": JSON_LINES.replace('"1.0"', "1.0").replace('"1"', "1"),
    "json-lines.txt": ("\n" + JSON_LINES).encode("utf-16"),
    "list.json": json.dumps(RECORDS, indent=2),
    "frame.parquet": pd.DataFrame(RECORDS).to_parquet(),
    "frame.gz": gzip.compress(pd.DataFrame(RECORDS).to_parquet()),
    "book.xlsx": saved(workbook(notes=[["About"]], data=[["Survey"], [], HEADER, *ROWS[:2], [], *ROWS[2:]])),
    "book.csv.gz": gzip.compress(saved(workbook(data=[HEADER, *ROWS]))),
    "sheets.xlsx": saved(
        workbook(**{s: [HEADER[1:], *(r[1:] for r in ROWS if r[0] == s)] for s in ("test", "dev", "train")})
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it(load, rows, write, name):
    assert rows(load(write(name, SAVED[name]))) == ROWS


def parse(name, content, **reading):
    documents = concatenate(read(File(name, lambda: io.BytesIO(content), len(content)), Reading(**reading)))
    return list(zip(documents.labels, documents.texts, strict=True))


texts = st.text("ab é,;|\t\"'\n\\\u2028\x85", max_size=12).map(lambda text: f"w{text}")
pairs = st.lists(st.tuples(st.sampled_from(["NA", "null", "01", "1.0", "a b"]), texts), min_size=1, max_size=6)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"])


@given(pairs, st.sampled_from(",;|\t"), st.sampled_from(["\n", "\r\n"]), encodings)
def test_what_csv_writes_is_read_back_or_called_ambiguous(pairs, delimiter, end, encoding):
    content = table(("label", "text"), pairs, delimiter=delimiter, lineterminator=end).encode(encoding)
    try:
        found = parse("a.csv", content)
    except dg.InputError as error:
        found = parse("a.csv", content, quoting="csv") if "--quoting csv" in str(error) else error
    assert found == pairs


@given(pairs, encodings, st.booleans())
def test_what_json_writes_is_read_back(pairs, encoding, escaped):
    lines = [json.dumps({"text": text, "label": label}, ensure_ascii=escaped) for label, text in pairs]
    assert parse("a", "\n".join(lines).encode(encoding)) == parse("a", f"[{','.join(lines)}]".encode(encoding)) == pairs


@given(st.lists(texts.map(lambda text: text.replace("\n", "")), min_size=1), encodings)
def test_lines_end_at_line_feeds_alone(lines, encoding):
    assert parse("a.txt", "\n".join(lines).encode(encoding), format="lines") == [(None, line) for line in lines]


@given(
    st.sampled_from(["a.csv", "a.txt", "a.jsonl", "a.svm", "docword.txt", "a.mtx", "a.parquet"]),
    st.sampled_from([b"", b"text,label\n", b"text\tlabel\n", b"2\n2\n1\n", b"\x1f\x8b", b"PK\x03\x04", b"\xff\xfe"]),
    st.lists(st.sampled_from([*(bytes([byte]) for byte in b'01 ,:\t\n\r"{}[]a\xe9\0'), b"text"]), max_size=20),
)
def test_noise_gives_documents_or_a_message_that_names_the_file(name, start, pieces):
    content = start + b"".join(pieces)
    try:
        documents = concatenate(read(File(name, lambda: io.BytesIO(content), len(content)), Reading()))
        sound = len(documents.labels) == len(documents.tokens or documents.texts or ())
    except dg.InputError as error:
        sound = name in str(error)
    assert sound


def test_quotation_marks_in_a_plain_tsv_are_text():
    lines = [("a", '"Hello" she said'), ("b", '"never closed'), ("c", "five inches")]
    assert parse("a.tsv", "\n".join(map("\t".join, [("label", "text"), *lines])).encode()) == lines


def test_one_column_may_hold_commas():
    assert parse("a.csv", b'text\nyes, and no\n"a, ""b"""\n') == [(None, "yes, and no"), (None, 'a, "b"')]


def test_a_long_cell_is_read():
    assert parse("a.csv", b"label,text\na," + b"word " * 100_000) == [("a", "word " * 100_000)]


def test_numbers_in_a_workbook_are_the_labels_that_excel_shows():
    book = workbook(data=[("label", "text"), (1, "aa"), (1, "bb"), (1, "cc"), (1.25, "dd")])
    for row, shown in ((3, "00"), (4, "0.0"), (5, "0.0")):
        book["data"].cell(row, 1).number_format = shown
    assert [label for label, _ in parse("a.xlsx", saved(book))] == ["1", "01", "1.0", "1.25"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,label\naa,\"['y', 'x']\"\nbb,['x']\n"),
        ("a.jsonl", '{"text": "aa", "labels": ["y", "x"]}\n{"text": "bb", "labels": ["x"]}'),
        ("a.txt", "__label__y __label__x aa\n__label__x bb\n"),
    ],
)
def test_several_labels(load, rows, write, name, content):
    assert sorted(row[1:] for row in rows(load(write(name, content)))) == [(("x",), "bb"), (("x", "y"), "aa")]


AMBIGUOUS = [
    (
        "a.csv",
        "body,title,review\naa,bb,cc\n",
        r"line 1: the columns 'body', 'review'.*--text-column",
        {"text_column": "body"},
    ),
    ("a.csv", "text,lable\naa,x\n", "line 1: .*'lable' is close.*--label-column", {"label_column": "lable"}),
    ("a.csv", "text,spilt\naa,train\n", "line 1: .*'spilt' is close.*--split-column", {"split_column": "spilt"}),
    (
        "a.csv",
        "txt,label\naa,x\n",
        "line 1: no column is called 'text'.*--text-column, such as 'txt'",
        {"text_column": "txt"},
    ),
    ("a.csv", "x,aa\ny,message\n", "line 1: no column is called 'text'.*--columns", {"columns": "label,text"}),
    ("a.txt", "x\taa\ny\tbb\n", "line 1: .*without a header.*--columns", {"columns": "label,text"}),
    (
        "a.csv",
        "text,label\naa,x\nbb,y\ncc,x|y\n",
        r"line 4: 'x\|y' may be.*--label-separator",
        {"label_separator": "|"},
    ),
    ("a.csv", 'label,text\nx,aa\ny,"bb\nx,cc\n', "line 3: a quotation mark.*--quoting none", {"quoting": "none"}),
    ("a.tsv", 'label\ttext\nx\taa\ny\t"bb\nx\tcc"\n', "line 3: a quotation mark.*--quoting", {"quoting": "none"}),
    (
        "a.csv",
        "text\naa\nčaj\n".encode() + b"caf\xe9\n",
        "line 4: this is not valid utf-8.*--encoding",
        {"encoding": "latin-1"},
    ),
    (
        "a.xlsx",
        saved(workbook(old=[["text"], ["bb"]], new=[["text"], ["aa"]])),
        "'old', 'new'.*--sheet",
        {"sheet": "new"},
    ),
]


@pytest.mark.parametrize(("name", "content", "message", "settling"), AMBIGUOUS, ids=range(len(AMBIGUOUS)))
def test_what_is_ambiguous_names_the_file_the_line_and_the_option(load, rows, write, name, content, message, settling):
    path = write(name, content)
    with pytest.raises(dg.InputError, match=f"{name}.*{message}"):
        load(path)
    assert "aa" in [text for *_, text in rows(load(path, **settling))]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "", {}, "is empty"),
        ("a.csv", "\n \n", {}, "is empty"),
        ("a.csv", "text,label\n", {}, "holds no documents"),
        ("a.csv", "text,label\naa,x\n", {"label_column": "lbl"}, "Did you mean 'label'"),
        ("a.csv", "text,text\naa,bb\n", {}, "could each hold the text"),
        ("a.csv", 'text,label\n"a\nb",x\nyes, no,x\n', {}, "line 4: this row has 3 cells"),
        ("a.csv", "label,text,\nx,yes, no\n", {}, "line 2: this row has 3 cells"),
        ("a.csv", "label,text,id\nx,broken\nline,1\n", {}, "line 2: this row has 2 cells"),
        ("a.csv", b"text\naa\ncaf\xe9\n", {"encoding": "utf-8"}, "line 3: this is not valid utf-8"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0", {}, "or any other format"),
        ("a.xls", b"\xd0\xcf\x11\xe0", {}, "Save it as xlsx"),
        ("a.parquet", "text\naa\n", {}, "not a whole Parquet file"),
        ("a.jsonl", '{"text": "aa"}\n{"text": "bb"\n', {}, "line 2: this is not JSON"),
        ("a.jsonl", '{"text": "aa"}\n{"txt": "bb"}\n', {}, "line 2: there is no 'text'"),
        ("a.jsonl", '{"text": [1, 2]}\n', {}, "line 1: the text is"),
        ("a.jsonl", '{"text": "aa", "split": "test"}\n{"text": "bb"}\n', {}, "line 2: Unknown split"),
        pytest.param(
            "a.jsonl", '"aa"\n' * 1000 + '{"text": "bb", "label": 1}', {}, "line 1001: .*first record", id="late"
        ),
        ("a.txt", "x: aa\nbb\n", {"line_pattern": "(?P<label>.): (?P<text>.*)"}, "line 2: 'bb' does not match"),
    ],
)
def test_bad_tables(load, write, name, content, options, message):
    with pytest.raises(dg.InputError, match=f"{name}.*{message}"):
        load(write(name, content), **options)


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("windows.csv", "read as Windows-1252"),
        ("title.csv", "on line 5"),
        ("joined.csv", "repeats the header"),
        ("book.xlsx", "'notes' was not read"),
    ],
)
def test_a_guess_is_reported(load, write, name, warning):
    assert any(warning in text for text in load(write(name, SAVED[name])).warnings)


def test_prose_is_not_taken_for_a_table():
    lines = ["First, a plain line", "text", "then the title, text, and more", "last"]
    assert parse("a.txt", "\n".join(lines).encode()) == [(None, line) for line in lines]


def test_another_encoding_is_pointed_to_and_can_be_named(load, write):
    path = write("a.csv", "text\nпривет мир\n".encode("cp1251"))
    assert "--encoding names another" in load(path).warnings[0]
    assert load(path, encoding="cp1251").train.texts == ["привет мир"]
