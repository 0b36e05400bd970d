import inspect
import re
from dataclasses import replace

import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from hypothesis import given as for_all
from hypothesis import strategies as st
from sklearn import decomposition

import docgauge as dg
from docgauge.benchmark.task import Subject
from docgauge.benchmark.tasks.coherence import Coherence, coherences
from docgauge.datasets.corpus import Corpus
from docgauge.datasets.dataset import Dataset
from docgauge.datasets.packed import Packed
from docgauge.errors import NotApplicable
from docgauge.models.baselines.random import Random
from docgauge.models.baselines.tfidf import TfIdf


def assert_equals_gensim(texts, topics):
    dictionary = Dictionary(texts)
    lists = [np.array(dictionary.doc2idx(topic)) for topic in topics]
    ours = coherences(lists, Packed.from_documents(map(dictionary.doc2idx, texts)))
    for metric, name in {"c_v": "c_v", "npmi": "c_npmi"}.items():
        oracle = CoherenceModel(topics=topics, texts=texts, dictionary=dictionary, coherence=name, processes=1)
        np.testing.assert_allclose(ours[metric], oracle.get_coherence_per_topic(), atol=1e-6, rtol=0)


def test_equals_gensim_on_real_text_with_repeated_words():
    manuals = [inspect.getdoc(kind) for _, kind in inspect.getmembers(decomposition, inspect.isclass)]
    texts = [re.findall("[a-z]+", manual.lower()) for manual in manuals[:8]]
    texts += [texts[0][:length] for length in (0, 1, 9, 10, 11, 109, 110, 111)]
    counts = Dictionary(texts).most_common(60)
    assert_equals_gensim(texts, [[word for word, _ in counts[start::6]] for start in range(6)])


@for_all(st.lists(st.text("abcde", max_size=24), max_size=3), st.integers(0, 100))
def test_equals_gensim_on_any_text(documents, seed):
    long = np.random.default_rng(seed).choice(list("abcde"), 130, p=[0.02, 0.03, 0.05, 0.1, 0.8]).tolist()
    assert_equals_gensim([*map(list, documents), long, list("abc"), list("de")], [list("abc"), list("dea")])


class Listed(Random):
    lists: list[str] = []

    def topic_weights(self):
        return np.array([[word in words for word in self.vocabulary] for words in self.lists], float)


def scores_of(lists, **changes):
    corpus = replace(Corpus.from_ids([[0, 1], [0, 1], [0, 2], [3, 4]], list("abcdeyz")), **changes)
    subject = Subject(Listed(lists=lists).fit(corpus), Dataset("letters", corpus, corpus, corpus))
    return {score.metric: score for score in Coherence(words=len(lists[0])).score(subject)}


def test_documents_without_a_topic_word_still_count():
    assert scores_of(["ab"])["npmi"].value == pytest.approx(np.log(4 / 3) / np.log(2))


def test_a_word_that_the_text_lacks_is_dropped_and_coverage_says_so():
    whole, partial = scores_of(["ab"]), scores_of(["abz"])
    for metric in ("c_v", "npmi"):
        assert partial[metric].value == whole[metric].value
        assert (whole[metric].details["coverage"], partial[metric].details["coverage"]) == (1, 2 / 3)


def test_a_topic_left_without_a_pair_scores_the_worst():
    scores = scores_of(["ay", "yz"])
    assert [score.value for score in scores.values()] == [0, -1, 3 / 4]


def test_the_floor_is_what_random_topics_score(toy):
    for score in Coherence().score(Subject(Random(hidden=100).fit(toy.train), toy))[:2]:
        assert score.details["floor"] == pytest.approx(score.value, abs=0.03)


def test_reads_the_text_before_thinning():
    assert scores_of(["ab"], tokens=Packed.from_documents([[0]] * 4))["npmi"].value == scores_of(["ab"])["npmi"].value


def test_needs_topics_and_order(toy):
    with pytest.raises(NotApplicable, match="order"):
        scores_of(["ab"], ordered=False)
    with pytest.raises(NotApplicable, match="no topics"):
        Coherence().score(Subject(TfIdf().fit(toy.train), toy))


def weighed(toy, weights):
    class Given(dg.Model):
        def fit(self, train, dev=None):
            return self

        def topic_weights(self):
            return np.array(weights)

    scores = Coherence(words=4).score(Subject(Given().fit(toy.train), toy))
    return {score.metric: score.value for score in scores}, scores[0].details


def topic(toy, words, rest=0.0):
    return [2.0 + words.index(word) if word in words else rest for word in toy.train.vocabulary]


SPACE = ["orbit", "rocket", "launch", "moon"]


@pytest.mark.parametrize(
    "degenerate",
    [[0.0] * 29, [0.04] * 29, [-np.inf] * 29, [0.0] + [0.04] * 28, [1.0] + [0.0] * 28, SPACE, SPACE[::-1]],
    ids=["zero", "constant", "impossible", "constant but one", "one word", "repeated", "reordered"],
)
def test_a_degenerate_topic_scores_the_worst(toy, degenerate):
    row = topic(toy, degenerate) if isinstance(degenerate[0], str) else degenerate
    alone, _ = weighed(toy, [topic(toy, SPACE)])
    padded, details = weighed(toy, [topic(toy, SPACE), row, row, row])
    assert padded["npmi"] == pytest.approx((alone["npmi"] - 3) / 4)
    assert padded["c_v"] == pytest.approx(alone["c_v"] / 4)
    assert padded["diversity"] == (5 if row[0] == 1 else 4) / 16
    assert details["degenerate"] == 0.75


def test_a_model_with_no_other_topic_scores_the_worst(toy):
    assert weighed(toy, np.zeros((3, 29)))[0] == {"npmi": -1, "c_v": 0, "diversity": 0}


def test_a_topic_of_two_words_earns_one_pair_of_six_and_is_not_filled_with_common_words(toy):
    pair = np.array([toy.train.vocabulary.index(word) for word in SPACE[:2]])
    (own,) = coherences([pair], toy.train.sequences)["npmi"]
    assert weighed(toy, [topic(toy, SPACE[:2], rest=0.01)])[0]["npmi"] == pytest.approx((own - 5) / 6)
