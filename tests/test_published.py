"""What reports/ publishes opens whole and follows from its records. It is a snapshot, so ranks are not checked."""

import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import docgauge as dg

ROOT = Path(__file__).parents[1]
FOLDERS = sorted(folder.parent for folder in ROOT.glob("reports/*/index"))
IDENTITY = ["dataset", "task", "metric", "target", "model"]

each_folder = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def test_the_folder_is_small_and_holds_no_weights():
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    tracked = subprocess.run(["git", "ls-files", "reports"], cwd=ROOT, capture_output=True, text=True, check=True)
    files = [ROOT / name for name in tracked.stdout.splitlines()]
    assert len(files) <= 500
    assert sum(file.stat().st_size for file in files) < 60_000_000
    assert [file for file in files if file.suffix == ".npz" and not file.name.startswith("scores-")] == []


def first_table(page):
    lines = re.search(r"(^\|.*\n)+", page.read_text(encoding="utf-8"), re.MULTILINE)[0].splitlines()
    headings, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return pd.DataFrame(rows, columns=headings).set_index("Model")


def test_the_readmes_scores_are_the_leaderboards():
    shown = first_table(ROOT / "README.md")
    whole = first_table(ROOT / "reports/leaderboard/report/tables/dataset-20ng.md")
    assert not shown.empty
    pd.testing.assert_frame_equal(shown, whole.loc[shown.index, shown.columns])


def published(folder):
    numbers = dict.fromkeys(["mean", "low", "high"], "")
    summary = pd.read_csv(folder / "report/summary.csv", keep_default_na=False, na_values=numbers)
    return summary.set_index(IDENTITY).sort_index()


@pytest.mark.slow
@pytest.mark.filterwarnings("error::docgauge.errors.DocgaugeWarning")
@each_folder
def test_every_published_mean_and_interval_follows_from_the_records(folder):
    results = dg.load_results(folder)
    expected = published(folder)[["status", "mean", "low", "high"]]
    summary = results.summary().set_index(IDENTITY).loc[expected.index, expected.columns]
    assert set(summary.status) <= {"done", "n/a", "missing"}
    # Another processor rounds the bootstrap's float32 sums differently.
    pd.testing.assert_frame_equal(summary, expected, rtol=1e-4, atol=1e-6)


@pytest.mark.slow
def test_a_rerun_scores_within_the_published_intervals():
    sample = {"datasets": ["r8"], "models": ["lsa", "tfidf", "unigram"], "device": "cpu", "threads": 1}
    again = dg.run(ROOT / "benchmark/leaderboard.toml", **sample).summary().query("status == 'done' and task != 'cost'")
    then = published(ROOT / "reports/leaderboard")
    both = again.merge(then, on=IDENTITY, suffixes=("", "_then"))
    assert len(both) > 40
    assert both[~both["mean"].between(both["low_then"] - 1e-9, both["high_then"] + 1e-9)].empty
