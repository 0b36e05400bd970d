"""What the tests between all models of a column say of each: its range of ranks, and whether it matches the best."""

import itertools
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from docgauge.reports.analysis.inference.corrections import false_discovery
from docgauge.reports.analysis.inference.statistics import Difference, Estimate, difference, same

Tests = Mapping[tuple[str, str], Difference]
"""First minus second, for ordered pairs of models."""


@dataclass(frozen=True)
class Scale:
    """How a metric's differences are read."""

    higher_is_better: bool = True
    margin: float = 0.02
    """The smallest difference that matters."""
    relative: bool = False
    """Whether the margin is a share of the score."""
    signed: bool = False
    """Whether a score can be zero or negative, so that a ratio of two means nothing."""

    def gain(self, value: float) -> float:
        """A score or a difference, signed so that more is better."""
        return value if self.higher_is_better else -value

    def margin_at(self, score: float) -> float:
        """In the metric's own units."""
        return self.margin * abs(score) if self.relative else self.margin


class RankRange(NamedTuple):
    best: int
    worst: int


def all_pairs(estimates: Mapping[str, Estimate]) -> dict[tuple[str, str], Difference]:
    """Every pair that can be tested, both ways round, with the false discovery rate controlled over the pairs."""
    pairs = itertools.combinations([model for model, estimate in estimates.items() if estimate.has_evidence], 2)
    family = false_discovery({(a, b): difference(estimates[a], estimates[b]) for a, b in pairs})
    return family | {(b, a): test.reversed() for (a, b), test in family.items()}


def wins(tests: Tests, scale: Scale) -> set[tuple[str, str]]:
    """The winner and the loser of each decided test."""
    return {pair for pair, test in tests.items() if test.significant and scale.gain(test.value) > 0}


def rank_ranges(models: Collection[str], decided: Iterable[tuple[str, str]]) -> dict[str, RankRange]:
    """From one plus the number of models that beat it, to the number of models less those that it beats."""
    best, worst = dict.fromkeys(models, 1), dict.fromkeys(models, len(models))
    for winner, loser in decided:
        best[loser] += 1
        worst[winner] -= 1
    return {model: RankRange(best[model], worst[model]) for model in models}


def as_good_as_best(estimates: Mapping[str, Estimate], decided: Collection[tuple[str, str]], scale: Scale) -> set[str]:
    """The models that none beats significantly, and whose mean is within the margin of the best mean."""
    gains = {model: scale.gain(estimate.mean) for model, estimate in estimates.items()}
    top = max(gains.values(), default=0.0)
    lowest = top - scale.margin_at(top)
    beaten = {loser for _, loser in decided}
    close = {model for model, gain in gains.items() if gain >= lowest or same(gain, lowest)}
    return {model for model in close - beaten if estimates[model].has_evidence}
