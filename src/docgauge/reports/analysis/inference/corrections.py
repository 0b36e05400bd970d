"""Corrections for a family of tests."""

from collections.abc import Mapping
from typing import Literal, TypeVar

import numpy as np

from docgauge.reports.analysis.inference.noise import ALPHA
from docgauge.reports.analysis.inference.statistics import Difference

Key = TypeVar("Key")
Correction = Literal["fdr", "holm"]


def false_discovery(family: Mapping[Key, Difference]) -> dict[Key, Difference]:
    """Benjamini and Hochberg (1995): of the differences that are declared, at most 5% are expected to be false.

    With R discoveries among m tests, the intervals are at level 1 − max(R, 1)·0.05/m (Benjamini and Yekutieli 2005),
    so one excludes zero exactly when its test is decided.
    """
    from scipy.stats import false_discovery_control

    if not family:
        return {}
    adjusted = false_discovery_control([test.p for test in family.values()])
    found, count = int(np.sum(adjusted < ALPHA)), len(family)
    alpha = ALPHA * (max(found, 1) / count)
    threshold = ALPHA * (min(found + 1, count) / count)
    return {
        key: Difference(test.value, test.noise, float(p), alpha, threshold)
        for (key, test), p in zip(family.items(), adjusted, strict=True)
    }


def holm(family: Mapping[Key, Difference]) -> dict[Key, Difference]:
    """Holm (1979): the chance of any false win in the family is at most 5%. Each interval stays a single 95% one."""
    adjusted, highest = {}, 0.0
    for place, key in enumerate(sorted(family, key=lambda key: family[key].p)):
        highest = max(highest, min(1.0, (len(family) - place) * family[key].p))
        adjusted[key] = highest
    undecided = sum(p >= ALPHA for p in adjusted.values())
    threshold = ALPHA / max(undecided, 1)
    return {key: Difference(test.value, test.noise, adjusted[key], ALPHA, threshold) for key, test in family.items()}
