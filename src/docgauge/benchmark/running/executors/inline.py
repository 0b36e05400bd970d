"""Runs each job in this process, where a debugger and a notebook can see it."""

import copy
from dataclasses import dataclass, field
from pathlib import Path

from threadpoolctl import threadpool_limits

from docgauge.benchmark.planning.jobs import Job
from docgauge.benchmark.running.job import Outcome, execute
from docgauge.models.compute.runtime import threads


@dataclass
class Inline:
    device: str
    _ended: list[tuple[Job, Outcome]] = field(default_factory=list)

    def has_room(self) -> bool:
        return not self._ended

    def submit(self, job: Job, folder: Path) -> None:
        # Copies, as a worker would get: a model that alters its corpus must not alter the next model's.
        own = copy.deepcopy(job)
        with threadpool_limits(threads()):
            outcome = execute(own, folder)
        self._ended.append((job, outcome))

    def finished(self, seconds: float) -> list[tuple[Job, Outcome]]:
        ended, self._ended = self._ended, []
        return ended

    def close(self) -> None:
        self._ended = []
