"""Tasks and dev criteria by name. Nothing is imported until it is asked for."""

from typing import TYPE_CHECKING

from docgauge.catalogue import Catalogue, Listing
from docgauge.catalogue.survey import survey

if TYPE_CHECKING:
    from docgauge.benchmark.criterion import Criterion
    from docgauge.benchmark.task import Task

TASKS = Catalogue("task", "benchmark/tasks", bases=("Task",))
CRITERIA = Catalogue("criterion", "benchmark/criteria", bases=("Criterion",))

SHARED_CRITERIA = ("precision", "perplexity")
"""One fit serves them all, and stops when none improves. Any other criterion gets a fit of its own."""


def list_tasks(thorough: bool = False) -> list[Listing]:
    """Every task with its description, and for a broken plugin the reason."""
    return survey(TASKS, thorough)


def list_criteria(thorough: bool = False) -> list[Listing]:
    return survey(CRITERIA, thorough)


def task_class(spec: "str | type[Task]") -> "type[Task]":
    """The class for a name or `file.py:Class`."""
    cls: type[Task] = TASKS.load(spec)
    return cls


def built_in_task(name: str) -> "type[Task]":
    """Whatever plugin may have taken its name."""
    cls: type[Task] = TASKS.built_in[name].load()
    return cls


def create_criterion(spec: "str | type[Criterion]") -> "Criterion":
    criterion: Criterion = CRITERIA.load(spec)()
    return criterion


def shared_criteria() -> "tuple[Criterion, ...]":
    return tuple(map(create_criterion, SHARED_CRITERIA))
