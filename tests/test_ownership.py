"""No command replaces or deletes a file that docgauge did not write."""

import errno
import hashlib
import json
import os
from pathlib import Path

import numpy as np
import pytest

import docgauge as dg
from docgauge import ownership
from docgauge.cli import main
from docgauge.ownership import Ledger
from docgauge.reports.contents import Contents

RUN = "run --models tfidf --tasks knn --datasets"


@pytest.fixture
def command(tmp_path, toy_csv, monkeypatch, capsys):
    """Runs a command line beside toy.csv, in this process. Returns its exit status and standard error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Contents, "_figures", lambda _: ({}, {}))
    monkeypatch.setattr("docgauge.benchmark.running.exhibits.collect", lambda *_: {})
    monkeypatch.setattr("docgauge.benchmark.running.runner.open_executor", inline)

    def run(line):
        with pytest.raises(SystemExit) as stopped:
            main(line.split())
        return stopped.value.code, capsys.readouterr().err

    return run


def inline(resources, time_limit):
    from docgauge.benchmark.running.executors.inline import Inline

    return Inline("cpu")


def mine(path, content="mine"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content)


def contents(folder="."):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@pytest.mark.parametrize("name", ["paper.tex", "references.bib", "index.html", "tables/datasets.tex", "scores.csv"])
def test_a_report_replaces_none_of_a_papers_own_files(command, name):
    dg.run(models="tfidf", tasks="knn", datasets="toy.csv", out="out")
    mine(f"paper/{name}")
    before = contents("paper")
    status, message = command("report out --out paper")
    assert (status, contents("paper")) == (2, before)
    assert f"paper/{name} would be replaced, but docgauge did not write it" in message


@pytest.mark.parametrize("name", ["scores.csv", "report/paper.tex", "report/figures/retrieval.pdf", "report"])
def test_a_run_refuses_before_it_trains_or_writes_anything(command, name):
    mine(name, Path("toy.csv").read_text())
    before = contents()
    status, message = command(f"{RUN} {name if name == 'scores.csv' else 'toy.csv'} --out .")
    assert (status, contents()) == (2, before)
    assert name in message


def test_a_run_leaves_alone_the_users_files_in_folders_that_it_also_uses(command):
    names = ["jobs/mine/fit.json", "tuning/notes.json", "index/terms.json", "suites/a.json", "packs/old.zip"]
    for name in [*names, ".gitignore", "report/notes.txt", "report/.manifest.json"]:
        mine(name, '{"format": 9}')
    before = contents()
    for seeds in (1, 2):
        status, message = command(f"{RUN} toy.csv --models lsa --trials 2 --seeds {seeds} --out .")
        assert (status, "damaged" in message) == (0, False)
    assert before.items() <= contents().items()


def test_an_edited_report_is_kept_and_an_untouched_one_is_renewed(command):
    assert command(f"{RUN} toy.csv --out out")[0] == 0
    mine("out/report/figures/own.png")
    page = Path("out/report/leaderboard.md")
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))  # As git does on Windows.
    assert command(f"{RUN} toy.csv --models random --out out")[0] == 0
    assert "random" in page.read_text()
    page.write_text(edited := page.read_text() + "My own remark.")
    status, message = command(f"{RUN} toy.csv --models lsa --out out")
    assert (status, page.read_text(), Path("out/report/figures/own.png").exists()) == (2, edited, True)
    assert "edited since" in message
    assert not list(Path("out").glob("jobs/lsa-*"))


def test_a_report_of_the_first_release_is_ours(tmp_path):
    old = {"paper.tex": "old", "tables/gone.tex": "old", "tables/edited.tex": "old", "../outside.tex": "old"}
    for name, content in (old | {"tables/edited.tex": "mine"}).items():
        mine(tmp_path / "report" / name, content)
    hashes = {name: hashlib.sha256(content.encode()).hexdigest()[:32] for name, content in old.items()}
    mine(tmp_path / "report/.manifest.json", json.dumps({"version": 1, "results": "then", "files": hashes}))
    Ledger(tmp_path / "report").write_report({"paper.tex": b"new"}, "now")
    left = {file.name: content for file, content in contents(tmp_path).items() if file.name != ownership.LEDGER}
    assert left == {"paper.tex": b"new", "edited.tex": b"mine", "outside.tex": b"old"}


def test_a_report_that_was_cut_short_is_still_ours(tmp_path, monkeypatch):
    Ledger(tmp_path).write_report({"a": b"1", "b": b"1"}, "first")
    write = ownership.write_bytes

    def dying(file, content):
        if file.name == "b":
            raise KeyboardInterrupt
        write(file, content)

    with monkeypatch.context() as patch:
        patch.setattr(ownership, "write_bytes", dying)
        with pytest.raises(KeyboardInterrupt):
            Ledger(tmp_path).write_report({"a": b"2", "b": b"2"}, "second")
    assert not Ledger(tmp_path).holds_report("second")
    Ledger(tmp_path).write_report({"a": b"3", "b": b"3"}, "third")
    assert Ledger(tmp_path).holds_report("third")


@pytest.mark.parametrize("name", ["model.json", "search-index.npz"])
def test_train_replaces_only_a_model_of_ours(command, monkeypatch, name):
    for _ in range(2):
        assert command("train tfidf toy.csv --out ours")[0] == 0
    mine(f"theirs/{name}")
    monkeypatch.setattr("docgauge.benchmark.running.harness.train", lambda *_, **__: pytest.fail("it trained"))
    assert (command("train tfidf toy.csv --out theirs")[0], list(contents("theirs").values())) == (2, [b"mine"])


@pytest.mark.parametrize("suffix", [".npy", ".csv", ".parquet"])
def test_embed_replaces_only_embeddings_of_ours(command, suffix):
    command("train tfidf toy.csv --out model")
    for _ in range(2):
        assert command(f"embed model toy.csv --out ours{suffix}")[0] == 0
    with open(f"theirs{suffix}", "wb") as stream:
        np.save(stream, np.eye(3))
    assert command(f"embed model toy.csv --out theirs{suffix}")[0] == 2
    assert np.load(f"theirs{suffix}").shape == (3, 3)
    os.remove(ownership.LEDGER)  # The first release kept none.
    assert command(f"embed model toy.csv --out ours{suffix}")[0] == (2 if suffix == ".npy" else 0)


@pytest.mark.parametrize(
    ("line", "path"),
    [("report out --out paper", "paper/"), ("train tfidf toy.csv --out new", "new/"), (f"{RUN} toy.csv --out b", "b/")],
)
def test_a_failed_write_names_its_path_and_exits_with_1(command, monkeypatch, line, path):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    command(f"{RUN} toy.csv --out out")
    monkeypatch.setattr(os, "fsync", full)
    status, message = command(line)
    assert status == 1
    assert path in message
    assert "No space left" in message
    assert ".part" not in message


@pytest.mark.parametrize("line", ["report out --out paper", f"{RUN} toy.csv --out paper"])
def test_a_users_own_copy_of_the_scores_is_kept(command, line):
    command(f"{RUN} toy.csv --out out")
    mine("paper/scores.csv", extended := Path("out/scores.csv").read_text() + "toy,by hand,0,knn,accuracy,0.9\n")
    assert (command(line)[0], Path("paper/scores.csv").read_text()) == (2, extended)


def test_the_scores_beside_a_report_are_renewed_until_they_are_edited(command):
    for models in ("tfidf", "random"):
        command(f"{RUN} toy.csv --models {models} --out out")
        assert command("report out --out paper")[0] == 0
    mine("paper/scores.csv", edited := Path("paper/scores.csv").read_text().replace("random", "chance"))
    assert (command("report out --out paper")[0], Path("paper/scores.csv").read_text()) == (2, edited)


@pytest.mark.parametrize("name", ["train.jsonl", "vocabulary.txt"])
def test_an_export_is_repeated_until_it_is_edited(command, name):
    for _ in range(2):
        assert command("data toy.csv --export rows")[0] == 0
    mine(f"rows/{name}")
    assert (command("data toy.csv --export rows")[0], Path("rows", name).read_text()) == (2, "mine")
