import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from docgauge.benchmark.metric import declared
from docgauge.benchmark.registry import built_in_task
from docgauge.benchmark.score import Score
from docgauge.benchmark.store.entries import DatasetInfo, Entry
from docgauge.benchmark.store.records import Fit, Reason
from docgauge.reports.results import Results

AWKWARD = ["a_b & 100%", "<script>alert(1)</script>", "x|y", "$x$", "=1+1", "čaj", "[red]\\d{#}", "_中文 ~^--"]


@pytest.fixture(scope="session")
def invent():
    return runpy.run_path(Path(__file__).parents[2] / "benchmark/speed/invented_results.py")["invent"]


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(scope="session")
def study(invent):
    """Three seeds of every task, in which every kind of name is awkward and each kind of gap occurs."""
    entries = invent(["docnade", "idocnade", *AWKWARD[:6], "tfidf"], {"r8": (80, 4), AWKWARD[6]: (60, 3)}, 3, AWKWARD)
    return [
        replace(entry, status="failed", scores=(), reason=Reason(text="<b>$diverged$ & lost</b>"))
        if (entry.dataset.name, entry.model, entry.seed) == ("r8", "x|y", 1)
        else entry
        for entry in entries
        if (entry.dataset.name, entry.model) != (AWKWARD[6], "$x$")
    ]


@pytest.fixture(scope="session")
def suite():
    return {
        "title": "Study <1> & $2$",
        "published": [{"model": "docnade", "task": "retrieval", "values": {"r8": 0.88}, "source": "Table_1"}],
        "claims": [{"statement": "100% <better>", "better": "docnade", "than": "tfidf", "task": "retrieval"}],
    }


@pytest.fixture(scope="session")
def report(study, suite, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    Results(study, [suite]).write(folder)
    return folder


@pytest.fixture(scope="session")
def seeds():
    """Makes a model's entries from one value for each seed, where None is a failed job.

    The task is a built-in one, unless `info` declares it.
    """

    def make(model, values, dataset="d", task="knn", metric="accuracy", **options):
        info = DatasetInfo(dataset, options.get("fingerprint", dataset), options.get("summary", {}))
        declaration = options.get("info") or declared(built_in_task(task)())
        noise = np.resize([-0.01, 0.01], 100)
        entries = []
        for seed, value in enumerate(values):
            if value is None:
                entries.append(Entry(info, model, seed, task, "failed", Reason(text="it diverged")))
                continue
            about, params = options.get("about", {}), {"seed": seed, **options.get("params", {})}
            key = repr((model, dataset, options.get("params"), 0 if about.get("deterministic") else seed))
            fit = Fit(key=key, model=model, params=params, about=about, environment=options.get("environment"))
            evidence = (
                {} if task in ("cost", "coherence") else {"statistic": "mean", "documents": {"values": value + noise}}
            )
            rising = task not in ("cost", "perplexity")
            score = Score(metric, value, rising, details=options.get("details", {}), **evidence)
            entries.append(
                Entry(info, model, seed, task, "done", Reason(), (score,), options.get("settings", {}), fit=fit)
            )
        return [replace(entry, task_info=declaration) for entry in entries]

    return make
