"""Retrieval at every fraction, against scikit-learn's search for the nearest 2% alone."""

import numpy as np
from sklearn.neighbors import NearestNeighbors
from timing import Ratio, race

import docgauge as dg
from docgauge.benchmark.measures.precision import precision_at
from docgauge.benchmark.tasks.retrieval import FRACTIONS, HEADLINE


def measure(repeats: int) -> list[Ratio]:
    data = dg.load_dataset("imdb")
    model = dg.create_model("lsa", hidden=200).fit(data.train)
    queries, documents = model.embed(data.test), model.embed(data.train)
    asked, carried = data.labels.indicator("test"), data.labels.indicator("train")
    found = {}

    def ours() -> None:
        found["ours"] = precision_at(queries, asked, documents, carried, FRACTIONS)

    def peer() -> None:
        search = NearestNeighbors(n_neighbors=round(HEADLINE * len(documents)), algorithm="brute", metric="cosine")
        found["peer"] = search.fit(documents).kneighbors(queries, return_distance=False)

    our_times, peer_times, compilation = race(ours, peer, repeats)
    theirs = np.mean(carried.argmax(axis=1)[found["peer"]] == asked.argmax(axis=1)[:, None])
    gap = abs(found["ours"][:, FRACTIONS.index(HEADLINE)].mean() - theirs)
    return [
        Ratio(
            f"Retrieval at {len(FRACTIONS)} fractions, {len(queries):,} queries, {len(documents):,} vectors of 200",
            "scikit-learn's `NearestNeighbors`, top 2% alone",
            [peer / own for own, peer in zip(our_times, peer_times, strict=True)],
            note=f"`lsa` vectors of `imdb`; precision@0.02 differs by {gap:.0e}",
            compile_seconds=compilation,
        )
    ]
