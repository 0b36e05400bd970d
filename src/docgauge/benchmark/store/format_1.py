"""Reads the records of format 1 as today's."""

import re
from typing import Any

from docgauge.benchmark.metric import TaskInfo, declared
from docgauge.benchmark.registry import built_in_task
from docgauge.benchmark.store.records import Fit, Index, Reason, Record, Scoring
from docgauge.errors import Lacking, NotApplicable

DATA_DEFAULTS = {"tokeniser": 1, "group_copies": False}
"""What the release of format 1 did, where today's defaults differ."""

_TASKS = ("retrieval", "knn", "classification", "clustering", "perplexity", "transfer", "coherence", "cost")
_CRITERIA = {
    "precision": {"title": "precision@0.02", "judges": "embedding"},
    "perplexity": {"title": "perplexity", "judges": "likelihood"},
}


def upgraded(kind: type[Record], stored: dict[str, Any]) -> dict[str, Any]:
    if kind is Fit:
        selected = {name: best | _CRITERIA[name] for name, best in stored["selected"].items()}
        about = stored["about"] | {"reads": "text" if _reads_text(stored) else "words"}
        refusal = _reason(stored["not_applicable"]) if "not_applicable" in stored else None
        return stored | {"selected": selected, "about": about, "not_applicable": refusal}
    if kind is Scoring and "reason" in stored:
        return stored | {"reason": _reason(stored["reason"])}
    if kind is Index:
        place = {"dataset": stored["dataset"], "seed": stored["seed"]}
        return stored | {"pointers": [each | place | {"task": task} for task, each in stored["tasks"].items()]}
    return stored


def task_info(name: str, settings: dict[str, Any]) -> TaskInfo:
    """Format 1 holds no declarations. Those of its built-in tasks are today's, and a plugin had none."""
    return declared(built_in_task(name)(**settings)) if name in _TASKS else TaskInfo(name)


def _reason(sentence: str) -> Reason:
    lacking = re.fullmatch(r"(\S+) has no (.+)", sentence)
    return Reason.of(Lacking(*lacking.groups()) if lacking else NotApplicable(sentence))


def _reads_text(fit: dict[str, Any]) -> bool:
    if fit["model"] == "sklearn":
        return "sklearn.feature_extraction.text" in str(fit["params"]) and "Vectorizer" in str(fit["params"])
    return fit["model"] in ("minilm", "precomputed")
