import dataclasses
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import docgauge as dg

hub = pytest.importorskip("huggingface_hub")
pytest.importorskip("onnxruntime")
pytestmark = pytest.mark.slow  # It downloads 90 MB of weights.

SENTENCES = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]


@pytest.fixture(autouse=True)
def no_cache(monkeypatch):
    monkeypatch.delenv("DOCGAUGE_ENCODER_CACHE", raising=False)


def embed(texts, **params):
    corpus = dataclasses.replace(dg.Corpus.from_ids([[]] * len(texts or []), ["a"]), texts=texts)
    return dg.create_model("minilm", **params).fit(corpus).embed(corpus)


def test_similarities_are_those_in_the_publishers_documentation():
    # https://sbert.net/docs/sentence_transformer/usage/usage.html
    vectors = embed(SENTENCES)
    expected = [[1, 0.6660, 0.1046], [0.6660, 1, 0.1411], [0.1046, 0.1411, 1]]
    np.testing.assert_allclose(vectors @ vectors.T, expected, atol=6e-5)


def test_a_long_document_is_cut_after_254_pieces_unless_more_windows_are_read():
    texts = ["rain " * 253 + ending for ending in ("wheat", "wheat rocket", "rocket")]
    whole, longer, other = embed(texts)
    np.testing.assert_array_equal(whole, longer)
    assert np.abs(whole - other).max() > 1e-3
    forth, back, first = embed(
        ["wheat farm moon rocket", "moon rocket wheat farm", "wheat farm"], max_tokens=4, windows=2
    )
    np.testing.assert_allclose(forth, back, atol=1e-6)
    assert forth @ first < 0.9


def test_a_folder_serves_as_the_name_does(tmp_path):
    with pytest.raises(dg.InputError, match=r"must hold tokenizer\.json"):
        embed(SENTENCES, source=str(tmp_path))
    for file in ("tokenizer.json", "onnx/model.onnx"):
        (tmp_path / file.rpartition("/")[2]).symlink_to(hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", file))
    np.testing.assert_array_equal(embed(SENTENCES, source=str(tmp_path)), embed(SENTENCES))


def test_the_cache_changes_no_vector_and_is_read(tmp_path, monkeypatch):
    expected = embed(SENTENCES)
    monkeypatch.setenv("DOCGAUGE_ENCODER_CACHE", str(tmp_path))
    embed(SENTENCES[1:])
    np.testing.assert_allclose(embed(SENTENCES), expected, atol=1e-6)
    with closing(sqlite3.connect(next(tmp_path.iterdir()), isolation_level=None)) as cache:
        cache.execute("UPDATE sums SET vector = ?", [np.ones(384, np.float32).tobytes()])
    np.testing.assert_allclose(embed(SENTENCES), 384**-0.5, rtol=1e-6)


def test_counts_alone_are_not_applicable():
    with pytest.raises(dg.NotApplicable, match="only counts"):
        embed(None)
