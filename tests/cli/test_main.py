"""What holds for every command: its output suits any console, and a failed write is one line and status 1."""

import io
import resource
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from docgauge.cli import main
from docgauge.cli.app import build_app

STORED = Path(__file__).parents[1] / "release/stored"
COMMANDS = [command.name for command in build_app().registered_commands]


def status(line):
    with pytest.raises(SystemExit) as ended:
        main(line.split())
    return ended.value.code


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A corpus, a plugin, a saved model and results, all with names and words that Windows-1252 lacks."""
    folder = tmp_path_factory.mktemp("study")
    rows = ["море,рыба волна берег", "море,волна рыба", "лес,ель берёза гриб", "лес,гриб ель"] * 6
    (folder / "новости.csv").write_text("\n".join(["label,text", *rows]), encoding="utf-8")
    (folder / "models").mkdir()
    plugin = 'import docgauge as dg\nclass Пустая(dg.Model):\n    """Модель."""\n    def fit(self, *_): self.нет'
    (folder / "models/empty.py").write_text(plugin, encoding="utf-8")
    suite = 'datasets = ["новости.csv"]\nmodels = [{ name = "модель", model = "random" }]\ntasks = ["coherence"]\n'
    (folder / "suite.toml").write_text(suite, encoding="utf-8")
    shutil.copytree(STORED / "results", folder / "released")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert status("train lsa новости.csv --set hidden=2 --out модель") == 0
        assert status("run suite.toml --out итоги") == 0
    return folder


@pytest.fixture(autouse=True)
def in_the_study(study, monkeypatch):
    monkeypatch.chdir(study)


@pytest.fixture(params=["cp1252", "ascii"])
def console(request, monkeypatch):
    """Runs a command on a console of that encoding, and returns its status and its output."""

    def run(line):
        stream = io.TextIOWrapper(io.BytesIO(), request.param, write_through=True)
        monkeypatch.setattr(sys, "stdout", stream)
        return status(line), stream.buffer.getvalue().decode(request.param)

    return run


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_is_shown_on_a_narrow_console(command, console):
    code, printed = console(f"{command} --help")
    assert (code, "Usage" in printed) == (0, True)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("data новости.csv", 0),
        ("list models", 0),
        ("check пустая", 1),
        ("init новое", 0),
        ("train tfidf новости.csv --out другая", 0),
        ("embed модель новости.csv --out векторы.npy", 0),
        ("search модель рыба", 0),
        ("topics модель", 0),
        ("neighbors модель рыба", 0),
        ("run suite.toml --dry-run", 0),
        ("run suite.toml --out итоги", 0),
        ("report итоги", 0),
        ("diff итоги released", 0),
    ],
)
def test_a_character_that_the_console_lacks_is_shown_by_its_code(line, expected, console):
    code, printed = console(line)
    assert code == expected
    assert "\\u04" in printed


@contextmanager
def full_disk():
    """Every write to a file fails, with an error that names no file."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(
    "line",
    [
        "init {}",
        "data новости.csv --export {}",
        "train lsa новости.csv --set hidden=2 --out {}",
        "embed модель новости.csv --out {}.npy",
        "embed модель новости.csv --out {}.csv",
        "embed модель новости.csv --out {}.parquet",
        "run --models random --datasets новости.csv --out {}",
        "report итоги --out {}",
    ],
)
def test_a_failed_write_names_its_path_and_exits_with_1(line, tmp_path, capsys):
    with full_disk():
        code = status(line.format(tmp_path / "target"))
    last = capsys.readouterr().err.splitlines()[-1]
    assert code == 1, last
    assert last.startswith("Error: ")
    assert "File too large" in last
    assert str(tmp_path / "target") in last
