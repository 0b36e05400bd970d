"""Makes the splits that a source lacks."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.options import Splitting
from docgauge.datasets.packed import mix
from docgauge.datasets.readers.documents import Documents, Label
from docgauge.errors import InputError

TEST_SHARE, DEV_SHARE, DEV_MOST = 0.2, 0.1, 1000


def assign_splits(documents: Documents, splitting: Splitting) -> dict[str, NDArray[np.int64]]:
    """The rows of train, dev, test and unlabelled, each in the order of the source."""
    names = np.array([split or "train" for split in documents.splits], object)
    bare = np.array([label is None for label in documents.labels], bool) & (names != "unlabelled")
    if bare.any() and any(label is not None for label in documents.labels):
        where = documents.first_unlabelled or f"Document {np.argmax(bare) + 1}"
        if scored := set(names[bare]) - {"train"}:
            raise InputError(
                f"The {min(scored)} split has documents without a label, so it cannot be scored. ({where})"
            )
        if splitting.unlabelled is None:
            raise InputError(
                f"{where}: there is no label, here and in {bare.sum():,} of {len(bare):,} documents in all. "
                "Fill them in, train on them with --unlabelled, or leave them out with --no-unlabelled."
            )
        names[bare] = "unlabelled"
    rows = {name: np.flatnonzero(names == name) for name in ("train", "dev", "test", "unlabelled")}
    if not len(rows["train"]):
        raise InputError("There are no documents in the training split.")
    if splitting.unlabelled and not len(rows["unlabelled"]):
        raise InputError("--unlabelled was given, but this dataset has no unlabelled documents beside labelled ones.")
    if splitting.unlabelled is False:
        rows["unlabelled"] = rows["unlabelled"][:0]

    for name, asked in (("test", splitting.test_size), ("dev", splitting.dev_size)):
        train = rows["train"]
        if len(rows[name]):
            if asked is not None:
                raise InputError(f"--{name}-size cannot apply, because this dataset has its own {name} split.")
            continue
        share = asked or (TEST_SHARE if name == "test" else DEV_SHARE)
        size = share if isinstance(share, int) else math.ceil(round(share * len(train), 6))
        if asked and size >= len(train):
            raise InputError(f"--{name}-size {asked} leaves none of the {len(train):,} training documents.")
        if name == "dev" and asked is None:
            size = min(size, DEV_MOST)
        seed = 2 * splitting.split_seed + (name == "dev")
        held = stratified([documents.labels[row] for row in train], size, seed)
        rows[name], rows["train"] = train[held], train[~held]
    return rows


def stratified(labels: Sequence[Label], size: int, seed: int) -> NDArray[np.bool_]:
    """Marks `size` documents, each label in proportion, and never the last one of a label."""
    groups = _strata(labels)
    sizes = np.bincount(groups)
    room = sizes - 1
    ideal = sizes * size / len(groups)
    quota = np.minimum(ideal.astype(np.int64), room)
    while (missing := size - quota.sum()) and (quota < room).any():
        candidates = np.flatnonzero(quota < room)
        quota[candidates[np.argsort((quota - ideal)[candidates], kind="stable")[:missing]]] += 1

    # A hash, unlike NumPy's generators, is certain to give the same split under every version.
    order = np.lexsort((mix(np.arange(len(groups), dtype=np.uint64) + mix(np.array([seed], np.uint64))), groups))
    rank = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    held = np.empty(len(groups), bool)
    held[order] = rank < np.repeat(quota, sizes)
    return held


def _strata(labels: Sequence[Label]) -> NDArray[np.int64]:
    """Numbered by first appearance, so that renaming a label changes no split. Of several, the rarest counts."""
    frequency = Counter(name for label in labels if isinstance(label, tuple) for name in label)
    numbers: dict[str | None, int] = {}
    rarest = (min(label, key=frequency.__getitem__) if isinstance(label, tuple) else label for label in labels)
    return np.array([numbers.setdefault(name, len(numbers)) for name in rarest], np.int64)
