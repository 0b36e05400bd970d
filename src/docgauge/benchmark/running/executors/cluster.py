"""Runs each job in a process of its own on a Ray cluster."""

import logging
import socket
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayError

from docgauge.benchmark.planning.jobs import Job
from docgauge.benchmark.running.executors import Resources, overdue, worker_variables
from docgauge.benchmark.running.executors.remote import RemoteJob, installation, read_files, write_files
from docgauge.benchmark.running.executors.transport import pack
from docgauge.benchmark.running.job import Outcome
from docgauge.benchmark.store.folder import CHECKPOINT, ERROR_LOG, FIT
from docgauge.errors import DocgaugeWarning, InputError

ATTEMPTS = 3
"""Nodes come and go, so a job whose process is lost starts again, from its last checkpoint."""
_FETCH_SECONDS = 5.0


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
        gpus = ray.cluster_resources().get("GPU", 0) if resources.device != "cpu" else 0
        # A device's own name is taken on trust, so this machine needs no GPU to plan for those that have one.
        self.device = "/GPU:0" if gpus else "cpu"
        if resources.device == "gpu" and not gpus:
            self.close()
            raise InputError("A GPU was asked for, but no node of the Ray cluster has one. Use --device cpu.")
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
        actor = self._actor.options(
            num_cpus=self.threads,
            num_gpus=int(job.placement.device == "gpu"),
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
