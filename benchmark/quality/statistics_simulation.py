"""Error rates, coverage and power of the reports' statistics, on invented scores whose truth is known.

python benchmark/quality/statistics_simulation.py [--trials 1000] [--only EXPERIMENT]
"""

import argparse
import itertools
from collections import defaultdict

import numpy as np

from docgauge.benchmark.score import Score
from docgauge.reports.analysis.inference import order, ranks
from docgauge.reports.analysis.inference.corrections import holm
from docgauge.reports.analysis.inference.pooling import pool
from docgauge.reports.analysis.inference.remedy import remedy
from docgauge.reports.analysis.inference.statistics import Estimate, difference

MODELS = [f"m{number:02}" for number in range(17)]
DOCUMENTS = 200
DOCUMENT_ERROR = 0.004
"""The standard error that the documents give a model's score, beside the part that all models share."""
SCALE = ranks.Scale()


def seed_spreads(rng, count):
    """Standard deviations between seeds, from 0.001 to 0.03: unequal, as on the leaderboard."""
    return np.exp(rng.uniform(np.log(0.001), np.log(0.03), count))


def scores(rng, truths, spreads, seeds):
    """(models, seeds, documents). Documents are hard for all, suit some models, and suit some fits."""
    count, unit = len(truths), DOCUMENT_ERROR * np.sqrt(DOCUMENTS)
    hardness = rng.normal(0, 2 * unit, DOCUMENTS)
    suits_model = rng.normal(0, 0.8 * unit, (count, 1, DOCUMENTS))
    suits_fit = rng.normal(0, 0.6 * unit, (count, seeds, DOCUMENTS))
    luck = rng.normal(size=(count, seeds, 1)) * np.reshape(spreads, (-1, 1, 1))
    return np.reshape(truths, (-1, 1, 1)) + hardness + suits_model + suits_fit + luck


def estimate(rows):
    return Estimate.of([Score("m", row.mean(), True, "mean", {"values": row}) for row in rows])


def column(rng, truths, seeds):
    drawn = scores(rng, truths, seed_spreads(rng, len(truths)), seeds)
    return dict(zip(MODELS, map(estimate, drawn), strict=False))


def covered(ranges, truths):
    """Equal models take their true ranks in the order of their names, as if they differed by a trifle."""
    true_ranks = 1 + np.argsort(np.argsort(-np.asarray(truths), kind="stable"))
    return [ranges[model].best <= rank <= ranges[model].worst for model, rank in zip(MODELS, true_ranks, strict=False)]


def all_equal(rng, seeds):
    estimates = column(rng, np.full(len(MODELS), 0.5), seeds)
    claim = holm({other: difference(estimates[MODELS[0]], estimates[other]) for other in MODELS[1:]})
    return {
        "All equal: columns with a false win": [bool(ranks.wins(ranks.all_pairs(estimates), SCALE))],
        "All equal: claims with a false win, by Holm": [any(test.significant for test in claim.values())],
    }


def half_differ(rng, seeds):
    """Nine models are equal, and eight lie 0.02 to 0.16 behind them."""
    truths = 0.6 - 0.02 * np.maximum(np.arange(len(MODELS)) - 8, 0)
    truth = dict(zip(MODELS, truths, strict=True))
    estimates = column(rng, truths, seeds)
    tests = ranks.all_pairs(estimates)
    wins = ranks.wins(tests, SCALE)
    ranges = ranks.rank_ranges(MODELS, wins)
    pairs = list(itertools.combinations(MODELS, 2))
    far = [(a, b) for a, b in pairs if truth[a] - truth[b] >= 0.05]
    by_holm = holm({(a, b): difference(estimates[a], estimates[b]) for a, b in pairs})
    return {
        "Half differ: false discovery rate": [sum(truth[a] <= truth[b] for a, b in wins) / max(len(wins), 1)],
        "Half differ: rank ranges that cover the true rank": covered(ranges, truths),
        "Half differ: ranges of the nine equals that cover all of 1 to 9": [
            ranges[model].best == 1 and ranges[model].worst >= 9 for model in MODELS[:9]
        ],
        "Half differ: power for gaps of 0.02": [(model, MODELS[9]) in wins for model in MODELS[:9]],
        "Half differ: power for gaps of 0.05 or more": [pair in wins for pair in far],
        "Half differ: the same by Holm over all pairs": [by_holm[pair].significant for pair in far],
    }


def ladder(rng, seeds):
    """Each model lies 0.005 behind the one before, in two tasks on three datasets."""
    truths = 0.6 - 0.005 * np.arange(len(MODELS))
    contests = [order.Contest(task, name, column(rng, truths, seeds)) for task in "ab" for name in "xyz"]
    single = ranks.rank_ranges(MODELS, ranks.wins(ranks.all_pairs(contests[0].estimates), SCALE))
    overall = {model: found.ranks for model, found in order.sureness(contests).items()}
    return {
        "Steps of 0.005: rank ranges that cover the true rank": covered(single, truths),
        "Steps of 0.005: overall ranges that cover it, over six columns": covered(overall, truths),
    }


def pooled(rng, seeds):
    """Two models on five datasets."""
    baselines = np.array([0.3, 0.5, 0.55, 0.7, 0.85])

    def compare(gains):
        pairs = [column(rng, [b * (1 + gain), b], seeds).values() for b, gain in zip(baselines, gains, strict=True)]
        return pool([tuple(pair) for pair in pairs], SCALE)

    equal, marginal, better = compare([0] * 5), compare([0.02] * 5), compare([0.1, 0.05, 0.03, 0.02, 0])
    return {
        "Pooled: intervals that cover the true gain": [not equal.rules_out(0), not better.rules_out(0.04)],
        "Pooled: equal models that get “holds” or “reversed”": [equal.verdict in ("holds", "reversed")],
        "Pooled: a gain of 2% called “no practical difference”": [marginal.verdict == "no practical difference"],
        "Pooled: power to say so of equal models": [equal.verdict == "no practical difference"],
        "Pooled: power for a gain of 4%": [better.verdict == "holds"],
    }


def more_seeds(rng, seeds):
    """An undecided pair, 0.02 apart, is given the seeds that were said to decide it."""
    drawn = scores(rng, [0.52, 0.5], seed_spreads(rng, 2), 100)
    test = difference(*map(estimate, drawn[:, :seeds]))
    needed = None if test.significant else remedy(test).seeds
    decided = [difference(*map(estimate, drawn[:, :needed])).significant] if needed else []
    return {"Undecided pairs that the estimated number of seeds then decides": decided}


EXPERIMENTS = (all_equal, half_differ, ladder, pooled, more_seeds)


def rates(experiment, seeds, trials):
    rng, outcomes = np.random.default_rng(seeds), defaultdict(list)
    for _ in range(trials):
        for name, values in experiment(rng, seeds).items():
            outcomes[name] += values
    return {name: float(np.mean(values)) for name, values in outcomes.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--only", choices=[experiment.__name__ for experiment in EXPERIMENTS])
    arguments = parser.parse_args()
    print("| Simulated | 3 seeds | 5 seeds |\n|---|---|---|")
    for experiment in EXPERIMENTS:
        if arguments.only not in (None, experiment.__name__):
            continue
        three, five = (rates(experiment, seeds, arguments.trials) for seeds in (3, 5))
        for name in three:
            print(f"| {name} | {three[name]:.1%} | {five[name]:.1%} |", flush=True)


if __name__ == "__main__":
    main()
