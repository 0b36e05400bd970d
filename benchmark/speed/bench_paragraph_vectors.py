"""Paragraph Vectors against gensim's Doc2Vec, at equal settings and with gensim set up in its fastest way."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from timing import Ratio, seconds

import docgauge as dg
from docgauge.benchmark.measures.precision import precision_at
from docgauge.benchmark.tasks.retrieval import HEADLINE
from docgauge.datasets.dataset import Dataset
from docgauge.models.compute.runtime import threads

HIDDEN, WINDOW, NEGATIVES, SAMPLE, EPOCHS = 100, 5, 5, 1e-3, 5
WORKERS = sorted({1, threads()})


def words_of(corpus: dg.Corpus) -> list[list[str]]:
    return [[corpus.vocabulary[word] for word in document] for document in corpus.sequences]


class Gensim:
    """Only `train` and `infer` are timed: building the vocabulary and writing the corpus file are free."""

    def __init__(self, concatenate: bool, documents: list[list[str]], file: Path) -> None:
        self.concatenate, self.tokens = concatenate, sum(map(len, documents))
        self.tagged = [TaggedDocument(words, [row]) for row, words in enumerate(documents)]
        file.write_text("".join(" ".join(words) + "\n" for words in documents), encoding="utf-8")
        self.file = str(file)

    def train(self, workers: int, from_file: bool, epochs: int) -> float:
        """The seconds that training a new model took."""
        self.model = Doc2Vec(
            dm=int(self.concatenate),
            dm_concat=int(self.concatenate),
            vector_size=HIDDEN,
            window=WINDOW,
            negative=NEGATIVES,
            sample=SAMPLE,
            epochs=epochs,
            min_count=1,
            workers=workers,
        )
        self.model.build_vocab(self.tagged)
        source = {"corpus_file": self.file} if from_file else {"corpus_iterable": self.tagged}
        sizes = {"total_examples": len(self.tagged), "total_words": self.tokens, "epochs": epochs}
        return seconds(lambda: self.model.train(**source, **sizes))

    def infer(self, documents: list[list[str]], workers: int) -> np.ndarray:
        def part(rows: np.ndarray) -> list[np.ndarray]:
            return [self.model.infer_vector(documents[row], epochs=EPOCHS) for row in rows]

        with ThreadPoolExecutor(workers) as pool:
            return np.concatenate(list(pool.map(part, np.array_split(np.arange(len(documents)), workers))))


def compare(name: str, data: Dataset, repeats: int, file: Path) -> Iterator[Ratio]:
    settings = {"hidden": HIDDEN, "window": WINDOW, "negatives": NEGATIVES, "sample": SAMPLE}
    model = dg.create_model(name, epochs=EPOCHS, inference_epochs=EPOCHS, **settings)
    few = data.train.take(np.arange(50))
    warm_ups = (partial(model.fit, few), partial(model.embed, few))
    compilation = [max(0.0, seconds(work) - seconds(work)) for work in warm_ups]

    train, test = words_of(data.train), words_of(data.test)
    peer = Gensim(name == "pv-dm", train, file)
    setups = [(workers, from_file) for workers in WORKERS for from_file in (False, True)]
    workers, from_file = min(setups, key=lambda setup: peer.train(*setup, epochs=1))
    readers = min(WORKERS, key=lambda count: seconds(lambda: peer.infer(test[:1000], count)))

    training, inference = [], []
    for _ in range(repeats):
        training.append(peer.train(workers, from_file, EPOCHS) / seconds(lambda: model.fit(data.train)))
        inference.append(seconds(lambda: peer.infer(test, readers)) / seconds(lambda: model.embed(data.test)))

    def precision(queries: np.ndarray, documents: np.ndarray) -> float:
        asked, carried = data.labels.indicator("test"), data.labels.indicator("train")
        return precision_at(queries, asked, documents, carried, [HEADLINE]).mean()

    ours = precision(model.embed(data.test), model.embed(data.train))
    theirs = precision(peer.infer(test, readers), peer.infer(train, readers))
    yield Ratio(
        f"`{name}` training, {EPOCHS} epochs",
        f"gensim, `workers={workers}`" + (", `corpus_file`" if from_file else ""),
        training,
        note=f"precision@0.02 {ours:.3f}, gensim's {theirs:.3f}",
        compile_seconds=compilation[0],
    )
    against = f"gensim's `infer_vector`, threads: {readers}"
    yield Ratio(f"`{name}` inference of test, {EPOCHS} epochs", against, inference, compile_seconds=compilation[1])


def measure(repeats: int) -> Iterator[Ratio]:
    # With log counts pv-dbow would read fewer tokens than gensim.
    data = dg.load_dataset("20ng", counts="raw")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("pv-dbow", "pv-dm"):
            yield from compare(name, data, repeats, Path(folder) / "corpus.txt")
