import gzip

import numpy as np
import pytest
from gensim.models import KeyedVectors

import docgauge as dg
from docgauge.errors import DocgaugeWarning, InputError
from docgauge.models.baselines import vector_files
from docgauge.models.baselines.vector_files import read_vectors


@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize(("binary", "header"), [(True, True), (False, True), (False, False)])
def test_reads_what_gensim_writes(tmp_path, monkeypatch, binary, header, suffix):
    monkeypatch.setattr(vector_files, "_LONGEST_LINE", 100)
    words = ["čaj", *(f"w{number}" for number in range(200))]
    written = KeyedVectors(3)
    written.add_vectors(words, np.random.default_rng(0).normal(size=(201, 3)))
    written.save_word2vec_format(str(path := tmp_path / f"vectors{suffix}"), binary=binary, write_header=header)
    np.testing.assert_array_equal(read_vectors(path, words[::-2]), written[words[::-2]])


def test_exact_spelling_wins_then_the_first_other_case_and_the_rest_are_zero(tmp_path):
    (path := tmp_path / "glove.txt").write_text("Apple 1 1\napple 2 2\nAPPLE 3 3\n. . . 9 9\nParis 4 4\nPARIS 5 5\n")
    with pytest.warns(DocgaugeWarning, match="lacks 1 of the 3 words"):
        assert read_vectors(path, ["apple", "paris", "zebra"]).tolist() == [[2, 2], [4, 4], [0, 0]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "first line"),
        (b"1 99999999999\n", "first line"),
        (b"a 1 2\nb 1\n", "line 2"),
        (b"a one two\n", "not a file of word vectors"),
        (b"a nan 1\n", "not finite"),
        (b"z 1 2\n", "none of the 2 words"),
        (b"3 2\na 1 2\nb 1 2\n", "promises 3"),
        (b"2 2\na \0\0\0\0\0\0\0\0b \0\0", "middle of a vector"),
        (gzip.compress(b"a 1 2\nb 1 2\n", mtime=0)[:-9], "not a file of word vectors"),
    ],
)
def test_a_bad_file_gets_a_clear_message(tmp_path, content, message):
    (path := tmp_path / "bad").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_vectors(path, ["a", "b"])


@pytest.mark.filterwarnings("error")
def test_word2vec_sums_a_files_vectors_and_then_needs_the_file_no_more(tmp_path):
    corpus = dg.Corpus.from_ids([[0, 0, 1]], ["a", "b"])
    (path := tmp_path / "vectors.txt").write_text("a 9 9\nb 0 1\n")
    model = dg.create_model("word2vec", vectors=str(path), center=False)
    earlier = model.inputs_digest()
    path.write_text("a 1 0\nb 0 1\n")
    assert earlier != model.inputs_digest()
    assert model.pretrained
    assert not dg.create_model("word2vec").pretrained

    model.fit(corpus).save(tmp_path / "model")
    path.unlink()
    assert dg.load_model(tmp_path / "model").embed(corpus).tolist() == [[2, 1]]
    with pytest.raises(InputError, match="no file of word vectors"):
        dg.create_model("word2vec", vectors=str(path)).inputs_digest()
