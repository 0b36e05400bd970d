"""Tasks by name. Nothing is imported until a task is asked for."""

from typing import TYPE_CHECKING

from docgauge.catalogue import Catalogue, Listing
from docgauge.catalogue.survey import survey

if TYPE_CHECKING:
    from docgauge.benchmark.task import Task

TASKS = Catalogue("task", "benchmark/tasks", bases=("Task",))


def list_tasks(thorough: bool = False) -> list[Listing]:
    """Every task with its description, and for a broken plugin the reason."""
    return survey(TASKS, thorough)


def task_class(spec: "str | type[Task]") -> "type[Task]":
    """The class for a name or `file.py:Class`."""
    cls: type[Task] = TASKS.load(spec)
    return cls


def built_in_task(name: str) -> "type[Task]":
    """Whatever plugin may have taken its name."""
    cls: type[Task] = next(each for each in TASKS._built_in() if each.name == name).load()
    return cls
