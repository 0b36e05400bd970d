import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import docgauge as dg
from docgauge.cli import main
from docgauge.reports.results import Results


class Study:
    """A working directory with toy.csv and the plugins of study/models/tiny.py."""

    def __init__(self, folder):
        self.folder, self.out, self.log = folder, folder / "out", folder / "log"
        self.processes = []

    def run(self, suite=None, **options):
        defaults = {} if suite else {"datasets": ["toy.csv"], "tasks": ["retrieval"]}
        return dg.run(suite, **{"out": self.out} | defaults | options)

    def command(self, line):
        """The exit status of `docgauge run LINE`."""
        with pytest.raises(SystemExit) as stopped:
            main(["run", *line.split()])
        return stopped.value.code

    def start(self, line):
        """`docgauge run LINE` in a process of its own."""
        command = [sys.executable, "-m", "docgauge", "run", *line.split()]
        # A shell's background job ignores Ctrl-C, and its children would too unless it has a handler.
        inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        signal.signal(signal.SIGINT, inherited)
        return self.processes[-1]

    def suite(self, text, name="suite"):
        (file := self.folder / "benchmark" / f"{name}.toml").parent.mkdir(exist_ok=True)
        file.write_text(text)
        return file

    def events(self, kind):
        """What the models noted under `kind`: (the words that follow, process id)."""
        lines = (self.log / "events").read_text().splitlines()
        return [(" ".join(words[1:-1]), int(words[-1])) for words in map(str.split, lines) if words[:1] == [kind]]

    def fits(self):
        """The models that were fitted since the last call."""
        names = [name for name, _ in self.events("fit")]
        (self.log / "events").write_text("")
        return names

    def scores(self, folder=None):
        return Path(folder or self.out, "scores.csv").read_text()

    def wait_for(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)


@pytest.fixture
def study(tmp_path, toy_csv, monkeypatch):
    shutil.copytree(Path(__file__).parent / "study", tmp_path, dirs_exist_ok=True)
    made = Study(tmp_path)
    made.log.mkdir()
    (made.log / "events").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TINY_LOG", str(made.log))
    monkeypatch.setenv("DOCGAUGE_THREADS", "1")
    # Drawing figures would take most of each test's time.
    monkeypatch.setattr(Results, "write", lambda self, folder: None)
    yield made
    for process in made.processes:
        process.kill()
        process.communicate()
