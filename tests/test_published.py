"""What reports/ publishes opens whole and follows from its records. It is a snapshot, so ranks are not checked."""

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
    assert sum(file.stat().st_size for file in files) < 25_000_000
    assert [file for file in files if file.suffix == ".npz" and not file.name.startswith("scores-")] == []


def test_the_readme_shows_the_head_of_the_leaderboard():
    published = (ROOT / "reports/leaderboard/report/tables/overall.md").read_text(encoding="utf-8").splitlines()
    head = [line for line in published if line.startswith("|")][:7]
    assert "\n".join(head) in (ROOT / "README.md").read_text(encoding="utf-8")


def published(file, key):
    numbers = dict.fromkeys(["mean", "low", "high"], "")
    return pd.read_csv(file, keep_default_na=False, na_values=numbers).set_index(key).sort_index()


@pytest.mark.slow
@pytest.mark.filterwarnings("error::docgauge.errors.DocgaugeWarning")
@each_folder
def test_every_published_score_mean_and_interval_follows_from_the_records(folder):
    results = dg.load_results(folder)
    scores = results.to_frame().set_index([*IDENTITY, "seed"]).sort_index()
    pd.testing.assert_series_equal(scores.value, published(folder / "scores.csv", [*IDENTITY, "seed"]).value)

    expected = published(folder / "report/summary.csv", IDENTITY)[["status", "mean", "low", "high"]]
    summary = results.summary().set_index(IDENTITY).loc[expected.index, expected.columns]
    assert set(summary.status) <= {"done", "n/a", "missing"}
    # The snapshot gives ±0 to deterministic scores that kept no documents, which have no interval.
    is_unmeasured = expected.index.get_level_values("metric").isin(["npmi", "c_v", "unknown_share"])
    expected.loc[is_unmeasured & (expected.high - expected.low < 1e-12), ["low", "high"]] = float("nan")
    # Another processor rounds the bootstrap's float32 sums differently.
    pd.testing.assert_frame_equal(summary, expected, rtol=1e-4, atol=1e-6)


@pytest.mark.slow
def test_a_rerun_scores_within_the_published_intervals():
    sample = {"datasets": ["r8"], "models": ["lsa", "tfidf", "unigram"], "device": "cpu", "threads": 1}
    again = dg.run(ROOT / "benchmark/leaderboard.toml", **sample).summary().query("status == 'done' and task != 'cost'")
    then = published(ROOT / "reports/leaderboard/report/summary.csv", IDENTITY)
    both = again.merge(then, on=IDENTITY, suffixes=("", "_then"))
    assert len(both) > 40
    assert both[~both["mean"].between(both["low_then"] - 1e-9, both["high_then"] + 1e-9)].empty
