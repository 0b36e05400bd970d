"""One dataset by two recipes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

from docgauge.datasets.dataset import Dataset
from docgauge.datasets.load import load_dataset
from docgauge.datasets.truth import Split
from docgauge.errors import InputError


def reread(data: Dataset, changes: Mapping[str, Any]) -> Dataset:
    """`data` with these options of its recipe changed, from the texts that it holds."""
    texts: list[str] = []
    splits: list[str] = []
    for split, corpus in data.splits.items():
        if corpus.texts is None:
            raise InputError(
                f"{data.name} holds no texts to read by another recipe. Give its name or its path instead."
            )
        texts += corpus.texts
        splits += [split] * len(corpus)
    options = data.train.recipe.model_dump(exclude={"fixed_vocabulary"}) | dict(changes)
    if data.train.recipe.fixed_vocabulary and "vocabulary_size" not in changes:
        options["vocabulary"] = data.train.vocabulary
    own = load_dataset(texts, splits=splits, **options)
    return replace(data, train=own.train, dev=own.dev, test=own.test, unlabelled=own.unlabelled)


def have_same_documents(a: Dataset, b: Dataset) -> bool:
    """Row for row in each split, with the same truth."""

    def content(data: Dataset) -> list[object]:
        texts = [len(corpus) if corpus.texts is None else list(corpus.texts) for corpus in data.splits.values()]
        return [texts, data.truth and [data.truth.fingerprint(split) for split in get_args(Split)]]

    return content(a) == content(b)
