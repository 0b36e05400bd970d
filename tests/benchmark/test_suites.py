import pytest

from docgauge.benchmark.planning.suite import study_of
from docgauge.benchmark.store.reading import read_suites
from docgauge.errors import InputError

SUITE = """
title = "A study"
seeds = [3, 5]
keep_weights = false

[[datasets]]
name = "toy"
source = "toy.csv"

[[datasets]]
name = "raw"
source = "carded"
options = { counts = "raw" }
models = ["descent"]

[[models]]
name = "p-{hidden}"
model = "projection"
grid = { hidden = [2, 6] }

[[models]]
name = "descent"
params = { epochs = 2 }
on.raw.params = { epochs = 3 }

[[tasks]]
name = "knn"
datasets = ["toy"]

[[tasks]]
name = "in-order"
task = "perplexity"
settings = { order = "text" }
selection = "precision"
models = ["descent"]

[[tasks]]
name = "transfer"
settings = { targets = ["raw"] }
datasets = ["toy"]
models = ["descent"]

[[claims]]
statement = "Six beat two"
better = "p-6"
than = "p-2"
task = "knn"
"""


@pytest.fixture
def suite(study, monkeypatch):
    """Run from outside its study, whose plugins and cards must be found all the same."""
    (study.folder / "datasets").mkdir()
    (study.folder / "datasets" / "carded.toml").write_text('path = "../toy.csv"\n')
    monkeypatch.chdir(study.log)
    return study.suite(SUITE)


def test_variants_restrictions_and_overrides(study, suite):
    entries = study.run(suite).entries
    assert {entry.seed for entry in entries} == {3, 5}
    first = {(entry.dataset.name, entry.model, entry.task): entry for entry in entries if entry.seed == 3}
    assert {place: entry.status for place, entry in first.items()} == {
        ("raw", "descent", "in-order"): "done",
        ("toy", "descent", "in-order"): "n/a",
        ("toy", "descent", "knn"): "done",
        ("toy", "descent", "transfer"): "done",
        ("toy", "p-2", "knn"): "done",
        ("toy", "p-6", "knn"): "done",
    }
    in_order = first["raw", "descent", "in-order"]
    assert (in_order.task_info.name, in_order.settings, in_order.selection) == (
        "perplexity",
        {"order": "text"},
        "precision",
    )
    assert (in_order.fit.params["epochs"], first["toy", "descent", "knn"].fit.params["epochs"]) == (3, 2)
    assert first["toy", "p-6", "knn"].fit.params["hidden"] == 6
    assert {score.target for score in first["toy", "descent", "transfer"].scores} == {"raw"}
    assert not list(study.out.glob("jobs/*/weights"))
    (stored,) = read_suites([study.out])
    assert (stored["name"], stored["claims"][0]["statement"]) == ("suite", "Six beat two")


def test_a_suite_is_narrowed_or_extended_and_its_parts_add_up(study, suite):
    entries = study.run(suite, datasets="toy", models=["projection", "counts"], seeds=[3]).entries
    assert [entry.model for entry in entries] == ["counts", "p-2", "p-6"]
    study.run(suite, datasets="toy")
    study.run(suite, datasets="raw")
    study.fits()
    study.run(suite)
    assert study.fits() == []


def test_a_dry_run_lists_what_is_done_and_writes_nothing(study, suite, capsys):
    assert study.command(f"{suite} --dry-run --out {study.out}") == 0
    assert "In all: 8 to train." in capsys.readouterr().out
    assert not study.out.exists()
    study.run(suite, models="p-2")
    study.command(f"{suite} --dry-run --out {study.out}")
    assert "In all: 2 done, 6 to train." in capsys.readouterr().out
    study.command(f"{suite} --dry-run --out {study.out} --models p-2 --trials 4")
    assert "In all: 1 to tune, 2 after tuning." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds = [3, 5]", "seds = 2", "Did you mean 'seeds'"),
        ("seeds = [3, 5]", "seeds = 0", "seeds: give a number"),
        ("seeds = [3, 5]", "seeds = [3, 3]", "listed twice"),
        ("seeds = [3, 5]", "seeds = [3", "not valid TOML"),
        ("grid =", "gird =", "models #1: Unknown key 'gird'"),
        ('model = "projection"', 'model = "projektion"', "Did you mean 'projection'"),
        ('model = "projection"', "model = 3", "3 is not a model"),
        ("hidden = [2, 6]", "hidden = [2, 6, 2]", "2 models named 'p-2'"),
        ("epochs = 3", "epoch = 3", "Did you mean 'epochs'"),
        ("epochs = 3", "seed = 3", "the seed is not set as a parameter"),
        ("on.raw", "on.rae", "Did you mean 'raw'"),
        ("on.raw.params = { epochs = 3 }", "space = { rate = { low = 2, high = 1 } }", "low < high"),
        ("on.raw.params = { epochs = 3 }", "space = { hidden = { low = 1.0, high = 9.0 } }", "search space allows"),
        ("on.raw.params = { epochs = 3 }", "space = { epochs = [1, 2] }", "'epochs' is fixed"),
        ("on.raw.params = { epochs = 3 }", "space = { rat = [1, 2] }", "Did you mean 'rate'"),
        ('order = "text"', 'order = "txet"', "perplexity.order cannot be 'txet'"),
        ('targets = ["raw"]', 'targets = ["nowhere"]', "Unknown dataset 'nowhere'"),
        ('counts = "raw"', 'count = "raw"', "counts"),
        ('source = "carded"', 'source = "gone.csv"', "gone.csv"),
        ('than = "p-2"', 'than = "p-3"', "Unknown model 'p-3'"),
    ],
)
def test_a_fault_anywhere_in_a_suite_is_refused_before_any_training(study, suite, old, new, message):
    with pytest.raises(InputError, match=message):
        study.run(study.suite(SUITE.replace(old, new)))
    assert study.fits() == []
    assert not study.out.exists()


def test_a_claim_waits_for_the_datasets_that_have_not_run(study, suite):
    everywhere = study.suite(SUITE.replace('name = "knn"\ndatasets = ["toy"]', 'name = "knn"'), "everywhere")

    def why(file):
        return study.run(file, datasets="toy", tasks="knn", out=None).tables()["claims"]["Why"][0]

    assert "No test on raw: not run." in why(everywhere)
    assert "raw" not in why(suite)
    page = study.run(suite, datasets="toy")._contents.files()["leaderboard.md"].decode()
    assert "The suite has not been run on raw." in page


@pytest.mark.parametrize(
    ("suite", "root"),
    [
        ("benchmark/a.toml", ""),
        ("benchmark/quality/a.toml", ""),
        ("benchmark/quality/old/a.toml", ""),
        ("benchmark/mine/a.toml", "benchmark/mine"),
        ("elsewhere/a.toml", "elsewhere"),
    ],
)
def test_a_suites_study_is_the_folder_above_benchmark_unless_it_lies_in_a_study_of_its_own(tmp_path, suite, root):
    (tmp_path / "benchmark/mine/models").mkdir(parents=True)
    assert study_of(tmp_path / suite) == tmp_path / root
