import json
from dataclasses import replace

import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from sklearn.neighbors import KNeighborsClassifier

import docgauge as dg
from docgauge.benchmark.planning.suite import Shown
from docgauge.benchmark.running import exhibits
from docgauge.benchmark.running.exhibits import collect
from docgauge.benchmark.task import Subject


def subject_of(name, data, **params):
    return Subject(dg.create_model(name, **params).fit(data.train), data)


def test_an_embedding_shows_topics_neighbours_and_a_map_that_keeps_labels_apart(toy, monkeypatch):
    monkeypatch.setattr(exhibits, "MAP_DOCUMENTS", 30)
    shown = collect(subject_of("lsa", toy, hidden=3), "embedding")
    assert json.loads(json.dumps(shown)) == shown
    assert np.shape(shown["topics"]) == (3, 10)
    assert len(shown["neighbors"]) == 12
    assert all(len(near) == 5 and word not in dict(near) for word, near in shown["neighbors"].items())

    points, labels = np.c_[shown["map"]["x"], shown["map"]["y"]], shown["map"]["label"]
    assert KNeighborsClassifier(5).fit(points, labels).score(points, labels) > 0.9
    assert len(labels) == 30
    assert collect(subject_of("tfidf", toy), "embedding")["map"]["label"] == labels


def test_word_losses_add_up_to_the_likelihood_of_the_same_documents_for_every_model(toy, monkeypatch):
    monkeypatch.setattr(exhibits, "LOSS_DOCUMENTS", 7)
    subjects = [subject_of("unigram", toy, smoothing=smoothing) for smoothing in (1, 50)]
    first, second = (collect(subject, "likelihood")["word_losses"] for subject in subjects)
    assert [(each["row"], each["words"]) for each in first] == [(each["row"], each["words"]) for each in second]
    assert len(first) == 7
    for each in first:
        assert sorted(each["words"]) == sorted(toy.test.texts[each["row"]].split())
        assert -sum(each["losses"]) == pytest.approx(subjects[0].model.log_likelihood(toy.test)[each["row"]], abs=0.01)


def test_word_losses_keep_each_word_with_its_loss_but_not_its_place_in_the_text(toy):
    subject = subject_of("unigram", toy)
    for each in collect(subject, "likelihood")["word_losses"]:
        assert each["words"] == sorted(each["words"], key=toy.test.vocabulary.index)
        alone = -subject.model.log_likelihood(toy.encode(each["words"]))
        assert each["losses"] == pytest.approx(alone, abs=0.001)


def test_a_long_document_is_cut_before_a_model_reads_it_from_both_ends(toy, monkeypatch):
    monkeypatch.setattr(exhibits, "LOSS_WORDS", 2)
    subject = subject_of("idocnade", toy, hidden=4, epochs=10, learning_rate=0.05)
    shuffled = toy.test.shuffled().tokens
    documents = collect(subject, "likelihood")["word_losses"]
    excerpts = dg.Corpus.from_ids([shuffled[each["row"]][:2] for each in documents], toy.test.vocabulary)
    expected = [-terms.sum() for terms in subject.model.word_log_probabilities(excerpts)]
    assert [sum(each["losses"]) for each in documents] == pytest.approx(expected, abs=0.002)
    assert all(each["cut"] for each in documents)


def test_what_a_model_or_a_dataset_cannot_give_is_left_out(toy):
    assert collect(subject_of("unigram", toy), "embedding") == {}
    assert collect(subject_of("tfidf", toy), "likelihood") == {}
    assert collect(subject_of("lsa", replace(toy, labels=None), hidden=3), "embedding").keys() == {
        "topics",
        "neighbors",
    }


def test_a_chosen_word_brings_the_topic_that_ranks_it_highest_with_its_coherence(toy):
    subject, word = subject_of("lsa", toy, hidden=3), toy.train.vocabulary[7]
    topic = collect(subject, "likelihood", Shown(topics=[word]))["chosen_topics"][word]
    whole = min(subject.model.topics(len(toy.train.vocabulary)), key=lambda words: words.index(word))
    assert topic["words"] == whole[:10]
    texts = [[toy.train.vocabulary[each] for each in document] for document in toy.train.sequences]
    peer = CoherenceModel(topics=[whole[:10]], texts=texts, dictionary=Dictionary(texts), processes=1)
    assert topic["c_v"] == pytest.approx(peer.get_coherence())


def test_the_words_that_a_suite_chooses_are_tabulated_and_follow_a_change(study):
    def neighbours(*words):
        dataset = f'{{ name = "toy", source = "toy.csv", show.neighbors = {json.dumps(words)} }}'
        suite = study.suite(f'datasets = [{dataset}]\nmodels = ["lsa", "tfidf"]\ntasks = ["knn"]\nkeep_weights = false')
        return study.run(suite, params={"lsa": {"hidden": 3}}).tables()["neighbors-toy"]

    first, second, third = dg.load_dataset("toy.csv").train.vocabulary[:3]
    assert neighbours(first, second)[["Word", "Model"]].values.tolist() == [[first, "lsa"], [second, "lsa"]]
    assert neighbours(third)["Word"].tolist() == [third]
    with pytest.raises(dg.InputError, match="toy cannot show the word 'zebra'"):
        neighbours("zebra")
