import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.io import mmwrite, savemat
from sklearn.datasets import dump_svmlight_file

import docgauge as dg
from docgauge.datasets.options import Reading
from docgauge.datasets.readers import read
from docgauge.datasets.readers.documents import concatenate
from docgauge.datasets.readers.matrices import named_words
from docgauge.datasets.sources.files import File

BANNER = "%%MatrixMarket matrix coordinate integer general\n"


def written(write, *arguments):
    buffer = io.BytesIO()
    write(buffer, *arguments)
    return buffer.getvalue()


def uci(counts):
    entries = [f"{row + 1} {word + 1} {counts[row, word]}\n" for row, word in np.argwhere(counts)]
    return f"{len(counts)}\n{counts.shape[1]}\n{len(entries)}\n{''.join(entries)}".encode()


def svmlight(counts, zero_based):
    return written(lambda file: dump_svmlight_file(counts, np.ones(len(counts)), file, zero_based=zero_based))


@given(arrays(np.int64, st.tuples(st.integers(1, 5), st.integers(1, 5)), elements=st.integers(0, 3)).filter(np.any))
def test_every_format_gives_the_counts_back_and_is_known_by_its_content(counts):
    names = [f"word{column}" for column in range(counts.shape[1])]
    for content, first_id in (
        (uci(counts), None),
        (written(mmwrite, sparse.coo_matrix(counts)), None),
        (svmlight(counts, zero_based=True), 0),
        (svmlight(counts, zero_based=False), 1),
    ):
        file = File("counts", lambda content=content: io.BytesIO(content), len(content))
        documents = named_words(concatenate(read(file, Reading())), names, first_id)
        np.testing.assert_array_equal(documents.tokens.count(len(names)).toarray(), counts)
        assert not documents.ordered


def test_words_and_labels_come_from_the_lists_beside_a_file(load, rows, write):
    path = write("docword.pets.txt", uci(np.array([[2, 0], [0, 1]])))
    write("vocab.other.txt", "aa\nbb\n")
    assert load(path).train.vocabulary == ("w1", "w2")
    write("vocab.pets.txt", "the\ncat\n")
    write("labels.txt", "01\nNA\n")
    assert rows(load(path)) == [("train", "01", "the the"), ("train", "NA", "cat")]
    write("labels.txt", "01\n")
    with pytest.raises(dg.InputError, match=r"has 1 labels, but docword\.pets\.txt has 2 documents"):
        load(path)


def test_the_files_of_one_svmlight_dataset_count_from_the_same_id(load, rows, write):
    write("set/train.svm", "+1 qid:4 0:1 1:2 # note\n-1,01 2:1\n")
    write("set/test.svm", "+1 1:1\n")
    data = load(write("set/vocab.txt", "aa\nbb\ncc\n").parent)
    assert rows(data) == [("train", ("+1",), "aa bb bb"), ("train", ("-1", "01"), "cc"), ("test", ("+1",), "bb")]


def test_an_svmlight_file_that_could_count_from_either_id(load, rows, write):
    path, words = write("a.svm", "x 1:1\n"), ["aa", "bb"]
    with pytest.raises(dg.InputError, match=r"a\.svm.*from 0 or from 1.*--first-id"):
        load(path, vocabulary=words)
    assert [rows(load(path, vocabulary=words, first_id=first))[0][2] for first in (0, 1)] == ["bb", "aa"]
    assert rows(load(path, vocabulary=["aa"]))[0][2] == "aa"


def test_the_matlab_toolbox(load, rows, write):
    write("words_x.mat", written(savemat, {"WO": np.array([["aa"], ["bb"], ["cc"]], object)}))
    data = load(write("bagofwords_x.mat", written(savemat, {"WS": [2, 1, 2, 1], "DS": [1, 1, 1, 2]})))
    assert sorted(text for *_, text in rows(data)) == ["aa", "aa bb bb"]
    assert data.train.vocabulary == ("aa", "bb", "cc")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("docword.txt", "99999999999\n2\n1\n1 1 1\n", "declares 99,999,999,999 documents"),
        ("docword.txt", "2\n99999999999\n1\n1 1 1\n", "declares 99,999,999,999 words"),
        ("docword.txt", "2\n2\n1\n1 1 99999999999\n", "declares 99,999,999,999 tokens"),
        ("docword.txt", "2\n2\n1\n1 1 99999999\n", "document 1 has more tokens than the limit"),
        ("docword.txt", "2\n2\n2\n1 1 1\n", "declares 2 entries, but holds 1"),
        ("docword.txt", "2\n2\n2\n1 1 1\n1 3 1\n", "line 5: documents run from 1 to 2"),
        ("docword.txt", "2\n2\n2\n1 1 1\n1 2\n", "line 5: expected a document"),
        ("a.svm", "x 1:1\nx 2:one\n", "line 2: expected a label"),
        ("a.svm", "x 1:0.25\n", "0.25, which is not a count"),
        ("a.svm", "x 99999999999:1\n", "words. The limit"),
        ("a.mtx", BANNER + "99999999999 2 1\n1 1 1\n", "declares 99,999,999,999 documents"),
        ("a.mtx", BANNER + "2 2 999999999\n1 1 1\n", "more entries than it holds"),
        ("a.mtx", BANNER + "2 2 1\n1 1 1.5\n", "1.5, which is not a count"),
        ("a.mtx", BANNER + "2 2 1\n3 1 1\n", "Line 3"),
        ("a.mat", "MATLAB 5.0 MAT-file", "holds WS and DS"),
    ],
)
def test_bad_counts(load, write, name, content, message):
    with pytest.raises(dg.InputError, match=f"{name}.*{message}"):
        load(write(name, content))
