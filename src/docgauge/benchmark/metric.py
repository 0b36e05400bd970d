"""What a task declares of its scores. It is stored with them, so that a report needs to know no task."""

from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, Literal

from pydantic.dataclasses import dataclass

if TYPE_CHECKING:
    from docgauge.benchmark.task import Task


@dataclass(frozen=True)
class Metric:
    """How reports head, order and rank one of a task's scores."""

    name: str
    _: KW_ONLY
    heading: str = ""
    """Of its column."""
    title: str = ""
    """Its name in a sentence."""
    higher_is_better: bool = True
    margin: float = 0.02
    """The smallest difference that matters."""
    relative: bool = False
    """Whether the margin is a share of the score."""
    signed: bool = False
    """Whether it can be zero or negative, so that a ratio of two scores means nothing."""
    overall: bool = False
    """Whether it counts towards a model's place in the overall table."""
    measures: Literal["data", "model", "machine"] = "data"
    """What the score depends on beside the fit: a sample of documents, nothing, or the hardware."""


@dataclass(frozen=True)
class TaskInfo:
    """All that a report knows of a task."""

    name: str = ""
    """The registry's."""
    metrics: tuple[Metric, ...] = ()


def declared(task: "Task") -> TaskInfo:
    # A task from before metrics were declared may have a setting of that name.
    metrics = getattr(task, "metrics", ())
    is_declaration = isinstance(metrics, list | tuple) and all(isinstance(each, Metric) for each in metrics)
    return TaskInfo(task.name, tuple(metrics) if is_declaration else ())
