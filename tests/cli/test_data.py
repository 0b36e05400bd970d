import inspect
import json

import pytest

import docgauge as dg
from docgauge.cli import main
from docgauge.cli.data import COMMANDS
from docgauge.datasets.options import NAMES


@pytest.fixture
def data(capsys):
    def data(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["data", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return data


def test_options_mean_what_they_mean_in_python(data, toy_csv):
    flags = "--vocabulary-size all --stop-words none --counts raw --min-df 2 --max-df 0.4 --test-size 30 --no-lowercase"
    status, out, _ = data(toy_csv, "--json", *flags.split())
    expected = dg.load_dataset(
        toy_csv,
        vocabulary_size=None,
        stop_words=None,
        counts="raw",
        min_df=2,
        max_df=0.4,
        test_size=30,
        lowercase=False,
    )
    assert (status, json.loads(out)["fingerprint"]) == (0, expected.fingerprint)
    assert set(NAMES) - inspect.signature(COMMANDS["data"]).parameters.keys() == {"keep_blank"}


def test_the_summary_shows_labels_as_text(data, toy_csv):
    toy_csv.write_text(toy_csv.read_text().replace("farm,", "[red]\x1b[2J:smile:,"))
    status, out, err = data(toy_csv)
    assert (status, err) == (0, "")
    assert ["Documents", "129", "15", "36"] in [line.split() for line in out.splitlines()]
    assert all(part in out for part in ("[red]", ":smile:", dg.load_dataset(toy_csv).fingerprint))
    assert "\x1b" not in out


def test_export(data, toy_csv, tmp_path):
    assert data(toy_csv, "--export", tmp_path / "out")[0] == 0
    rows = [json.loads(line) for line in (tmp_path / "out/test.jsonl").read_text().splitlines()]
    loaded = dg.load_dataset(toy_csv)
    assert [(row["text"], row["label"]) for row in rows] == list(
        zip(loaded.test.texts, loaded.labels.test, strict=True)
    )


def test_bad_input_is_one_message_and_status_2(data):
    status, out, err = data("imbd")
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert "Did you mean 'imdb'" in err
