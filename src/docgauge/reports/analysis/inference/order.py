"""One order of models over several columns, and how sure it is.

A model's *place* is its mean position by score: first over the columns of each task, then over the tasks. A position
counts only the models that are ahead, so one that is behind two others everywhere cannot move either.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from docgauge.reports.analysis.inference.bootstrap import RESAMPLES, Array
from docgauge.reports.analysis.inference.noise import ALPHA
from docgauge.reports.analysis.inference.ranks import RankRange, rank_ranges
from docgauge.reports.analysis.inference.statistics import Estimate
from docgauge.reports.grouping import grouped

SortKey = tuple[int, tuple[int, ...], float]


@dataclass(frozen=True, eq=False)
class Contest:
    """One column that counts."""

    task: str
    dataset: str
    estimates: Mapping[str, Estimate]
    higher_is_better: bool = True


@dataclass(frozen=True)
class Sureness:
    ranks: RankRange
    """Counting a model as ahead of another where it stays ahead in 97.5% of the resamples."""
    first: float
    """The share of the resamples in which it leads."""


def places(contests: Sequence[Contest]) -> dict[str, float]:
    """Of the models that have a score in every contest, best first. The others take no position from them."""
    return _places_of(_complete(contests), contests)


def sort_keys(models: Iterable[str], contests: Sequence[Contest]) -> dict[str, SortKey]:
    """Those with the most scores first. Models that have the same gaps go by their places among themselves."""
    groups = grouped(models, lambda model: tuple(i for i, each in enumerate(contests) if model in each.estimates))
    keys: dict[str, SortKey] = {}
    for entered, group in groups.items():
        among = _places_of(group, [contests[index] for index in entered]) if entered else dict.fromkeys(group, 0.0)
        keys |= {model: (-len(entered), entered, place) for model, place in among.items()}
    return keys


def sureness(contests: Sequence[Contest]) -> dict[str, Sureness]:
    """From drawing all scores anew within their noise."""
    models = list(places(contests))
    if not models:
        return {}
    rng = np.random.default_rng(0)
    drawn: dict[Contest, Array] = {}
    for own in grouped(contests, lambda contest: contest.dataset).values():
        drawn.update(zip(own, _redrawn(models, own, rng), strict=True))
    resampled = _mean_positions(contests, [drawn[contest] for contest in contests])
    ahead = (resampled[:, :, None] < resampled[:, None, :]).mean(axis=0)
    # Only the shown order can be confirmed: the upper triangle.
    sure = np.argwhere(np.triu(ahead >= 1 - ALPHA / 2))
    ranges = rank_ranges(models, [(models[winner], models[loser]) for winner, loser in sure])
    leads = resampled == resampled.min(axis=1, keepdims=True)
    first = (leads / leads.sum(axis=1, keepdims=True)).mean(axis=0)
    return {model: Sureness(ranges[model], float(share)) for model, share in zip(models, first, strict=True)}


def _complete(contests: Sequence[Contest]) -> list[str]:
    return sorted(set.intersection(*(set(contest.estimates) for contest in contests))) if contests else []


def _places_of(models: Sequence[str], contests: Sequence[Contest]) -> dict[str, float]:
    if not models:
        return {}
    means = [np.array([contest.estimates[model].mean for model in models]) for contest in contests]
    found = zip(_mean_positions(contests, means).tolist(), models, strict=True)
    return {model: place for place, model in sorted(found)}


def _mean_positions(contests: Sequence[Contest], scores: Sequence[Array]) -> Array:
    """From (..., models) for each contest, with ties averaged."""
    from scipy.stats import rankdata

    columns_of = Counter(contest.task for contest in contests)
    total = np.zeros(scores[0].shape)
    for contest, values in zip(contests, scores, strict=True):
        # Means that differ only by the order of their sums are tied.
        mantissas, exponents = np.frexp(-values if contest.higher_is_better else values)
        total += rankdata(np.ldexp(mantissas.round(12), exponents), axis=-1) / columns_of[contest.task]
    return (total / len(columns_of)).round(9)


def _redrawn(models: Sequence[str], contests: Sequence[Contest], rng: np.random.Generator) -> list[Array]:
    """(resamples, models) for each contest on one dataset. Scores that share fits or documents move together."""
    cells = [(model, contest.estimates[model]) for contest in contests for model in models]
    drawn = np.tile([estimate.mean for _, estimate in cells], (RESAMPLES, 1))
    indices = range(len(cells))
    for own in grouped(indices, lambda index: (cells[index][0], cells[index][1].fits)).values():
        drawn[:, own] += _seed_errors([cells[index][1] for index in own], rng)
    for own in grouped(indices, lambda index: cells[index][1].sample).values():
        drawn[:, own] += _document_errors([cells[index][1] for index in own], rng)
    # A score with no evidence of its noise could lie anywhere, so it comes first or last by turns.
    bare = [index for index in indices if not cells[index][1].has_evidence]
    drawn[:, bare] = rng.choice([-np.inf, np.inf], (RESAMPLES, len(bare)))
    return np.split(drawn, len(contests), axis=1)


def _seed_errors(estimates: Sequence[Estimate], rng: np.random.Generator) -> Array:
    """Student's t with the covariance of the seeds. Drawing from three values alone would understate it."""
    fits = estimates[0].fits
    if fits == 1:
        return np.zeros((RESAMPLES, len(estimates)))
    residuals = np.array([estimate.values - estimate.mean for estimate in estimates])
    return rng.normal(size=(RESAMPLES, fits)) @ residuals.T / np.sqrt(fits * rng.chisquare(fits - 1, (RESAMPLES, 1)))


def _document_errors(estimates: Sequence[Estimate], rng: np.random.Generator) -> Array:
    """Normal, with the covariance of the scores over resamples of their documents."""
    normal = rng.normal(size=(RESAMPLES, len(estimates)))
    if estimates[0].deviations is None:
        return normal * np.sqrt([estimate.document_variance or 0.0 for estimate in estimates])
    deviations = np.array([estimate.deviations for estimate in estimates])
    variances, axes = np.linalg.eigh(deviations @ deviations.T)
    # The symmetric root is the only one that does not depend on the signs that the solver gives its axes.
    return normal @ (axes * np.sqrt(variances.clip(min=0))) @ axes.T
