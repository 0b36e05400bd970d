import random
import signal
import subprocess
import sys
import time

import psutil
import pytest

from docgauge.benchmark.store.reading import read_entries
from docgauge.errors import InputError

pytestmark = pytest.mark.slow

WORK = {"models": ["projection", "counts", "descent"], "tasks": ["retrieval", "perplexity"], "seeds": 2, "trials": 2}


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_two_workers_give_the_serial_scores_share_the_cores_and_are_gone_afterwards(study, monkeypatch):
    work = WORK | {"models": [*WORK["models"], "hungry"]}
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    study.run(**work, out="serial")
    study.fits()
    monkeypatch.setenv("DOCGAUGE_THREADS", "2")
    study.run(**work, jobs=2)
    assert study.scores() == study.scores("serial")
    assert {threads for threads, _ in study.events("threads")} == {"1 1"}
    workers = {pid for _, pid in study.events("fit")}
    assert len(workers) == 2
    assert all(map(gone, workers))


@pytest.mark.parametrize(("fault", "reason"), [("crash", "status 7"), ("kill", "memory"), ("hang", "time limit")])
def test_a_dead_or_stuck_worker_fails_its_job_alone(study, fault, reason):
    limit = 5 if fault == "hang" else None
    results = study.run(models=["faulty", "counts"], params={"faulty": {"fault": fault}}, jobs=1, time_limit=limit)
    done, failed = results.entries
    assert (done.status, failed.status) == ("done", "failed")
    assert reason in failed.reason.text


def test_peak_memory_is_each_jobs_own(study):
    models, params = {"first": "hungry", "second": "hungry"}, {"first": {"megabytes": 200}, "second": {"megabytes": 20}}
    table = study.run(models=models, params=params, tasks="cost", jobs=1).to_frame()
    assert table[table.metric == "peak_memory_mb"].value.tolist() == pytest.approx([200, 20], abs=10)


def test_memory_stays_flat_over_80_jobs_even_if_each_leaks(study):
    study.run(models="hungry", params={"hungry": {"megabytes": 5, "leak": True}}, seeds=80, jobs=1)
    resident = [int(megabytes) for megabytes, _ in study.events("resident")]
    assert len(resident) == 80
    assert max(resident[40:]) < max(resident[:40]) + 20


def test_a_script_with_its_own_classes_and_no_guard_runs_in_workers_after_tensorflow(study):
    (study.folder / "script.py").write_text(
        """
from __future__ import annotations
from typing import Literal
import numpy as np
import docgauge as dg

SCALE = 3

class Mine(dg.Model):
    shape: Literal["log", "root"] = "log"

    def fit(self, train, dev=None):
        self.weights_ = np.random.default_rng(self.seed).normal(size=(len(train.vocabulary), SCALE))

    def embed(self, corpus):
        return {"log": np.log1p, "root": np.sqrt}[self.shape](corpus.counts.toarray()) @ self.weights_

class Width(dg.Task):
    def score(self, subject):
        return [dg.Score("width", subject.embedding("test").shape[1])]

models = [Mine(shape="root"), dg.create_model("docnade", hidden=8, epochs=2, kernel="tensorflow")]
options = dict(models=models, datasets=dg.load_dataset("toy.csv"), tasks=["knn", Width], seeds=2)
serial, parallel = dg.run(**options).to_frame(), dg.run(**options, jobs=2, threads=1).to_frame()
assert len(serial) == 12 and serial.equals(parallel), (serial, parallel)
print("same")
"""
    )
    ended = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, timeout=600)
    assert ended.stdout == "same\n", ended.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_worker_and_keeps_what_was_finished(study, stop):
    (study.log / "hold-2").touch()
    run = study.start("--models counts,descent --datasets toy.csv --tasks knn --out out")
    study.wait_for(lambda: len(study.events("epoch")) == 2)
    run.send_signal(stop)
    _, progress = run.communicate(timeout=60)
    study.wait_for(lambda: gone(study.events("epoch")[0][1]))
    assert [entry.model for entry in read_entries([study.out])] == ["counts"]
    if stop == signal.SIGINT:
        assert run.returncode == 130
        assert progress.endswith("Repeat the same command to resume.\n")
        assert "Traceback" not in progress
        assert "counts" in study.scores()


def test_a_run_killed_eight_times_ends_with_the_scores_of_an_undisturbed_one(study):
    suite = study.suite(
        'datasets = ["toy.csv"]\ntasks = ["retrieval", "perplexity"]\nseeds = 6\ncheckpoint_seconds = 0\n'
        'models = ["projection", { name = "descent", params = { pause = 0.03 } }]\ntuning = { trials = 6 }\n'
    )
    study.run(suite, out="undisturbed")
    moments = random.Random(0)
    for _ in range(8):
        study.fits()
        run = study.start(f"{suite} --out out")
        # Counted in fits and passes, so that the kills are spread over the work on a machine of any speed.
        steps = moments.randint(1, 14)
        study.wait_for(lambda: len(study.events("fit") + study.events("epoch")) >= steps or run.poll())  # noqa: B023
        time.sleep(moments.uniform(0, 0.06))
        run.kill()
        _, progress = run.communicate()
        assert run.returncode == -signal.SIGKILL, progress
    assert any(study.out.glob("jobs/descent-*"))
    study.run(suite)
    assert study.scores() == study.scores("undisturbed")
    assert not [*study.out.glob("jobs/*/.*.part"), *study.out.glob("jobs/*/checkpoint.npz")]


def test_two_runs_on_one_folder_share_the_work_and_lose_nothing(study):
    line = "--models descent --datasets toy.csv --seeds 6 --out out"
    (study.log / "hold-2").touch()
    runs = [study.start(f"{line} --tasks {task}") for task in ("knn", "perplexity")]
    study.wait_for(lambda: len({pid for _, pid in study.events("fit")}) == 2)
    (study.log / "hold-2").unlink()
    for run in runs:
        _, progress = run.communicate(timeout=300)
        assert run.returncode == 0, progress
    assert len(study.fits()) == 6
    assert (study.out / "report" / "leaderboard.md").exists()
    study.run(models="descent", tasks=["knn", "perplexity"], seeds=6, out="alone")
    assert study.scores() == study.scores("alone")


def test_a_gpu_that_is_absent_is_an_error_even_for_a_model_that_needs_none(study):
    from docgauge.models.compute.backend import tf

    if tf.config.list_physical_devices("GPU"):
        pytest.skip("this machine has a GPU")
    with pytest.raises(InputError, match="TensorFlow finds none"):
        study.run(models="counts", device="gpu")
