"""The result folder: few files, whatever is killed, copied or deleted by hand."""

import errno
import lzma
import os
import random
import shutil
import zipfile
from pathlib import Path

import pytest

import docgauge as dg
from docgauge.benchmark.running import exhibits
from docgauge.benchmark.store import packs
from docgauge.benchmark.store.folder import Store
from docgauge.benchmark.store.reading import read_entries
from docgauge.errors import DocgaugeWarning

pytestmark = pytest.mark.filterwarnings("error::docgauge.errors.DocgaugeWarning")


def records(folder):
    files = [file.relative_to(folder) for file in folder.rglob("*") if file.is_file()]
    return sorted(file for file in files if not {"weights", ".locks"} & set(file.parts))


def values(folder):
    return dg.load_results(folder).to_frame().values.tolist()


def test_the_number_of_files_grows_with_the_models_and_not_with_seeds_trials_or_runs(study):
    study.run(models=["projection", "descent"])
    before = len(records(study.out))
    for seeds in (2, 4):
        study.run(models=["projection", "descent"], seeds=seeds, trials=2)
    assert len(records(study.out)) == before == 6


def test_a_run_with_nothing_to_do_changes_no_file(study):
    def contents():
        return {file: (study.out / file).read_bytes() for file in records(study.out)}

    study.run(models="descent", trials=2, seeds=2)
    before = contents()
    study.run(models="descent", trials=2, seeds=2)
    assert contents() == before


def test_weights_stay_at_their_path(study):
    (entry,) = study.run(models="projection").entries
    assert dg.load_model(study.out / "jobs" / f"projection-{entry.fit.key}" / "weights" / "final").hidden == 4


def test_deleting_a_models_index_takes_it_out_and_a_run_brings_it_back(study):
    study.run(models=["projection", "counts"], seeds=2)
    before = study.scores()
    for file in study.out.glob("index/*-projection-*"):
        file.unlink()
    assert {entry.model for entry in read_entries([study.out])} == {"counts"}
    study.fits()
    study.run(models="projection", seeds=2)
    assert (study.fits(), study.scores()) == ([], before)


def test_a_plain_index_reads_the_same_and_a_run_compresses_it(study):
    study.run(models="projection", seeds=2)
    before = values(study.out)
    (compressed,) = study.out.glob("index/*")
    compressed.with_suffix("").write_bytes(lzma.decompress(compressed.read_bytes()))
    compressed.unlink()
    assert values(study.out) == before
    study.run(models="projection", seeds=2)
    assert (list(study.out.glob("index/*")), values(study.out)) == ([compressed], before)


def test_copied_folders_show_every_seed_at_once_and_the_later_run_of_each(study):
    study.run(models="projection", seeds=[0, 1], params={"projection": {"hidden": 1}}, out="a")
    study.run(models="projection", seeds=[1, 0, 2], out="b")
    study.run(models="projection", seeds=[3], out="c")
    for folder in "cba":
        shutil.copytree(folder, "merged", dirs_exist_ok=True)
    assert values("merged") == values("b") + values("c")


@pytest.mark.parametrize("step", range(12))
def test_a_kill_while_records_are_replaced_loses_nothing(study, monkeypatch, step):
    study.run(models="counts", tasks="knn")
    before, unlink, left = values(study.out), Path.unlink, iter(range(step))

    def fatal(file, missing_ok=False):
        # A kill leaves both the new file and those that it stands for.
        if file.suffix in (".json", ".npz", ".xz", ".zip") and file.exists() and next(left, None) is None:
            raise KeyboardInterrupt
        unlink(file, missing_ok)

    options = {"models": ["counts", "projection"], "tasks": ["knn", "retrieval"], "seeds": 2}
    with monkeypatch.context() as patch:
        patch.setattr(exhibits, "collect", lambda *_: {})
        patch.setattr(Path, "unlink", fatal)
        with pytest.raises(KeyboardInterrupt):
            study.run(**options)
    assert all(row in values(study.out) for row in before)
    monkeypatch.setattr(exhibits, "collect", lambda *_: {})
    study.run(**options)
    assert study.fits() == ["counts", "projection", "projection"]
    assert values(study.out) == study.run(**options, out=None).to_frame().values.tolist()


def test_packing_leaves_a_running_job_its_files(study, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Store, "pack", lambda self: None)
        study.run(models=["counts", "projection"])
    store, (running,) = Store(study.out), study.out.glob("jobs/counts-*")
    with store.lock(running.name):
        store.pack()
    assert list(study.out.glob("jobs/*/fit.json")) == [running / "fit.json"]


def test_an_old_record_in_a_small_pack_never_overtakes_its_successor(tmp_path, monkeypatch):
    monkeypatch.setattr(packs, "_SMALL_BYTES", 1000)
    monkeypatch.setattr(packs, "_LARGE_BYTES", 3000)
    incompressible = random.Random(0).randbytes(2100)
    old, large = tmp_path / "old", {tmp_path / f"jobs/{name}.npz": incompressible for name in "abc"}
    packs.Packs(old).add({old / "jobs/a.npz": b"old"})
    packs.Packs(tmp_path).add(large)
    shutil.copytree(old, tmp_path, dirs_exist_ok=True)
    packs.Packs(tmp_path).add({tmp_path / "tuning/d.json": b"{}"})
    assert packs.Packs(tmp_path).within(tmp_path / "jobs") == large
    assert len(list(tmp_path.glob("packs/*"))) == 3


def damage(folder, pattern):
    """Cuts a loose file short, or changes a byte of a packed one."""
    if loose := sorted(folder.glob(pattern)):
        loose[0].write_bytes(loose[0].read_bytes()[:-40])
        return
    (pack,) = folder.glob("packs/*")
    with zipfile.ZipFile(pack) as archive:
        member = next(each for each in archive.infolist() if Path(each.filename).match(pattern))
    content = bytearray(pack.read_bytes())
    content[member.header_offset + 30 + len(member.filename) + 20] ^= 0xFF
    pack.write_bytes(content)


@pytest.mark.parametrize(
    "pattern",
    [
        *("jobs/*/fit.json", "jobs/*/scores-*.json", "jobs/*/scores-*.npz", "tuning/*"),
        *("index/*", "datasets/*", "tasks/*", "packs/*"),
    ],
)
def test_a_damaged_record_is_mended_by_the_next_run(study, pattern, recwarn):
    study.run(models="descent", trials=2)
    before = study.scores()
    damage(study.out, pattern)
    with pytest.warns(DocgaugeWarning, match="damaged"):
        read_entries([study.out])
    study.run(models="descent", trials=2)
    assert study.scores() == before
    recwarn.clear()
    assert read_entries([study.out])[0].fit.curve
    assert not recwarn


def test_exhibits_of_older_code_are_collected_again_from_weights_and_never_by_training(study, monkeypatch):
    def shown(out):
        return study.run(models="projection", out=out).entries[0].fit.exhibits

    before = shown("kept")
    shutil.copytree("kept", "cloned", ignore=shutil.ignore_patterns("weights"))
    study.fits()
    monkeypatch.setattr(exhibits, "collect", lambda *_: {"topics": [["mended"]]})
    assert shown("kept") == before
    monkeypatch.setattr(exhibits, "VERSION", 2)
    assert (shown("kept"), shown("cloned"), study.fits()) == ({"topics": [["mended"]]}, before, [])


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_is_named_and_the_run_goes_on(study, monkeypatch, code):
    def refuse(*arguments):
        raise OSError(code, os.strerror(code))

    study.run(models="projection", trials=2, out="usual")
    monkeypatch.setattr("fcntl.flock", refuse)
    with pytest.warns(DocgaugeWarning, match="has no locks .* only one run at a time"):
        study.run(models="projection", trials=2)
    assert study.scores() == study.scores("usual")
