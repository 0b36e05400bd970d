"""Reads the records of format 1 as today's."""

import re
from typing import Any

from docgauge.benchmark.metric import TaskInfo, declared
from docgauge.benchmark.task_registry import built_in_task

_TASKS = ("retrieval", "knn", "classification", "clustering", "perplexity", "transfer", "coherence", "cost")
_CRITERIA = {
    "precision": {"title": "precision@0.02", "judges": "embedding"},
    "perplexity": {"title": "perplexity", "judges": "likelihood"},
}


def task_info(name: str, settings: dict[str, Any]) -> TaskInfo:
    """Format 1 holds no declarations. Those of its built-in tasks are today's, and a plugin's had none."""
    return declared(built_in_task(name)(**settings)) if name in _TASKS else TaskInfo(name)


def reason(sentence: str) -> dict[str, str]:
    if lacking := re.fullmatch(r"(\S+) has no (.+)", sentence):
        return {"kind": "lacks", "subject": lacking[1], "text": lacking[2]}
    return {"text": sentence}


def fit(stored: dict[str, Any]) -> dict[str, Any]:
    selected = {name: best | _CRITERIA[name] for name, best in stored["selected"].items()}
    about = stored["about"] | {"reads": "text" if stored["model"] == "minilm" else "words"}
    refusal = reason(stored["not_applicable"]) if "not_applicable" in stored else None
    return stored | {"selected": selected, "about": about, "not_applicable": refusal}
