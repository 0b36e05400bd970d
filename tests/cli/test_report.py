import pandas as pd
import pytest

import docgauge as dg
from docgauge.cli import main


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code, *capsys.readouterr()


@pytest.fixture
def runs(toy, tmp_path, monkeypatch):
    """Two folders that share `lsa`, at two sizes, and have no figures to draw."""
    monkeypatch.setattr("docgauge.reports.contents.Contents._figures", lambda _: ({}, {}))
    monkeypatch.setattr("docgauge.benchmark.running.exhibits._map", lambda _: {})
    for name, hidden, other in (("a", 1, "tfidf"), ("b", 5, "random")):
        dg.run(
            models=[dg.create_model("lsa", hidden=hidden), other], datasets=[toy], tasks=["knn"], out=tmp_path / name
        )
    return tmp_path / "a", tmp_path / "b"


@pytest.mark.filterwarnings("ignore:The folders ran lsa")
def test_report_merges_folders(runs, tmp_path, capsys):
    status, out, _ = command(capsys, "report", *runs, "--out", tmp_path / "both")
    assert status == 0
    for model in ("lsa", "tfidf", "random"):
        assert model in out
        assert model in (tmp_path / "both/leaderboard.tex").read_text("utf-8")
    stored = pd.read_csv(tmp_path / "both/scores.csv")
    assert list(stored["value"]) == pytest.approx(list(dg.load_results(*runs).to_frame()["value"]))


def test_diff_names_the_change_and_its_cause(runs, capsys):
    status, out, _ = command(capsys, "diff", *runs)
    assert status == 0
    assert "hidden: 1 → 5 (lsa on toy)" in out
    assert "3 scores (better: 1, gone: 1, new: 1)" in out


@pytest.mark.parametrize(("folders", "message"), [(["none"], "holds no results"), (["a", "b"], "--out")])
def test_bad_folders_get_one_message(folders, message, tmp_path, capsys):
    status, _, error = command(capsys, "report", *(tmp_path / name for name in folders))
    assert status == 2
    assert message in error
