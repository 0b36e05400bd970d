import math
import os
import subprocess
import sys
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import docgauge as dg
from docgauge.datasets.packed import Packed
from docgauge.datasets.prepare import tokens as encoding
from docgauge.datasets.prepare.cleaning import clean
from docgauge.datasets.prepare.tokeniser import Tokeniser
from docgauge.datasets.prepare.tokens import encode, thin
from docgauge.datasets.recipe import Recipe

EVERYTHING = Recipe(vocabulary_size=None, stop_words=None, counts="raw", clean=(), tokeniser=1)
MESSAGE = "From: a@example.org\nNewsgroups: rec.autos\nSubject: wheels\n continued\n\nThe engine stalls."


def tokens(text, recipe=EVERYTHING):
    tokeniser = Tokeniser(recipe)
    return [token for token in tokeniser.split(text) if not tokeniser.drops(token)]


def words(corpus, packed):
    return [[corpus.vocabulary[word] for word in document] for document in packed]


def by_definition(text):
    runs = [""]
    for character in unicodedata.normalize("NFC", text.lower()):
        kind = unicodedata.category(character)[0]
        if kind == "L" or (kind == "M" and runs[-1]):
            runs[-1] += character
        else:
            runs.append("")
    letters = [[c for c in run if c.isalpha()] for run in runs]
    return [
        r for r, held in zip(runs, letters, strict=True) if held[1:] or (held and "LATIN" not in unicodedata.name(r[0]))
    ]


@given(st.text("abXY é_1'-\n\u0301\u0307яहि中ßİ") | st.text(st.characters(max_codepoint=127)))
def test_tokens_are_runs_of_letters_without_single_latin_ones(text):
    assert tokens(text) == by_definition(text)


@pytest.mark.parametrize("text", ["हिन्दी भाषा", "я и мы", "مَرْحَبًا بكم", "한국어 말", "tiếng việt", "λόγος η", "中 文"])
def test_any_script_survives(text):
    assert tokens(text) == tokens(unicodedata.normalize("NFD", text)) == unicodedata.normalize("NFC", text).split()


@given(st.lists(st.lists(st.integers(0, 3), max_size=40), max_size=8), st.sampled_from([5, 1 << 18]))
def test_log_counts_keep_the_first_occurrences(documents, block):
    expected = [
        [word for at, word in enumerate(ids) if ids[:at].count(word) < round(math.log(1 + ids.count(word)))]
        for ids in documents
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoding, "_BLOCK_TOKENS", block)
        assert [ids.tolist() for ids in thin(Packed.from_documents(documents))] == expected


@given(st.lists(st.lists(st.sampled_from("aa bb cc dd ee the x".split())), min_size=3, max_size=12), st.integers(1, 6))
def test_the_recipe_equals_a_plain_loop(load, documents, size):
    documents = [["aa"], *documents]
    splits = ["train"] * (len(documents) - 2) + ["dev", "test"]
    data = load(map(" ".join, documents), splits=splits, vocabulary_size=size, stop_words=["The"], counts="log")
    kept = [[word for word in document if word not in ("the", "x")] for document in documents]
    frequency = Counter(word for document in kept[:-2] for word in document)
    vocabulary = sorted(frequency, key=lambda word: (-frequency[word], word))[:size]

    assert list(data.train.vocabulary) == vocabulary
    whole = data.train.followed_by(data.dev).followed_by(data.test)
    assert words(whole, whole.sequences) == [[word for word in document if word in vocabulary] for document in kept]
    assert whole.unknown.tolist() == [sum(word not in vocabulary for word in document) for document in kept]
    raw = np.array([[document.count(word) for word in vocabulary] for document in kept])
    np.testing.assert_array_equal(whole.counts.toarray(), np.rint(np.log1p(raw)))
    assert data.encode(map(" ".join, documents)).fingerprint == whole.fingerprint


def test_a_word_that_occurs_only_in_dev_or_test_is_not_in_the_vocabulary(load):
    data = load(["cat dog", "cat devword", "cat testword testword"], splits=["train", "dev", "test"])
    assert data.train.vocabulary == ("cat", "dog")
    assert data.test.unknown.tolist() == [2]


def test_the_default_recipe_drops_a_message_header(write):
    for number in range(10):
        path = write(f"news/{'autos' if number % 2 else 'space'}/{number}", MESSAGE)
    with pytest.warns(UserWarning, match="news:") as caught:
        data = dg.load_dataset(path.parent.parent)
    assert any("headers of 10 documents were removed" in str(warning.message) for warning in caught)
    assert data.train.vocabulary == ("engine", "stalls")
    assert data.train.texts[0] == "The engine stalls."
    assert data.encode([MESSAGE]).unknown.tolist() == [0]


@pytest.mark.parametrize(
    ("text", "steps", "expected"),
    [
        ("Note: cats\n\nThey purr.", ("headers",), "Note: cats\n\nThey purr."),
        (MESSAGE.replace("\n", "\r\n"), ("headers",), "The engine stalls."),
        ("From: a\nSubject: b\n\n" + MESSAGE, ("headers",), "The engine stalls."),
        ("From: a\nSubject: b", ("headers",), ""),
        (MESSAGE, (), MESSAGE),
        ('one<br />two <a href="x">3 < 4 and 5 > 4</a>', ("tags",), "one two  3 < 4 and 5 > 4"),
        ("&lt;XON> &amp; co", ("entities",), "<XON> & co"),
    ],
)
def test_cleaning(text, steps, expected):
    assert clean(text, steps) == expected


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({"min_df": 2}, {"all", "half"}),
        ({"min_df": "0.5"}, {"all", "half"}),
        ({"max_df": 0.5}, {"half", "one"}),
        ({"max_df": 1}, {"one"}),
        ({"max_df": 1.0}, {"all", "half", "one"}),
    ],
)
def test_document_frequency_limits(load, limits, expected):
    texts = ["all half one one one", "all half", "all", "all", "one", "one"]
    data = load(texts, splits=["train"] * 4 + ["dev", "test"], **limits)
    assert set(data.train.vocabulary) == expected
    assert Recipe.model_validate_json(data.train.recipe.model_dump_json()).limits_frequency == (len(expected) < 3)


def test_word_lists_come_from_files_and_stay_in_the_recipe(load, write):
    texts = ["red fox", "red hen", "the hen"] * 4
    stop = write("stop.txt", "\ufeffRed\r\nthe\r\n")
    data = load(texts, stop_words=stop, group_copies=False)
    stop.unlink()
    recipe = Recipe.model_validate_json(data.train.recipe.model_dump_json())
    assert recipe == data.train.recipe
    corpus = encode(["red fox owl", ""], data.train.vocabulary, recipe)
    assert (words(corpus, corpus.tokens), corpus.unknown.tolist()) == ([["fox"], []], [1, 0])


def test_a_fixed_vocabulary_is_used_whole_and_in_order(load, write):
    data = load(["the fox ran", "a hen ran"] * 5, vocabulary=write("list.txt", "zebra\nThe\nfox\nb-52\n"))
    assert data.train.vocabulary == ("zebra", "the", "fox", "b-52")
    assert any("'b-52', can never be tokens" in warning for warning in data.warnings)


def test_text_without_spaces_gets_advice_that_works(load):
    texts = ["我们今天去北京看长城", "他们明天来上海吃饭"] * 5
    assert any("without spaces" in warning for warning in load(texts).warnings)
    data = load(texts, token_pattern=r"\p{Han}")
    assert "们" in data.train.vocabulary
    assert not any("without spaces" in warning for warning in data.warnings)


def test_a_document_with_no_known_word_keeps_its_row_and_label(load):
    data = load(["cat", "", "cat", "?"], labels=list("abab"), splits=["train", "train", "dev", "test"])
    assert (data.train.lengths.tolist(), data.labels.train.tolist(), len(data.test)) == ([1, 0], ["a", "b"], 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vocab_size": 5}, "Did you mean 'vocabulary_size'"),
        ({"vocabulary_size": 0}, "vocabulary_size cannot be 0"),
        ({"counts": "tfidf"}, "'log' or 'raw'"),
        ({"stop_words": "french"}, "english, none, or a file"),
        ({"token_pattern": "("}, "not a regular expression"),
        ({"token_pattern": "(a)b"}, "whole match"),
        ({"min_df": 1.5}, "min_df cannot be 1.5"),
        ({"min_df": 99}, "leaves no word"),
        ({"encoding": "rot13"}, "encoding cannot be"),
        ({"vocabulary": ["cat", "Cat"]}, "'cat' more than once"),
        ({"vocabulary": ["owl"]}, "No word of the vocabulary"),
        ({"vocabulary": ["cat"], "vocabulary_size": 5}, "used whole"),
    ],
)
def test_bad_options(load, options, message):
    with pytest.raises(dg.InputError, match=message):
        load(["cat dog"] * 10, **options)


@pytest.mark.parametrize("locale", ["C", "en_US.ISO-8859-1"])
def test_the_locale_changes_no_token(write, tmp_path, locale):
    path = write("notes.csv", "text\n" + "café čaj\n" * 10)
    code = f"import docgauge as dg; print(ascii(dg.load_dataset({str(path)!r}, stop_words=None).train.vocabulary))"
    settings = {"LC_ALL": locale, "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "DOCGAUGE_CACHE": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | settings, capture_output=True, check=True)
    assert done.stdout.decode().strip() == ascii(("café", "čaj"))


def test_word_lists_are_read_in_the_encoding_of_the_data(load, write):
    texts = write("a.txt", ("кот или пёс\n" * 10).encode("cp1251"))
    words = write("list.txt", "или\nкот\n".encode("cp1251"))
    assert load(texts, encoding="cp1251", stop_words=words).train.vocabulary == ("пёс",)
    assert load(texts, encoding="cp1251", vocabulary=words).train.vocabulary == ("или", "кот")
    write("counts/vocab.txt", words.read_bytes())
    write("counts/labels.txt", "да\n".encode("cp1251"))
    data = load(write("counts/docword.txt", "1\n2\n1\n1 1 1\n"), encoding="cp1251")
    assert (data.train.vocabulary, data.labels.names) == (("или", "кот"), ("да",))
