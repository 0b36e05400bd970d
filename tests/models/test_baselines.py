"""What every baseline promises, then each against an independent version of itself."""

import subprocess
import sys

import numpy as np
import pytest
from gensim.models import Doc2Vec
from gensim.models import doc2vec as gensim_doc2vec
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

import docgauge as dg
from docgauge.benchmark.registry import create_criterion
from docgauge.benchmark.task import Subject
from docgauge.datasets.corpus import Corpus
from docgauge.errors import DocgaugeWarning, InputError
from docgauge.models.baselines.gensim_text import Pieces
from docgauge.models.space import Choice

EMBEDDERS = {
    "random": ("random", {}),
    "tfidf": ("tfidf", {}),
    "lsa": ("lsa", {"hidden": 5}),
    "lda": ("lda", {"hidden": 4, "epochs": 6, "batch_size": 32}),
    "cbow": ("word2vec", {"hidden": 8, "epochs": 10, "sample": 0, "mode": "cbow"}),
    "skipgram": ("word2vec", {"hidden": 8, "epochs": 3, "sample": 0, "mode": "skipgram"}),
    "dbow": ("gensim-doc2vec", {"hidden": 8, "sample": 0}),
    "dm": ("gensim-doc2vec", {"hidden": 100, "sample": 0, "mode": "dm"}),
}


def dense(vectors):
    return vectors.toarray() if sparse.issparse(vectors) else vectors


@pytest.fixture(scope="module", params=EMBEDDERS)
def model(request, toy):
    name, params = EMBEDDERS[request.param]
    return dg.create_model(name, **params).fit(toy.train)


def test_a_text_has_one_vector_alone_in_a_batch_twice_and_after_a_reload(model, toy, tmp_path):
    batch = dense(model.embed(toy.test))
    model.save(tmp_path)
    assert batch.dtype == np.float32
    np.testing.assert_array_equal(dense(model.embed(toy.test.take([7, 2]))), batch[[7, 2]])
    np.testing.assert_array_equal(dense(model.embed(toy.test)), batch)
    np.testing.assert_array_equal(dense(dg.load_model(tmp_path).embed(toy.test)), batch)


def test_all_but_random_learn_and_scoring_teaches_them_nothing(model, toy):
    before = model.get_state()
    first, second = (create_criterion("precision").score(Subject(model, toy)) for _ in range(2))
    assert first == second
    assert first < 0.45 if model.name == "random" else first > 0.5
    np.testing.assert_equal(model.get_state(), before)


def test_empty_documents_are_not_trained_on_and_embed_finitely(model, toy):
    padded = Corpus.from_ids([[], *toy.train.tokens], toy.train.vocabulary)
    again = type(model)(**model.params).fit(padded)
    vectors = dense(again.embed(padded))
    assert np.isfinite(vectors).all()
    np.testing.assert_array_equal(vectors[1:], dense(model.embed(toy.train)))
    assert again.embed(padded.take([])).shape == (0, vectors.shape[1])


def test_the_ends_of_a_search_space_are_valid(model):
    for key, space in model.search_space.items():
        for value in space.values if isinstance(space, Choice) else (space.low, space.high):
            assert type(model)(**{key: value}).params[key] == value


@pytest.mark.filterwarnings("ignore:lsa lowers")
@pytest.mark.parametrize("name", ["tfidf", "lsa", "lda", "word2vec", "gensim-doc2vec"])
def test_defaults_run_on_one_word_and_refuse_no_word(name):
    corpus = Corpus.from_ids([[1]], ["unseen", "seen"])
    assert np.isfinite(
        dense(dg.create_model(name).fit(corpus).embed(Corpus.from_ids([[0, 1]], corpus.vocabulary)))
    ).all()
    with pytest.raises(InputError, match="nothing to train on"):
        dg.create_model(name).fit(Corpus.from_ids([[]], ["unseen"]))


def test_random_is_standard_normal_and_differs_by_seed(toy):
    first, second = (dg.create_model("random", seed=seed).fit(toy.train).embed(toy.train) for seed in (0, 1))
    assert [first.mean(), first.std(), np.mean(first * second)] == pytest.approx([0, 1, 0], abs=0.04)


def test_unigram_adds_one():
    corpus = Corpus.from_ids([[0, 0, 1], []], list("abc"))
    model = dg.create_model("unigram").fit(corpus)
    np.testing.assert_allclose(np.exp(model.word_log_probabilities(corpus)[0]), [3 / 6, 3 / 6, 2 / 6])
    np.testing.assert_allclose(np.exp(model.log_likelihood(corpus)), [1 / 12, 1])


@pytest.mark.parametrize("frequency", ["linear", "log", "binary"])
def test_tfidf_is_scikit_learns(toy, frequency):
    model = dg.create_model("tfidf", frequency=frequency, idf_power=1).fit(toy.train)
    oracle = TfidfTransformer(sublinear_tf=frequency == "log").fit(toy.train.counts)
    expected = oracle.transform(toy.test.counts.sign() if frequency == "binary" else toy.test.counts)
    np.testing.assert_allclose(model.embed(toy.test).toarray(), expected.toarray(), atol=1e-6)


@pytest.mark.parametrize("power", [0, -1])
def test_lsa_is_the_truncated_singular_value_decomposition(toy, power):
    model = dg.create_model("lsa", hidden=4, frequency="linear", idf_power=1, singular_power=power, center=False)
    left, values, _ = np.linalg.svd(TfidfTransformer().fit_transform(toy.train.counts).toarray())
    expected = left[:, :4] * values[:4] * (values[:4] / values[0]) ** power
    ours = model.fit(toy.train).embed(toy.train)
    np.testing.assert_allclose(ours @ ours.T, expected @ expected.T, atol=1e-3)


def test_lsa_lowers_hidden_to_the_rank_and_says_so():
    corpus = Corpus.from_ids([[0, 1], [0, 1], [2]], list("abcd"))
    with pytest.warns(DocgaugeWarning, match="to 2,"):
        model = dg.create_model("lsa").fit(corpus)
    assert model.embed(corpus).shape == (3, 2)
    assert model.topics(1)[1] == ["c"]


@pytest.mark.parametrize("mode", ["dbow", "dm"])
def test_doc2vec_is_gensims_training_and_infer_vector(toy, mode, monkeypatch):
    model = dg.create_model("gensim-doc2vec", mode=mode, hidden=6, epochs=4, window=2, negatives=3, sample=0.01)
    model.learning_rate = 0.025
    tagged = [gensim_doc2vec.TaggedDocument(words, [row]) for row, words in enumerate(Pieces(toy.train))]
    dm = int(mode == "dm")
    settings = {"vector_size": 6, "epochs": 4, "window": 2, "negative": 3, "sample": 0.01, "seed": 0}
    oracle = Doc2Vec(tagged, dm=dm, dm_concat=dm, min_count=1, sorted_vocab=0, workers=1, **settings)

    document = toy.test.take([0])
    oracle.random.seed(document.sequences.digests(0)[0] >> np.uint64(32))
    start = ((oracle.random.random_sample(6) - 0.5) / 6).astype(np.float32)
    monkeypatch.setattr(gensim_doc2vec, "pseudorandom_weak_vector", lambda *_, **__: start)
    expected = oracle.infer_vector(*Pieces(document))
    np.testing.assert_allclose(model.fit(toy.train).embed(document)[0], expected, atol=1e-6)


def test_words_beyond_gensims_ten_thousand_are_trained_on():
    corpus = Corpus.from_ids([[0, 1] * 5000 + [2, 3] * 200], list("abcd"))
    model = dg.create_model("word2vec", hidden=4, epochs=1, window=1, sample=0, center=False).fit(corpus)
    # A vector starts within 1/4 of zero in each dimension.
    assert np.abs(model.word_vectors()[2:]).max() > 0.3


@pytest.mark.slow
def test_the_gensim_baselines_repeat_in_a_new_process():
    script = """
import docgauge as dg
corpus = dg.Corpus.from_ids([[(row * i) % 9 for i in range(30)] for row in range(40)], list("abcdefghi"))
for name in ("word2vec", "gensim-doc2vec", "lda"):
    print(dg.create_model(name, hidden=4, epochs=3).fit(corpus).embed(corpus).tobytes().hex())
"""
    first, second = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(2))
    assert first == second
