import bz2
import gzip
import lzma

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
        (b"a 0,5 1\n", "vector of 'a' holds something that is no number"),
        (b"2 3\na 1 2\nb 1 2\n", "line 2 is not a word and 3 numbers"),
        (b"PK\x03\x04", "zip archive"),
        (b"\xba\x16\x4f\x2f\x0c", "fastText model"),
        (b"\x80\x04\x95", "save_word2vec_format"),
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


BODY = "sea 1 2 3\ncafé 4 5 6\nhay 7 8 -0.5\n"
WORDS, VECTORS = ["sea", "café", "hay"], [[1, 2, 3], [4, 5, 6], [7, 8, -0.5]]


def packed(words, ending):
    rows = zip(words, np.array([*VECTORS, [9, 9, 9]], "<f4"), strict=True)
    return b"4 3\n" + b"".join(word + b" " + row.tobytes() + ending for word, row in rows)


AS_WRITTEN = {
    "fastText, with a space at each end of line": ("4 3\n</s> 0 0 0\n" + BODY).replace("\n", " \n").encode(),
    "fastText, with no-break spaces in words": f"5 3\n\xa0 9 9 9\nsea\xa0wall 9 9 9\n{BODY}".encode(),
    "GloVe 840B, with spaces in words": f". . . 9 9 9\nat name@example.org 9 9 9\n{BODY}".encode(),
    "GloVe Twitter, with a next-line character": f"{BODY}\x85 9 9 9\n<unk> 9 9 9\n".encode(),
    "gensim, in bzip2": bz2.compress(f"3 3\n{BODY}".replace("-0.5", "-5e-01").encode()),
    "gensim, in xz": lzma.compress(f"3 3\n{BODY}".encode()),
    "gensim, with a line break as a word": f"4 3\n\n 9 9 9\n{BODY}".encode(),
    "gensim, binary with a blank word": packed([*map(str.encode, WORDS), b""], b""),
    "word2vec, binary with a word cut short": packed([*map(str.encode, WORDS), b"caf\xc3"], b"\n"),
    "Notepad": f"3 3\n{BODY}\n".replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": f"3 3\n{BODY}".encode("utf-16"),
    "pandas, with tabs": BODY.replace(" ", "\t").encode(),
    "macOS, decomposed": BODY.replace("é", "e\u0301").encode(),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("writer", AS_WRITTEN)
def test_reads_files_as_their_writers_leave_them(tmp_path, writer):
    (path := tmp_path / "vectors").write_bytes(AS_WRITTEN[writer])
    assert read_vectors(path, WORDS).tolist() == VECTORS


@pytest.mark.parametrize("header", ["", "3 3\n", "4 3\n"])
@pytest.mark.parametrize("place", range(4))
def test_a_blank_word_is_skipped_and_a_ragged_line_is_named(tmp_path, header, place):
    def read(line):
        lines = BODY.splitlines(keepends=True)
        lines.insert(place, line)
        (path := tmp_path / "vectors").write_text(header + "".join(lines), "utf-8")
        return read_vectors(path, WORDS).tolist()

    assert read(" 0.5 0.5 0.5\n") == VECTORS
    for ragged in ("sail 1 2\n", "sail 1 2 3 4\n", " sail 1 2\n", "1999 1 2\n", "sail\n"):
        with pytest.raises(InputError, match=f"line {place + 1 + bool(header)} is not a word and 3 numbers"):
            read(ragged)


def test_words_are_found_in_another_case_whichever_side_has_the_capitals(tmp_path):
    (path := tmp_path / "vectors").write_text("paris 1\nStraße 2\nİzmir 3\nUS 4\nus 5\nMaße 6\nMASSE 7\n", "utf-8")
    words = ["Paris", "PARIS", "strasse", "izmir", "US", "us", "masse"]
    assert read_vectors(path, words).ravel().tolist() == [1, 1, 2, 3, 4, 5, 7]


def test_words_that_cannot_be_decoded_are_counted_when_some_are_lacking(tmp_path):
    (path := tmp_path / "vectors").write_bytes(packed([b"sea", "café".encode("latin-1"), b"hay", b"x"], b""))
    with pytest.warns(DocgaugeWarning, match="lacks 1 of the 3 words.* 1 of its own could not be decoded"):
        read_vectors(path, WORDS)
