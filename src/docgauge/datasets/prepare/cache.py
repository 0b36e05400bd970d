"""A prepared dataset on disk: JSON and plain arrays."""

import json
import os
import zipfile
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.corpus import Corpus
from docgauge.datasets.dataset import Dataset, Labels
from docgauge.datasets.packed import Packed
from docgauge.datasets.recipe import Recipe
from docgauge.disk import replacing
from docgauge.errors import InputError

FORMAT = 1
_FILE = "dataset.npz"


def write_dataset(dataset: Dataset, folder: str | os.PathLike[str]) -> None:
    """All is in one file that lands atomically, so that a reader never meets half a dataset."""
    labels = dataset.labels
    record = {
        "format": FORMAT,
        "name": dataset.name,
        "about": dataset.about,
        "warnings": dataset.warnings,
        "vocabulary": dataset.train.vocabulary,
        "recipe": dataset.train.recipe.model_dump(mode="json"),
        "ordered": {split: corpus.ordered for split, corpus in dataset.splits.items()},
        "labels": labels and [labels.train.tolist(), labels.dev.tolist(), labels.test.tolist()],
        "multi": labels is not None and labels.multi,
    }
    arrays: dict[str, Any] = {"record": np.frombuffer(json.dumps(record).encode(), np.uint8)}
    for split, corpus in dataset.splits.items():
        arrays |= {f"{split}.{key}": array for key, array in _arrays(corpus).items()}
    with replacing(Path(folder) / _FILE) as temporary, temporary.open("wb") as file:
        np.savez(file, **arrays)


def read_dataset(folder: str | os.PathLike[str]) -> Dataset:
    try:
        with (Path(folder) / _FILE).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            record = json.loads(arrays["record"].tobytes())
            if record["format"] != FORMAT:
                raise ValueError(f"it has format {record['format']}, and this version reads format {FORMAT}")
            vocabulary, recipe = tuple(record["vocabulary"]), Recipe.model_validate(record["recipe"])
            corpora = {
                split: _corpus(arrays, split, vocabulary, recipe, ordered)
                for split, ordered in record["ordered"].items()
            }
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read the prepared dataset in {folder}: {error}.") from None
    labels = None
    if record["labels"]:
        train, dev, test = (
            np.fromiter(map(tuple, s) if record["multi"] else s, object, len(s)) for s in record["labels"]
        )
        labels = Labels(train, dev, test, record["multi"])
    return Dataset(record["name"], **corpora, labels=labels, warnings=tuple(record["warnings"]), about=record["about"])


def _arrays(corpus: Corpus) -> dict[str, NDArray[Any]]:
    arrays: dict[str, NDArray[Any]] = {
        "ids": corpus.tokens.ids,
        "offsets": corpus.tokens.offsets,
        "unknown": corpus.unknown,
    }
    if corpus.sequences is not corpus.tokens:
        arrays |= {"sequence_ids": corpus.sequences.ids, "sequence_offsets": corpus.sequences.offsets}
    if corpus.texts is not None:
        texts = [text.encode("utf-8", "surrogatepass") for text in corpus.texts]
        arrays |= {"text": np.frombuffer(b"".join(texts), np.uint8), "text_offsets": np.cumsum([0, *map(len, texts)])}
    return arrays


def _corpus(
    arrays: Mapping[str, Any], split: str, vocabulary: tuple[str, ...], recipe: Recipe, ordered: bool
) -> Corpus:
    held = {key.removeprefix(f"{split}."): arrays[key] for key in arrays if key.startswith(f"{split}.")}
    tokens = Packed(held["ids"], held["offsets"])
    sequences = Packed(held["sequence_ids"], held["sequence_offsets"]) if "sequence_ids" in held else tokens
    texts = None
    if "text" in held:
        data = memoryview(held["text"])
        texts = [str(data[a:b], "utf-8", "surrogatepass") for a, b in pairwise(held["text_offsets"].tolist())]
    return Corpus(vocabulary, tokens, sequences, held["unknown"], recipe, ordered, texts)
