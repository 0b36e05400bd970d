"""Runs each job in a process of its own on a Ray cluster."""

import logging
import math
import socket
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayError

from docgauge.benchmark.planning.jobs import Job
from docgauge.benchmark.running.executors import Resources, overdue, worker_variables
from docgauge.benchmark.running.executors.remote import RemoteJob, can_use_gpu, installation, read_files, write_files
from docgauge.benchmark.running.executors.transport import pack
from docgauge.benchmark.running.job import Outcome
from docgauge.benchmark.store.folder import CHECKPOINT, ERROR_LOG, FIT
from docgauge.errors import DocgaugeWarning, InputError

ATTEMPTS = 3
"""Nodes come and go, so a job whose process is lost starts again, from its last checkpoint."""
_FETCH_SECONDS, _ASK_SECONDS = 5.0, 60.0
_MOST_JOBS_A_GPU = 4
"""Unless `jobs` asks for more. Ray does not divide a GPU's memory, of which each process takes some."""
_NODE = "ray.io/node-id"


@dataclass
class _Attempt:
    job: Job
    folder: Path
    number: int
    actor: Any
    started: float = float("inf")


class Cluster:
    def __init__(self, resources: Resources, time_limit: float | None) -> None:
        self.jobs, self.threads, self.time_limit = resources.jobs, resources.threads or 1, time_limit
        self._attempts: dict[Any, _Attempt] = {}
        self._ended: list[tuple[Job, Outcome]] = []
        self._connected = not ray.is_initialized()
        if self._connected:
            _connect(resources.ray or "auto")
        self._actor: Any = ray.remote(RemoteJob)
        listed = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("GPU")]
        self._unusable = _unusable_nodes(listed) if resources.device != "cpu" else []
        usable = [node["Resources"] for node in listed if node["NodeID"] not in self._unusable]
        # A device's own name is taken on trust, so this machine needs no GPU to plan for those that have one.
        self.device = "/GPU:0" if usable and resources.device != "cpu" else "cpu"
        self._gpu_share = gpu_share(usable, self.jobs, self.threads) if usable else 0
        advice = "Install docgauge's extra 'gpu' on them and check the driver, or use --device cpu."
        if resources.device == "gpu" and not usable:
            self.close()
            why = (
                f" that TensorFlow can use, though {len(listed)} list one. {advice}"
                if listed
                else ". Use --device cpu."
            )
            raise InputError(f"A GPU was asked for, but no node of the Ray cluster has one{why}")
        if self._unusable:
            message = f"TensorFlow cannot use the GPUs of {len(self._unusable)} of the Ray cluster's nodes. {advice}"
            warnings.warn(message, DocgaugeWarning, stacklevel=2)
        if all(node["Resources"].get("CPU", 0) < self.threads for node in ray.nodes() if node["Alive"]):
            message = f"No node of the Ray cluster has {self.threads} CPUs. Jobs will wait until one joins."
            warnings.warn(message, DocgaugeWarning, stacklevel=2)

    def has_room(self) -> bool:
        if not self._attempts:
            return True
        return len(self._attempts) < (self.jobs or ray.cluster_resources().get("CPU", 0) // self.threads)

    def submit(self, job: Job, folder: Path) -> None:
        (folder / ERROR_LOG).unlink(missing_ok=True)
        try:
            self._start(job, folder, 1)
        except InputError as error:
            self._ended.append((job, Outcome(str(error))))

    def finished(self, seconds: float) -> list[tuple[Job, Outcome]]:
        for answer in ray.wait(list(self._attempts), timeout=seconds)[0] if self._attempts else ():
            self._receive(answer)
        for answer, attempt in list(self._attempts.items()):
            if self.time_limit and time.monotonic() - attempt.started > self.time_limit:
                self._end(self._attempts.pop(answer), Outcome(overdue(self.time_limit)))
        ended, self._ended = self._ended, []
        return ended

    def close(self) -> None:
        while self._attempts:
            ray.kill(self._attempts.popitem()[1].actor)
        if self._connected:
            self._connected = False
            ray.shutdown()

    def _start(self, job: Job, folder: Path, number: int) -> None:
        on_gpu = job.placement.device == "gpu"
        actor = self._actor.options(
            num_cpus=self.threads,
            num_gpus=self._gpu_share if on_gpu else 0,
            label_selector={_NODE: f"!in({','.join(self._unusable)})"} if on_gpu and self._unusable else None,
            runtime_env={"env_vars": worker_variables(self.threads, "auto", alone=False)},
        ).remote(pack(job), read_files(folder, {}), installation(job))
        # Answered at once, which tells when the job left the queue.
        self._attempts[actor.progress.remote(0)] = _Attempt(job, folder, number, actor)

    def _receive(self, answer: Any) -> None:
        attempt = self._attempts.pop(answer)
        try:
            files, outcome = ray.get(answer)
        except RayError as error:
            if attempt.number < ATTEMPTS:
                ray.kill(attempt.actor)
                self._start(attempt.job, attempt.folder, attempt.number + 1)
            else:
                cause = " ".join(str(error).split())[-300:]
                self._end(attempt, Outcome(f"Its process on the cluster was lost {ATTEMPTS} times: {cause}"))
            return
        write_files(attempt.folder, files)
        if FIT in files:
            (attempt.folder / CHECKPOINT).unlink(missing_ok=True)
        if outcome:
            self._end(attempt, outcome)
        else:
            attempt.started = min(attempt.started, time.monotonic())
            wait = min(_FETCH_SECONDS, max(attempt.job.checkpoint_seconds, 0.2))
            self._attempts[attempt.actor.progress.remote(wait)] = attempt

    def _end(self, attempt: _Attempt, outcome: Outcome) -> None:
        ray.kill(attempt.actor)
        self._ended.append((attempt.job, outcome))


def gpu_share(nodes: list[dict[str, float]], jobs: int | None, threads: int) -> float:
    """The part of a GPU that each job asks for, so that `jobs` of them, or as many as the CPUs allow, run at once."""
    gpus = sum(node["GPU"] for node in nodes)
    if jobs is None:
        jobs = int(min(sum(node.get("CPU", 0) // threads for node in nodes), _MOST_JOBS_A_GPU * gpus))
    # Ray counts in ten-thousandths, and a share that is rounded up would leave no room for the last job.
    return max(1, 10_000 // max(1, math.ceil(jobs / gpus))) / 10_000


def _unusable_nodes(nodes: list[dict[str, Any]]) -> list[str]:
    """Ray lists every card that the driver shows, even where TensorFlow lacks the libraries to use it."""
    ask = ray.remote(num_cpus=0, num_gpus=0.001, max_calls=1)(can_use_gpu)
    answers = {ask.options(label_selector={_NODE: node["NodeID"]}).remote(): node["NodeID"] for node in nodes}
    given, late = ray.wait(list(answers), num_returns=len(answers), timeout=_ASK_SECONDS) if answers else ([], [])
    for answer in late:  # Its GPUs are busy. Should it prove unable, its jobs fail and say why.
        ray.cancel(answer, force=True)
    unusable = []
    for answer in given:
        with suppress(RayError):
            if ray.get(answer):
                continue
        unusable.append(answers[answer])
    return unusable


def _connect(address: str) -> None:
    try:
        if address != "auto":
            place = urlsplit(address if "://" in address else f"//{address}")
            if not (place.hostname and place.port):
                raise ValueError("give HOST:PORT or auto")
            # Ray itself would go on trying for minutes.
            socket.create_connection((place.hostname, place.port), timeout=10).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError, RayError) as error:
        raise InputError(f"No Ray cluster can be used at {address!r}: {error}") from None
