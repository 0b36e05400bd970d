from dataclasses import replace

import pytest

import docgauge as dg
from docgauge.benchmark.task import Subject
from docgauge.benchmark.tasks.transfer import Transfer
from docgauge.errors import NotApplicable


def dataset(train, test, **recipe):
    return dg.load_dataset([train, f"{train} the", test], splits=["train", "dev", "test"], **recipe)


def transfer(target, model="unigram"):
    source = dataset("cat cat cat dog", "dog")
    subject = Subject(dg.create_model(model).fit(source.train), source, {"far": target})
    return {(score.target, score.metric): score.value for score in Transfer(targets=["far"]).score(subject)}


@pytest.mark.filterwarnings("ignore::docgauge.errors.DocgaugeWarning")
class TestTransfer:
    def test_the_target_is_read_by_the_recipe_of_the_source(self):
        # Log counts leave one cat and one dog in train, and again in the target. "the" is no token at all.
        target = dataset("bird", "The cat, the cat, dog and bird", counts="raw", stop_words=None)
        assert transfer(target) == pytest.approx({("far", "perplexity"): 2, ("far", "unknown_share"): 1 / 4})

    def test_a_target_without_texts_counts_the_words_it_lost_as_unknown(self):
        target = dataset("cat bird", "cat bird fish fish")
        assert transfer(replace(target, test=replace(target.test, texts=None)))["far", "unknown_share"] == 3 / 4

    def test_a_target_with_no_known_word_has_no_perplexity(self):
        assert transfer(dataset("bird", "bird fish")) == {("far", "unknown_share"): 1}

    def test_needs_a_target_and_a_likelihood(self, toy):
        with pytest.raises(NotApplicable, match="no likelihood"):
            transfer(toy, "tfidf")
        with pytest.raises(NotApplicable, match="no target"):
            Transfer().score(Subject(dg.create_model("unigram").fit(toy.train), toy))
