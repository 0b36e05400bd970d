"""The whole report for 14 models, 7 datasets and 5 seeds, from stored results of the real corpora's sizes."""

import tempfile

from invented_results import invent
from timing import Ratio, seconds

from docgauge.reports.analysis.inference import bootstrap
from docgauge.reports.results import Results

MODELS = (
    "idocnade docnade minilm rsm lsa pv-dbow gensim-doc2vec prodlda dbn lda dbn-online tfidf word2vec pv-dm".split()
)
# Test documents and labels.
DATASETS = {
    "20ng": (7532, 20),
    "20ng-cachopo": (7528, 20),
    "imdb": (25000, 2),
    "polarity": (2133, 2),
    "r8": (2189, 8),
    "reuters": (3019, 90),
    "trec": (500, 6),
}


def measure(repeats: int) -> list[Ratio]:
    entries = invent(MODELS, DATASETS, seeds=5)
    first, again = [], []
    for _ in range(repeats):
        bootstrap.resamples.cache_clear()
        with tempfile.TemporaryDirectory() as folder:
            first.append(seconds(lambda: Results(entries).write(folder)))
            again.append(seconds(lambda: Results(entries).write(folder)))
    work = "The report for 14 models, 7 datasets and 5 seeds"
    return [
        Ratio(work, "one minute", [60 / each for each in first], note=f"{min(first):.0f} s at best"),
        Ratio("The same report, unchanged", "writing it", [a / b for a, b in zip(first, again, strict=True)]),
    ]
