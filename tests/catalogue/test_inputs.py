"""A plugin's key follows the files that it reads, and no others."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import docgauge as dg
from docgauge.benchmark.registry import task_class
from docgauge.catalogue.inputs import inputs_digest

PLUGIN = """
import functools, glob, json, logging, os
from importlib import resources
from pathlib import Path
import numpy as np
import docgauge as dg

HERE = Path(__file__).resolve().parent
FILES = {{"en": "w.txt"}}

def beside(name):
    return HERE / name

def note(path, text):
    with open(path, "a") as stream:
        stream.write(text)

class Reader(dg.Model):
    {field}

    def fit(self, train, dev=None):
        {code}

    def embed(self, corpus):
        return corpus.counts
"""


def plugin(write, field="", code="pass"):
    write("models/reader.py", PLUGIN.format(field=field, code=code))


def digest(**params):
    return dg.create_model("reader", **params).inputs_digest()


def follows(write, file, **params):
    write(file, "1")
    before = digest(**params)
    write(file, "2")
    return digest(**params) != before


@pytest.mark.parametrize(
    ("field", "file"),
    [
        ('source: str = "data/w.txt"', "data/w.txt"),
        ('source: Path = Path("data/w [1].txt")', "data/w [1].txt"),
        ('source: list[str] = ["absent", "w"]', "w"),
        ('source: dict[str, tuple[Path, ...]] = {"a": ("data/w.txt",)}', "data/w.txt"),
        ('source: str | None = "data"', "data/deep/w.txt"),
        ('source: str = "w.txt"', "models/w.txt"),
        ('source: str = "~/w.txt"', "home/w.txt"),
    ],
)
def test_a_file_that_a_setting_names_counts(write, monkeypatch, tmp_path, field, file):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    plugin(write, field)
    assert follows(write, file)


@pytest.mark.parametrize(
    ("code", "file"),
    [
        ('np.loadtxt(HERE / "w.txt")', "models/w.txt"),
        ('Path(__file__).with_name("w").read_text()', "models/w"),
        ('Path(__file__).with_suffix(".txt").open("rb")', "models/reader.txt"),
        ('open(os.path.join(os.path.dirname(os.path.abspath(__file__)), "data", "w.txt"))', "models/data/w.txt"),
        ('open(os.path.dirname(__file__) + "/w.txt")', "models/w.txt"),
        ('open(Path(__file__).parents[1] / "data" / "w.txt")', "data/w.txt"),
        ('open("models/w.txt")', "models/w.txt"),
        ('open(HERE / f"stop-{self.language}.txt")', "models/stop-en.txt"),
        ('open(HERE / f"size-{len(train)}.txt")', "models/size-9.txt"),
        ('open(HERE / "{}.txt".format(self.language))', "models/en.txt"),
        ('open("%s/w.txt" % HERE)', "models/w.txt"),
        ('open("{}/{}.txt".format(HERE, self.language))', "models/en.txt"),
        ("open(HERE / FILES[self.language])", "models/w.txt"),
        ('[each.read_text() for each in sorted(HERE.glob("*.txt"))]', "models/w.txt"),
        ('[open(each) for each in glob.glob(str(HERE / "parts" / "*"))]', "models/parts/w"),
        ('load_encoder(str(HERE / "encoder"))', "models/encoder/weights.bin"),
        ('(resources.files(__package__) / "w.txt").read_text()', "models/w.txt"),
        ('self._file = HERE / "w.txt"; open(self._file)', "models/w.txt"),
        ('open(beside("w.txt")); open(beside("fits.txt"), "a")', "models/w.txt"),
        ('open(HERE / "w.txt"); open(HERE / f"{len(train)}.txt", "w")', "models/w.txt"),
        ('file = HERE / "w.txt"; np.save(file.with_suffix(".npy"), np.loadtxt(file))', "models/w.txt"),
        ('file = str(HERE / "w.txt"); open(file); note("fits.txt", file); json.dump([file], log)', "models/w.txt"),
    ],
)
def test_a_file_that_the_source_names_counts(write, code, file):
    plugin(write, 'language: str = "en"', code)
    assert follows(write, file)
    assert not follows(write, "models/notes.md")


@pytest.mark.parametrize(
    ("field", "code", "file"),
    [
        ("", 'open(HERE / "fits.txt", "a")', "models/fits.txt"),
        ("", '(HERE / "fits.txt").open(mode="w")', "models/fits.txt"),
        ("", 'note(beside("fits.txt"), "fit")', "models/fits.txt"),
        ("", 'file = HERE / "count"; file.write_text(file.read_text() + "x")', "models/count"),
        ("", 'file = HERE / "cache.npy"; np.load(file) if file.exists() else np.save(file, 1)', "models/cache.npy"),
        ("", 'file = HERE / "cache" / f"{len(train)}.npy"; np.load(file); np.save(file, 1)', "models/cache/9.npy"),
        ("", 'logging.basicConfig(filename="fits.txt")', "fits.txt"),
        ('log: str = "fits.txt"', 'open(self.log, "a")', "fits.txt"),
        ('kept: Path = Path("kept")', 'np.savez(self.kept / f"{self.seed}.npz")', "kept/0.npz"),
        ('kept: str = "kept"', "download(cache_dir=self.kept)", "kept/a/b"),
        ('folder: str = "."', "pass", "reports/scores.csv"),
        ("", 'print("test", f"{train}/{dev}", f"{train}.{dev}", HERE, __file__)', "test/w.txt"),
        ("", "open(HERE / train.name)", "models/other.txt"),
    ],
)
def test_what_it_writes_or_does_not_name_leaves_its_released_key(write, field, code, file):
    plugin(write, field, code)
    write(file, "1")
    assert digest() == ""


def test_the_rest_of_its_file_is_not_the_plugins(write):
    rest = "class Other(dg.Model):\n  def fit(self, train): open('w.txt')\nif __name__ == '__main__': open('w.txt')"
    write("models/reader.py", PLUGIN.format(field="", code="pass") + rest + "\ndef main(): dg.run(datasets='w.txt')")
    write("w.txt", "1")
    assert digest() == ""
    assert dg.create_model("other").inputs_digest()


def test_the_shipped_plugins_keep_their_released_keys(pytestconfig, monkeypatch):
    monkeypatch.chdir(pytestconfig.rootpath)
    assert [dg.create_model(name).inputs_digest() for name in ("nmf", "prodlda")] == ["", ""]


def test_a_study_may_move(write, tmp_path, monkeypatch):
    plugin(write, code='open(HERE / "w.txt")')
    write("models/w.txt", "1")
    here = digest()
    shutil.copytree(tmp_path / "models", tmp_path / "moved" / "models")
    monkeypatch.chdir(tmp_path / "moved")
    assert digest() == here != ""


def test_the_source_counts_as_it_was_loaded(write, tmp_path):
    plugin(write, code='open(HERE / "w.txt")')
    write("models/w.txt", "1")
    model = dg.create_model("reader")
    (tmp_path / "models" / "reader.py").unlink()
    assert model.inputs_digest()


def test_a_notebooks_class_and_a_task_follow_their_files(write):
    file = write("w.txt", "1")

    def weights():
        return np.loadtxt(file)

    class Cell(dg.Model):
        def fit(self, train, dev=None):
            self.weights_ = weights()

    write("benchmark/tasks/gold.py", "import docgauge\nclass Gold(docgauge.Task): pairs: str = 'w.txt'")
    plugins = [Cell(), task_class("gold")()]
    before = list(map(inputs_digest, plugins))
    file.write_text("2")
    assert all(old != new for old, new in zip(before, map(inputs_digest, plugins), strict=True))


@pytest.mark.parametrize("reader", ["models/width.py", "models/_sizes.py"])
def test_an_edited_file_gives_a_new_score_though_it_is_read_at_import(write, toy, reader):
    reading = "from pathlib import Path\nSIZE = int(Path(__file__).with_name('size.txt').read_text())\n"
    write("models/_sizes.py", reading)
    head = reading if reader == "models/width.py" else "from _sizes import SIZE\n"
    body = """
import docgauge as dg
class Width(dg.Model):
    def fit(self, train, dev=None):
        with open("fits.txt", "a") as log:
            log.write("x")
    def embed(self, corpus):
        return corpus.counts[:, :SIZE]
"""
    write("models/width.py", head + body)

    def run(size):
        write("models/size.txt", size)
        frame = dg.run(models="width", datasets=[toy], tasks="knn", seeds=1, out="out").to_frame()
        return frame.query("metric == 'accuracy'").value.item(), Path("fits.txt").read_text()

    narrow, _ = run("1")
    held = dg.create_model("width")
    wide, fits = run("29")
    assert narrow < 0.6 < 0.9 < wide
    assert run("29") == (wide, fits)
    assert held.inputs_digest() != dg.create_model("width").inputs_digest()


def test_an_edited_file_gives_a_task_a_new_score(write, toy):
    task = """
    import docgauge as dg
    class Gold(dg.Task):
        file: str = "gold.txt"
        def score(self, subject):
            with open(self.file) as stream:
                return [dg.Score("gold", float(stream.read()))]
    """
    write("benchmark/tasks/gold.py", task)
    for value in (1, 2):
        write("gold.txt", str(value))
        frame = dg.run(models="random", datasets=[toy], tasks="gold", seeds=1, out="out").to_frame()
        assert frame.value.tolist() == [value]
