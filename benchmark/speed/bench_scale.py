"""How training grows with the corpus, and what one very long document costs. Memory is measured on Linux."""

import multiprocessing
import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from timing import Ratio

import docgauge as dg
from docgauge.benchmark.running.environment import Meter

MODELS = ("docnade", "idocnade", "rsm", "dbn", "dbn-online", "pv-dm", "pv-dbow")
FEW, LONG = 2_500, 200_000


def brief(name: str) -> dg.Model:
    passes = {"pretrain_epochs": 1} if name.startswith("dbn") else {}
    return dg.create_model(name, epochs=2, **passes)


def fit_cost(name: str, corpus: dg.Corpus) -> Meter:
    meter = Meter()
    with meter.running():
        brief(name).fit(corpus)
    return meter


def long_document() -> float:
    """The peak megabytes of a process in which every model trains on it, embeds it and scores it."""
    train = dg.load_dataset("20ng", counts="raw").train
    long = train.tokens.ids[:LONG]
    corpus = dg.Corpus.from_ids([*train.take(range(200)).tokens, long], train.vocabulary)
    ends = dg.Corpus.from_ids([long, [*long[:-1], (long[-1] + 1) % len(train.vocabulary)]], train.vocabulary)
    for name in MODELS:
        model = brief(name).fit(corpus)
        assert np.isfinite(model.embed(corpus)).all(), name
        if model.can("log_likelihood"):
            whole, other_ending = model.log_likelihood(ends)
            assert np.isfinite(whole) and whole != other_ending, f"{name} ignores the last token"  # noqa: PT018
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(repeats: int) -> Iterator[Ratio]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        peak = pool.submit(long_document).result()
    yield Ratio(f"Peak memory with a document of {LONG:,} tokens", "2 GB", [peak / 2048], note="lower is better")

    train = dg.load_dataset("20ng").train
    few = train.take(np.random.default_rng(0).permutation(len(train))[:FEW])
    many = few.take(np.tile(np.arange(FEW), 10))
    for name in MODELS:
        fit_cost(name, few)
        pairs = [(fit_cost(name, few), fit_cost(name, many)) for _ in range(repeats)]
        small, large = (max(pair[side].added_mb for pair in pairs) for side in (0, 1))
        note = f"lower is better; it adds {large:.0f} MB against {small:.0f}"
        times = [more.seconds / less.seconds for less, more in pairs]
        yield Ratio(f"`{name}` training time, {10 * FEW:,} documents", f"{FEW:,}", times, note=note)
