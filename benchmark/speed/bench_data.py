"""Preparing IMDb against CountVectorizer, and the memory of large and streamed corpora."""

import multiprocessing
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer
from timing import Ratio, seconds

import docgauge as dg
from docgauge.datasets.prepare.assembly import prepare
from docgauge.datasets.prepare.cache import write_dataset
from docgauge.datasets.readers.documents import concatenate
from docgauge.datasets.sources.origin import locate

FEW, MANY = 100_000, 1_000_000
BUDGET_MB = 4000
# What grows with a stream is in the reading, so a small network shows it sooner and more plainly.
NETWORK = {"layers": (32,), "hidden": 8, "pretrain_epochs": 1, "epochs": 1}


def measure(repeats: int) -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as folder:
        yield from imdb(repeats, Path(folder))
        yield from memory(Path(folder))


def imdb(repeats: int, folder: Path) -> Iterator[Ratio]:
    texts = [text for corpus in dg.load_dataset("imdb", unlabelled=True).splits.values() for text in corpus.texts]

    def from_the_archive(**options: object) -> None:
        origin = locate("imdb", {"unlabelled": True, **options})
        origin.identity()
        write_dataset(prepare(origin.name, concatenate(origin.read()), origin.options), folder)

    works = (
        lambda: CountVectorizer().fit_transform(texts),
        from_the_archive,
        lambda: from_the_archive(tokeniser=2, group_copies=True),
        lambda: dg.load_dataset("imdb", unlabelled=True),
    )
    peer, first, new, cached = np.array([[seconds(work) for work in works] for _ in range(repeats)]).T
    against = "CountVectorizer.fit_transform"
    note = "docgauge also unpacks the archive and writes its cache; the peer is handed the texts"
    yield Ratio("Prepare IMDb's 100,000 reviews", against, (peer / first).tolist(), note=note)
    yield Ratio("The same with tokeniser 2 and copies kept together", against, (peer / new).tolist())
    yield Ratio("Load them from the cache", against, (peer / cached).tolist(), note=f"{np.median(cached):.1f} s")


def memory(folder: Path) -> Iterator[Ratio]:
    """Each figure is the peak of one new process, and is taken once."""
    few, many = (short_documents(folder / f"{documents}.csv", documents) for documents in (FEW, MANY))
    peak = in_new_process(load, many)
    yield Ratio(f"Peak memory, preparing {MANY:,} short documents", "4 GB", [BUDGET_MB / peak], note=f"{peak:,.0f} MB")
    low, high = in_new_process(stream, few), in_new_process(stream, many)
    note = f"1 is flat; {high:,.0f} MB against {low:,.0f} MB"
    yield Ratio(f"Peak memory, dbn-online streaming {MANY:,} documents", f"{FEW:,} documents", [low / high], note=note)


def short_documents(path: Path, documents: int) -> Path:
    """Twenty words each, drawn from the tokens of 20 Newsgroups."""
    words = [word for text in dg.load_dataset("20ng").train.texts for word in text.split() if word.isalpha()]
    words = np.array([word for word in words if word.lower() not in ENGLISH_STOP_WORDS], object)
    rng = np.random.default_rng(0)
    with path.open("w", encoding="utf-8") as file:
        file.write("label,text\n")
        for _ in range(documents // 1000):
            file.writelines(f"{row % 20},{' '.join(text)}\n" for row, text in enumerate(rng.choice(words, (1000, 20))))
    return path


def load(path: Path) -> None:
    os.environ["DOCGAUGE_CACHE"] = str(path.parent / "cache")
    dg.load_dataset(path)


def stream(path: Path) -> None:
    dg.create_model("dbn-online", **NETWORK).fit(dg.stream_dataset(path))


def in_new_process(work: Callable[[Path], None], path: Path) -> float:
    """The peak resident memory in MB, sampled from outside."""
    process = multiprocessing.get_context("spawn").Process(target=work, args=(path,))
    process.start()
    watched, peak = psutil.Process(process.pid), 0
    while process.is_alive():
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, watched.memory_info().rss)
        process.join(0.01)
    if process.exitcode:
        raise RuntimeError(f"{work.__name__} failed on {path.name}")
    return peak / 1e6
