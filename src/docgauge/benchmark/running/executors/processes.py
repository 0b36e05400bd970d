"""Runs jobs in worker processes, so that a crash, a hang or a leak costs one job at most.

Workers are started afresh and never forked, which TensorFlow does not survive. Unlike those of
`multiprocessing`, they do not run the user's script again, so it needs no `__main__` guard.

loky would not be shorter. One crash fails every job in its pool, so each worker would need a pool of its own.
It cannot tell when a job starts, its workers get the terminal's Ctrl-C, and they outlive a parent that is killed.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from docgauge.benchmark.planning.jobs import Job
from docgauge.benchmark.running.executors import overdue, worker_variables
from docgauge.benchmark.running.executors.transport import pack
from docgauge.benchmark.running.executors.worker import STARTED
from docgauge.benchmark.running.job import Outcome
from docgauge.errors import InputError


class Processes:
    def __init__(self, device: str, jobs: int, threads: int, time_limit: float | None) -> None:
        self.device, self.time_limit = device, time_limit
        self._variables = worker_variables(threads, device, alone=jobs == 1)
        self._slots: list[_Worker | None] = [None] * jobs
        self._messages: queue.SimpleQueue[tuple[_Worker, Any]] = queue.SimpleQueue()
        self._ended: list[tuple[Job, Outcome]] = []

    def has_room(self) -> bool:
        return any(worker is None or worker.job is None for worker in self._slots)

    def submit(self, job: Job, folder: Path) -> None:
        try:
            packed = pack(job)
        except InputError as error:
            self._ended.append((job, Outcome(str(error))))
            return
        free = [slot for slot, worker in enumerate(self._slots) if worker is None or worker.job is None]
        slot = min(free, key=lambda slot: self._slots[slot] is None)
        worker = self._slots[slot]
        card = _graphics_card(slot) if "gpu" in (self.device, job.placement.device) else {}
        # A process cannot change its GPU, so one that began without this job's makes way.
        if worker is None or worker.process.poll() is not None or not card.items() <= worker.variables.items():
            self._retire(worker)
            worker = self._slots[slot] = _Worker(self._variables | card, self._messages)
        worker.give(job, packed, folder.absolute())

    def finished(self, seconds: float) -> list[tuple[Job, Outcome]]:
        with suppress(queue.Empty):
            self._receive(*self._messages.get(timeout=0 if self._ended else seconds))
            while True:
                self._receive(*self._messages.get_nowait())
        for worker in filter(None, self._slots):
            if worker.job and (status := worker.process.poll()) is not None:
                self._end(worker, Outcome(_cause_of_death(status)), retire=True)
            elif worker.job and self.time_limit and time.monotonic() - worker.started > self.time_limit:
                self._end(worker, Outcome(overdue(self.time_limit)), retire=True)
        ended, self._ended = self._ended, []
        return ended

    def close(self) -> None:
        for worker in self._slots:
            self._retire(worker)

    def _receive(self, worker: "_Worker", message: Any) -> None:
        if message == STARTED:
            worker.started = time.monotonic()
        elif worker.job:
            self._end(worker, *message)

    def _end(self, worker: "_Worker", outcome: Outcome, retire: bool) -> None:
        assert worker.job
        self._ended.append((worker.job, outcome))
        worker.job = None
        if retire:
            self._retire(worker)

    def _retire(self, worker: "_Worker | None") -> None:
        if worker:
            worker.kill()
            self._slots[self._slots.index(worker)] = None


class _Worker:
    def __init__(self, variables: dict[str, str], messages: "queue.SimpleQueue[tuple[_Worker, Any]]") -> None:
        self.variables = variables
        self.job: Job | None = None
        self.started = float("inf")
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from docgauge.benchmark.running.executors.worker import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | variables | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            # Ctrl-C then reaches the parent alone, and whatever a model starts can be stopped with its worker.
            start_new_session=True,
        )
        threading.Thread(target=self._listen, args=(messages,), daemon=True).start()

    def give(self, job: Job, packed: bytes, folder: Path) -> None:
        assert self.process.stdin
        self.job, self.started = job, float("inf")
        with suppress(OSError):  # A worker that has died is noticed with the others.
            pickle.dump((packed, folder), self.process.stdin)
            self.process.stdin.flush()

    def kill(self) -> None:
        assert self.process.stdin
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()

    def _listen(self, messages: "queue.SimpleQueue[tuple[_Worker, Any]]") -> None:
        assert self.process.stdout
        with self.process.stdout as replies, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                messages.put((self, pickle.load(replies)))


def _cause_of_death(status: int) -> str:
    if status >= 0:
        return f"Its process exited with status {status}."
    hint = ", which is how the system ends one that takes too much memory" if status == -9 else ""
    return f"Its process was ended by signal {-status} ({signal.strsignal(-status)}){hint}."


def _graphics_card(slot: int) -> dict[str, str]:
    """The environment that shows a worker its own GPU alone. Those that this process may use are dealt out in turn."""
    from docgauge.models.compute.backend import usable_gpus

    usable, visible = usable_gpus(), os.environ.get("CUDA_VISIBLE_DEVICES")
    place = usable[slot % len(usable)]
    return {"CUDA_VISIBLE_DEVICES": visible.split(",")[place].strip() if visible else str(place)}
