from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from docgauge.benchmark.running.executors import processes
from docgauge.models.compute import backend
from docgauge.models.compute.runtime import Placement


@pytest.mark.parametrize(("visible", "expected"), [(None, ["0", "2", "0"]), ("7,5, 3", ["7", "3", "7"])])
def test_jobs_are_dealt_out_over_the_usable_gpus_without_being_told(monkeypatch, tmp_path, visible, expected):
    started = []

    def start(command, env, **options):
        started.append(env.get("CUDA_VISIBLE_DEVICES"))
        return Mock(poll=lambda: None)

    monkeypatch.setattr(backend, "usable_gpus", lambda: [0, 2])  # The second of three is hidden.
    monkeypatch.setattr(processes, "subprocess", Mock(Popen=start))
    monkeypatch.setattr(processes, "pack", lambda job: b"")
    for method in ("_listen", "kill"):
        monkeypatch.setattr(processes._Worker, method, lambda *arguments: None)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)

    pool = processes.Processes("auto", jobs=3, threads=1, time_limit=None)
    for device in ("cpu", "gpu", "gpu", "cpu"):
        for _ in range(3):
            pool.submit(SimpleNamespace(placement=Placement(device)), tmp_path)
        for worker in pool._slots:
            worker.job = None
    assert started == [visible] * 3 + expected
