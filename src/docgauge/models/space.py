"""What a tuner may try for one hyper-parameter."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Range:
    """Any number from `low` to `high`: a whole one if both are, and evenly on a log scale with `log`."""

    low: float
    high: float
    log: bool = False


@dataclass(frozen=True, init=False)
class Choice:
    """One of the given values."""

    values: tuple[Any, ...]

    def __init__(self, *values: Any) -> None:
        object.__setattr__(self, "values", values)
