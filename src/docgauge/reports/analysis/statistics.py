"""Intervals that cover seeds and test documents, paired tests, and ranks. docs/statistics.md has the reasoning."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from docgauge.benchmark.score import Score
from docgauge.reports.analysis import bootstrap
from docgauge.reports.analysis.bootstrap import Array

ALPHA = 0.05

Key = TypeVar("Key")

# Levels of confidence as normal quantiles, down to a p-value near 1e-12. Level number `_USUAL` is 95%.
_USUAL = 200
_LEVELS = np.arange(720) * ndtri(1 - ALPHA / 2) / _USUAL


@dataclass(frozen=True, eq=False)
class Estimate:
    """The mean of a score over independent fits, with what is known of its two sources of noise."""

    mean: float
    fits: int
    seed_variance: float | None
    """s²/n. It is 0 where the seed changes nothing, and None where one fit cannot tell."""
    document_variance: float | None = None
    deviations: Array | None = None
    sample: tuple[str | None, int] = (None, 0)
    """The statistic and the number of documents. Two estimates are paired only where these agree."""

    @classmethod
    def of(cls, scores: Sequence[Score], deterministic: bool = False) -> Self:
        values = np.array([score.value for score in scores], np.float64)
        unknown = 0.0 if deterministic else None
        seed_variance = float(values.var(ddof=1)) / len(values) if len(values) > 1 else unknown
        deviations = bootstrap.deviations(scores)
        # The mean of the seeds' variances is an upper bound on the variance of their mean.
        stated = [score.variance for score in scores if score.variance is not None]
        fallback = float(np.mean(stated)) if stated else None
        return cls(
            float(values.mean()),
            len(values),
            seed_variance,
            fallback if deviations is None else float(deviations @ deviations),
            deviations,
            (scores[0].statistic, bootstrap.document_count(scores[0])),
        )

    @functools.cached_property
    def half_width(self) -> float | None:
        """Of the 95% interval: sqrt(t²·s²/n + 1.96²·v). None if neither source of noise was measured."""
        if self.seed_variance is None and self.document_variance is None:
            return None
        return float(_half_widths([self], self.document_variance or 0.0)[_USUAL])

    def scaled(self, factor: float) -> Self:
        return replace(
            self,
            mean=self.mean * factor,
            seed_variance=self.seed_variance and self.seed_variance * factor**2,
            document_variance=self.document_variance and self.document_variance * factor**2,
            deviations=None if self.deviations is None else self.deviations * factor,
        )


@dataclass(frozen=True)
class Difference:
    value: float
    half_width: float
    """Of the 95% interval for this one comparison."""
    p: float
    """Two-sided. After `corrected`, it accounts for the other comparisons of its family."""

    @property
    def significant(self) -> bool:
        return self.p < ALPHA


def difference(a: Estimate, b: Estimate) -> Difference | None:
    """a − b, on the same resampled documents where both kept theirs. None if either has no interval."""
    if a.half_width is None or b.half_width is None:
        return None
    if a.deviations is not None and b.deviations is not None and a.sample == b.sample:
        apart = a.deviations - b.deviations
        variance = float(apart @ apart)
    else:
        variance = (a.document_variance or 0.0) + (b.document_variance or 0.0)
    value = 0.0 if same(a.mean, b.mean) else a.mean - b.mean
    # The p-value is the level at which the interval just reaches zero.
    widths = _half_widths([a, b], variance)
    level = np.interp(abs(value), widths, _LEVELS) if value else 0.0
    return Difference(value, float(widths[_USUAL]), float(2 * ndtr(-level)))


def corrected(family: Mapping[Key, Difference]) -> dict[Key, Difference]:
    """Holm's method: the chance of any false win in the whole family is at most 5%."""
    adjusted, highest = {}, 0.0
    for place, (key, test) in enumerate(sorted(family.items(), key=lambda item: item[1].p)):
        highest = max(highest, min(1.0, (len(family) - place) * test.p))
        adjusted[key] = replace(test, p=highest)
    return {key: adjusted[key] for key in family}


def same(a: float, b: float) -> bool:
    """Equal but for rounding in the mean."""
    return math.isclose(a, b, rel_tol=1e-12, abs_tol=1e-15)


def _half_widths(estimates: Sequence[Estimate], document_variance: float) -> Array:
    """sqrt(t²·s²/n + z²·v) at each of the levels.

    For two estimates, s²/n is the sum of theirs and t has Welch's degrees of freedom. The documents add none:
    counting them too, by Satterthwaite's rule, gives over 10% false wins in a column of 14 equal models.
    """
    seeded = [(estimate.seed_variance, estimate.fits - 1) for estimate in estimates if estimate.seed_variance]
    squared = document_variance * _LEVELS**2
    if total := sum(variance for variance, _ in seeded):
        freedom = 1 / sum((variance / total) ** 2 / degrees for variance, degrees in seeded)
        squared += total * _t(round(freedom, 1)) ** 2
    return np.sqrt(squared)


@functools.cache
def _t(freedom: float) -> Array:
    return np.abs(stdtrit(freedom, ndtr(-_LEVELS)))
