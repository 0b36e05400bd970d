"""Stored results as reports read them: plain data, with no model or corpus behind it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from docgauge.benchmark.score import Score


@dataclass(frozen=True, eq=False)
class DatasetInfo:
    name: str
    fingerprint: str
    """Of content and recipe. Scores with different fingerprints never share a column."""
    summary: dict[str, Any]
    """`datasets.summary.summarise`: sizes, recipe, labels, warnings, title, citation and more."""


@dataclass(frozen=True, eq=False)
class Tuning:
    """The search that chose a fit's hyper-parameters."""

    criterion: str
    space: dict[str, dict[str, Any]]
    """By parameter: `{"values": [...]}` or `{"low": ..., "high": ..., "log": ...}`."""
    trials: list[dict[str, Any]]
    """Each `{"params": {...}, "value": its dev score, or None if it failed}`."""
    chosen: dict[str, Any]
    folds: int = 0
    """The folds of train over which each trial was averaged; 0 where it was scored on dev."""


@dataclass(frozen=True, eq=False)
class FitInfo:
    """One trained model."""

    key: str
    model: str
    """The registry's name."""
    params: dict[str, Any]
    about: dict[str, Any] = field(default_factory=dict)
    """description, citation (BibTeX), pretrained, deterministic, likelihood_kind, code_version."""
    curve: list[dict[str, float]] = field(default_factory=list)
    """A point a pass: epoch, seconds, and where measured loss, dev_perplexity and dev_precision."""
    selected: dict[str, dict[str, float]] = field(default_factory=dict)
    """By criterion ("precision", "perplexity"): `{"epoch": ..., "value": ...}`."""
    cost: dict[str, float] = field(default_factory=dict)
    """fit_seconds, embed_seconds, peak_memory_mb."""
    environment: dict[str, Any] = field(default_factory=dict)
    """hardware, threads, device, kernel, and libraries (name to version)."""
    exhibits: dict[str, Any] = field(default_factory=dict)
    """What `benchmark.exhibits.collect` kept to show: topics, neighbours, a map, losses by word."""


@dataclass(frozen=True, eq=False)
class Entry:
    """The current result of one task for one dataset, model and seed."""

    dataset: DatasetInfo
    model: str
    """The name in the tables: the registry's, or a suite's name for a variant."""
    seed: int
    task: str
    status: Literal["done", "failed", "n/a"]
    reason: str = ""
    scores: tuple[Score, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    selection: str = ""
    """The dev criterion that chose the scored weights; empty if the model was scored as it returned."""
    fit: FitInfo | None = None
    tuning: Tuning | None = None
    task_type: str = ""
    """The registry's name for the task, where `task` may be a suite's name for a variant."""
    setup: str = ""
    """A digest of every input but the seed. Seeds with different setups are not repeats of one experiment."""
