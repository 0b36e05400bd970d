import pytest
from hypothesis import given
from hypothesis import strategies as st

import docgauge as dg
from docgauge.datasets.summary import summarise

WORDS = ["the", "000", "cat", "unused"]
DOCNADE = {
    "vocab_docnade.vocab": "\n".join(WORDS),
    "labels.txt": "zoo\nfarm\n",
    "training_docnade.csv": "1,0 0 0 2\n0,1\n",
    "validation_docnade.csv": "0,1 2\n1,0\n",
    "test_docnade.csv": "1,0\n0,1 2\n",
    "training.csv": "farm,other text\n",
}


def test_the_docnade_layout_keeps_its_words_and_warns_of_a_leaked_split(folder, rows):
    with pytest.warns(UserWarning, match="set: The dev split is a copy of the test split"):
        data = dg.load_dataset(folder(DOCNADE))
    assert rows(data)[:2] == [("train", "farm", "the the the cat"), ("train", "zoo", "000")]
    assert (list(data.train.vocabulary), data.train.ordered) == (WORDS, False)
    assert "copy of the test split" in summarise(data)["warnings"][0]
    assert data.encode(["The 000 dogs."]).tokens[0].tolist() == [0, 1]


def test_options_still_apply_to_a_layout(folder, load):
    data = load(folder(DOCNADE), vocabulary_size=1, counts="log")
    assert (data.train.vocabulary, data.train.lengths.tolist(), data.train.unknown.tolist()) == (
        ("the",),
        [1, 0],
        [1, 1],
    )
    with pytest.raises(dg.InputError, match="token_pattern cannot apply"):
        load(folder(DOCNADE), token_pattern=r"\w+")


@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=6), min_size=1, max_size=4))
def test_both_layouts_keep_every_token_and_the_stored_order_does_not_leak(tmp_path_factory, load, documents):
    def layout(files):
        path = tmp_path_factory.mktemp("layout")
        for name, content in files.items():
            (path / name).write_text(content)
        return load(path).train

    def docnade(documents):
        return layout(
            DOCNADE | {"training_docnade.csv": "".join(f"0,{' '.join(map(str, ids))}\n" for ids in documents)}
        )

    lines = [f"{' '.join(WORDS[word] for word in ids)}\ttrain\tx" for ids in documents] + [
        "cat\tval\tx",
        "cat\ttest\tx",
    ]
    octis = layout({"vocabulary.txt": "\n".join(WORDS), "corpus.tsv": "\n".join(lines)})
    as_given, as_sorted = docnade(documents), docnade(map(sorted, documents))
    assert [ids.tolist() for ids in as_given.tokens] == [ids.tolist() for ids in octis.tokens] == documents
    assert not as_sorted.ordered
    assert as_given.shuffled().tokens.ids.tolist() == as_sorted.shuffled().tokens.ids.tolist()


def test_the_octis_layout_counts_words_outside_its_vocabulary(folder, load, rows):
    data = load(folder({"vocabulary.txt": "bb\naa\n", "corpus.tsv": "aa zz bb\ttrain\t01\nbb\tval\t1\naa\ttest\t1\n"}))
    assert rows(data) == [("train", "01", "aa zz bb"), ("dev", "1", "bb"), ("test", "1", "aa")]
    assert (data.train.tokens[0].tolist(), data.train.unknown.tolist()) == ([1, 0], [1])


def test_a_folder_of_split_files(folder, load, rows):
    files = {
        "Pets-Test.jsonl": '{"text": "owl", "label": "b"}',
        "train-1.csv": "text,label\ndog,b\n",
        "train-0.csv": "label;text\na;cat\n",
        "validation.tsv": "text\tlabel\nhen\ta\n",
        "README.md": "About",
        "spare.csv": "text,label\nfox,a\n",
    }
    data = load(folder(files))
    assert rows(data) == [("train", "a", "cat"), ("train", "b", "dog"), ("dev", "a", "hen"), ("test", "b", "owl")]
    assert "spare.csv" in data.warnings[0]


@pytest.mark.parametrize("options", [{}, {"format": "folder"}])
def test_a_folder_for_each_label_inside_a_folder_for_each_split(folder, load, rows, options):
    files = {
        "train/NA/1": "cat",
        "train/bus/1": b"caf\xe9",
        "train/unsup/1": "fox",
        "train/urls.txt": "x",
        "test/bus/1": "owl",
    }
    data = load(folder(files), **options)
    assert rows(data) == [
        ("train", "NA", "cat"),
        ("train", "bus", "café"),
        ("test", "bus", "owl"),
        ("unlabelled", None, "fox"),
    ]
    assert "urls.txt" in data.warnings[0]


def test_a_label_may_be_called_train(folder, load):
    assert load(folder({"train/1.txt": "rail", "bus/1.txt": "road"})).labels.names == ("bus", "train")


def test_a_folder_of_documents_has_no_labels(folder, load, rows):
    data = load(folder({f"{name}.txt": f"about\n{name}" for name in ("cats", "dogs", "train")}))
    assert data.labels is None
    assert sorted(text for *_, text in rows(data)) == ["about\ncats", "about\ndogs", "about\ntrain"]


def test_a_categorised_corpus_has_several_labels(folder, load, rows):
    files = {
        "cats.txt": "test/9 oil\ntraining/2 oil gas\ntraining/1 tin\n",
        "training/1": "aa",
        "training/2": "bb",
        "test/9": "cc",
    }
    assert rows(load(folder(files))) == [
        ("train", ("tin",), "aa"),
        ("train", ("gas", "oil"), "bb"),
        ("test", ("oil",), "cc"),
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (DOCNADE | {"test_docnade.csv": "0,1\n0,4\n"}, "line 2: there is no word 4"),
        (DOCNADE | {"test_docnade.csv": "2,1\n"}, "line 1: there is no label 2"),
        (DOCNADE | {"test_docnade.csv": "A title,\n0,1\n"}, "line 1: there is no label A title"),
        (DOCNADE | {"test_docnade.csv": "0,cat\n"}, "line 1: expected a label"),
        ({"training_docnade.csv": "0,1\n"}, "lacks the file vocab_docnade.vocab"),
        ({"vocabulary.txt": "aa", "corpus.tsv": "aa\ttrain\tx\naa\ttest\n"}, "line 2: this row has 2 cells"),
        ({"train.csv": "text\naa", "train.jsonl": '"aa"', "test.csv": "text\nbb"}, "could each be the train split"),
        ({"train.csv": "text,split\naa,test", "test.csv": "text\nbb"}, "rows that say 'test'"),
        ({"a/1.txt": "aa", "b/all.csv": "text\nbb"}, "looks like a table"),
        ({"README": "About"}, "holds no documents"),
    ],
)
def test_bad_folders(folder, load, files, message):
    with pytest.raises(dg.InputError, match=message):
        load(folder(files))


@pytest.mark.parametrize("row", ["{};{};{}", "{},{},{},", '"{}"\t"{}"\t"{}"', "{}\t{}\t{}\t1999"])
def test_an_octis_corpus_as_a_spreadsheet_saves_it(folder, load, rows, row):
    expected = [("train", "x", "aa bb"), ("dev", "x", "bb"), ("test", "y", "aa")]
    corpus = "".join(row.format(text, split, label) + "\r\n" for split, label, text in expected)
    assert rows(load(folder({"vocabulary.txt": "bb\naa\n", "corpus.tsv": corpus}))) == expected


@pytest.mark.parametrize("train", ["1;0 0 0 2\n0;1\n", "1.0\t0 0 0 2\n0.0\t1\n", "1,0 0 0 2,\n0,1,\n"])
def test_the_docnade_layout_as_a_spreadsheet_saves_it(folder, load, train):
    expected = load(folder(DOCNADE)).fingerprint
    assert load(folder({"training_docnade.csv": train})).fingerprint == expected
