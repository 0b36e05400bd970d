import json

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import docgauge as dg
from docgauge.datasets.load import load_with_defaults
from docgauge.datasets.prepare.tokeniser import WHOLE_WORDS, Tokeniser, fold
from docgauge.datasets.recipe import LETTER_RUNS, Recipe


def tokens(text, **recipe):
    tokeniser = Tokeniser(Recipe(**{"stop_words": None} | recipe))
    return [token for token in tokeniser.split(text) if not tokeniser.drops(token)]


@pytest.mark.parametrize(
    ("word", "spellings"),
    [
        ("izmir", ["İzmir", "izmir", "İZMİR", "I\u0307zmir"]),
        ("lighthouse", ["light\u00adhouse", "light\u2060house", "light\ufeffhouse", "\u200elight\u200dhouse\u200f"]),
        (
            "fishing",
            ["ﬁshing", "ｆｉｓｈｉｎｇ", "𝐟𝐢𝐬𝐡𝐢𝐧𝐠", "Fishing™", "fishing¹", "_fishing_", "'fishing'", "‘fishing’"],
        ),
        ("strasse", ["Straße", "STRASSE", "STRAẞE"]),
        ("οδόσ", ["οδός", "ΟΔΌΣ"]),
        ("میخواهم", ["می\u200cخواهم"]),
        ("ガラス", ["ｶﾞﾗｽ"]),
        ("o'clock", ["o'clock", "O’Clock", "oʼclock", "o´clock", "o＇clock"]),
        ("covid19", ["COVID19", "covid１９"]),
        ("co2", ["CO₂", "\x1b[32mco2\x1b[0m"]),
    ],
)
def test_one_word_in_training_and_in_new_text(load, word, spellings):
    data = load([f"{spelling}!" for spelling in spellings * 3], group_copies=False)
    assert data.train.vocabulary == (word,)
    assert [ids.tolist() for ids in data.encode(spellings).tokens] == [[0]] * len(spellings)


@pytest.mark.parametrize(
    "words",
    [
        "covid19 h1n1 h5n1 mp3 mp4 3d",
        "new_york new_delhi ice_cream são_paulo",
        "don't isn't won't we'll they've l'été rock'n'roll",
        "हिन्दी भाषा я и 한국어 tiếng 中 文",
    ],
)
def test_words_stay_whole(words):
    assert tokens(words) == tokens(words.replace("'", "’")) == words.split()


def test_what_is_no_word():
    assert tokens("1990 3.14 a é I -- __ '' dogs' well-known sea\u200bside") == ["dogs", "well", "known", "sea", "side"]
    assert tokens("Don’t ﬁsh", lowercase=False) == ["Don't", "fish"]


@given(st.text("abX1 _'’-\n\u0301\u00ad\u200bé٣я中ßİ½😀") | st.text("aB1_' ."))
def test_the_fast_path_equals_the_pattern(text):
    assert Tokeniser(Recipe()).split(text) == regex.findall(WHOLE_WORDS, fold(text))


def test_contractions_of_stop_words_go_whole():
    assert tokens("don't isn’t won't we'll they've it's sailor's", stop_words="english") == ["sailor's"]


def test_a_stop_list_passes_through_the_tokeniser(load, write):
    texts = ["Don't ﬁsh in İzmir harbour"] * 5
    for listed in (
        ["DON’T", "fish", "izmir", "ｉｎ"],
        write("stop.json", json.dumps(["don't", "fish", "izmir", "in"])),
    ):
        assert load(texts, stop_words=listed).train.vocabulary == ("harbour",)


def test_the_first_tokeniser_is_as_it_was(load, frame):
    assert tokens("don't covid19 İzmir new_york", tokeniser=1) == ["don", "covid", "i̇zmir", "new", "york"]
    # Computed by the first release.
    assert dg.load_dataset(frame, tokeniser="1").fingerprint[:16] == "5809a94e8c8e7048"
    assert dg.load_dataset(frame).train.recipe.tokeniser == 2


def test_a_recipe_stored_without_a_tokeniser_has_the_first():
    assert Recipe.stored({"token_pattern": LETTER_RUNS}) == Recipe(tokeniser=1)
    assert Recipe.stored(Recipe().model_dump(mode="json")) == Recipe()


def test_a_default_yields_to_a_card_and_to_the_caller(frame, write):
    path = write("a.csv", frame.to_csv())
    card = write("a.toml", 'path = "a.csv"\noptions = { tokeniser = 2 }')

    def version(source, **options):
        return load_with_defaults({"tokeniser": 1}, source, **options).train.recipe.tokeniser

    assert [version(path), version(frame), version(card), version(path, tokeniser=2)] == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("words", "labels"),
    [
        (["fire", "bill", "interest", "system"], "abcd"),
        (["fire", "bill", "interest", "system"], "abab"),
        (["not", "", "never", "", "no", ""], "ababab"),
        (["who", "where", "when"], "abc"),
        (["don't", ""], "ab"),
    ],
)
def test_stop_words_that_predict_the_label_are_named(load, frame, warned, words, labels):
    frame["label"] = [labels[row // 3 % len(words)] for row in frame.index]
    frame["text"] += [f" {words[row // 3 % len(words)]}" for row in frame.index]
    data = load(frame, stop_words="english")
    assert warned(data, *(repr(word) for word in words if word), "--stop-words")
    assert not set(words) & set(data.train.vocabulary)
    assert load(frame).warnings == ()


def test_only_the_labels_of_train_are_consulted(load, frame):
    frame.loc[(frame.split != "train") & (frame.label == "sea"), "text"] += " fire"
    assert load(frame, stop_words="english").warnings == ()


@pytest.mark.parametrize(
    "sentence",
    [
        "Was will der Mann also mit Kind und Hund",
        "Il a mis son or dans la poche de la veste",
        "El perro come con los gatos en la casa",
        "Het is een dag om niet te vergeten",
        "Кот сидит на окне",
    ],
)
def test_the_english_list_does_not_fit_another_language(load, write, warned, sentence):
    texts = [f"{sentence} {row}" for row in range(20)]
    assert warned(load(texts, stop_words="english"), "does not fit", "--stop-words")
    with pytest.warns(UserWarning, match="does not fit"):
        dg.stream_dataset(write("a.txt", "\n".join(texts)))


def test_a_list_of_ones_own_that_does_not_fit(load, frame, warned):
    assert warned(load(frame, stop_words=["der", "und"]), "does not fit")
    assert warned(load(frame, stop_words=["the", "don't"], tokeniser=1), '"don\'t", can never be tokens')
