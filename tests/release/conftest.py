import shutil
from pathlib import Path

import pytest

from docgauge.cli import main


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A copy of the release's study, as the working directory."""
    folder = shutil.copytree(Path(__file__).parent / "study", tmp_path / "study")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def docgauge(capsys):
    """Runs a command, checks its exit status, and returns what it printed."""

    def run(*arguments, status=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return printed.out

    return run
