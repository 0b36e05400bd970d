"""One model against another in the mean over datasets."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from docgauge.reports.analysis.inference.corrections import Key
from docgauge.reports.analysis.inference.noise import Noise
from docgauge.reports.analysis.inference.ranks import Scale
from docgauge.reports.analysis.inference.statistics import Difference, Estimate, contrast, gap

RELATIVE_MARGIN = 0.02
"""For relative differences in a metric whose own margin is not a share."""

# Nearer to zero than this many standard errors, a score is too unsteady to divide by.
_STEADY = 5

Verdict = Literal["no practical difference", "holds", "reversed", "undecided"]
Pairs = Sequence[tuple[Estimate, Estimate]]
"""Both models' scores on each dataset."""


@dataclass(frozen=True)
class Pooled:
    test: Difference
    relative: bool
    """Whether the difference and the margin are shares of the second model's score, or in the metric's units."""
    margin: float
    scale: Scale

    @property
    def verdict(self) -> Verdict:
        """On the claim that the first model is better: the first of the four that applies."""
        if abs(self.test.value) + self.test.half_width < self.margin:
            return "no practical difference"
        if not self.test.significant:
            return "undecided"
        return "holds" if self.scale.gain(self.test.value) > 0 else "reversed"

    def rules_out(self, size: float) -> bool:
        return abs(size - self.test.value) > self.test.half_width


def pool(pairs: Pairs, scale: Scale) -> Pooled:
    """The mean of a/b − 1 or, where ratios would mislead, of a − b. Every score must have evidence."""
    return pool_as(pairs, scale, relative=not scale.signed and _ratios_are_sound(pairs, _relative_margin(scale)))


def pool_as(pairs: Pairs, scale: Scale, relative: bool) -> Pooled:
    """The datasets are taken as fixed and independent, so their variances add."""
    count = len(pairs)
    if relative:
        # To first order, a/b moves by da/b − a·db/b².
        value = fmean(gap(a, b) / b.mean for a, b in pairs)
        parts = [contrast(a, b, (1 / b.mean / count, a.mean / b.mean**2 / count)) for a, b in pairs]
        margin = _relative_margin(scale)
    else:
        value = fmean(gap(a, b) for a, b in pairs)
        parts = [contrast(a, b, (1 / count, 1 / count)) for a, b in pairs]
        margin = scale.margin_at(fmean(score.mean for pair in pairs for score in pair))
    return Pooled(Difference.of(value, Noise.of_sum(parts)), relative, margin, scale)


def mean_difference(pairs: Sequence[Sequence[float]], relative: bool) -> float:
    """What `pool` estimates, for bare figures such as published ones."""
    return fmean(a / b - 1 if relative else a - b for a, b in pairs)


def corrected(
    family: Mapping[Key, Pooled], correct: Callable[[Mapping[Key, Difference]], Mapping[Key, Difference]]
) -> dict[Key, Pooled]:
    tests = correct({key: pooled.test for key, pooled in family.items()})
    return {key: replace(pooled, test=tests[key]) for key, pooled in family.items()}


def _relative_margin(scale: Scale) -> float:
    return scale.margin if scale.relative else RELATIVE_MARGIN


def _ratios_are_sound(pairs: Pairs, margin: float) -> bool:
    for pair in pairs:
        for score in pair:
            error = math.sqrt((score.seed_variance or 0.0) + (score.document_variance or 0.0))
            if score.mean <= _STEADY * error:
                return False
    # Twice as high on one dataset and half as high on another is "25% higher on average", and so is its rival.
    forward = fmean(a.mean / b.mean - 1 for a, b in pairs)
    backward = fmean(b.mean / a.mean - 1 for a, b in pairs)
    return min(forward, backward) <= 0 or forward + backward <= margin
