"""Finds what would make scores on a dataset misleading."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping

from docgauge.datasets.corpus import Corpus
from docgauge.datasets.dataset import Dataset
from docgauge.datasets.truth.labels import Labels

LEAK_SHARE, EMPTY_SHARE = 0.5, 0.2


def identities(corpus: Corpus) -> list[Hashable]:
    """What makes two documents the same: their text but for case and spacing, or else their counts.

    Blank documents are left out.
    """
    if corpus.texts is not None:
        return [hash(" ".join(text.lower().split())) for text in corpus.texts if text and not text.isspace()]
    return corpus.shuffled().tokens.digests()[corpus.lengths > 0].tolist()


def audit(dataset: Dataset) -> Iterator[str]:
    corpora = {"train": dataset.train, "dev": dataset.dev, "test": dataset.test}
    for split, corpus in corpora.items():
        empty = int((corpus.lengths == 0).sum())
        if not len(corpus):
            yield f"The {split} split is empty: there are too few documents of each label to hold any out."
        elif empty >= EMPTY_SHARE * len(corpus):
            yield f"{empty:,} of the {len(corpus):,} {split} documents have no word of the vocabulary."
    yield from _leaks({split: identities(corpus) for split, corpus in corpora.items()})
    if dataset.labels is not None:
        yield from _label_faults(dataset.labels)


def unsegmented(frequency: Mapping[str, int]) -> Iterator[str]:
    """In scripts that put no spaces between words, a run of letters is a whole clause."""
    import regex

    script = regex.compile(r"[\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
    runs = [(len(word), count) for word, count in frequency.items() if not word.isascii() and script.search(word)]
    tokens = sum(count for _, count in runs)
    if tokens > sum(frequency.values()) / 5 and sum(length * count for length, count in runs) > 5 * tokens:
        yield (
            "The text is in a script without spaces between words, so whole clauses became tokens. "
            "Put spaces between its words first, or give a --token-pattern that matches single characters."
        )


def _leaks(held: dict[str, list[Hashable]]) -> Iterator[str]:
    for split, other, effect in (
        ("dev", "test", "choices made on dev are made on test"),
        ("test", "train", "test scores measure memory"),
        ("dev", "train", "dev cannot show overfitting"),
    ):
        seen = set(held[other])
        shared = sum(document in seen for document in held[split])
        if shared and Counter(held[split]) == Counter(held[other]):
            yield f"The {split} split is a copy of the {other} split, so {effect}."
        elif shared and shared >= LEAK_SHARE * len(held[split]):
            yield f"{shared:,} of {len(held[split]):,} {split} documents are also in {other}, so in part {effect}."


def _label_faults(labels: Labels) -> Iterator[str]:
    names, trained = labels.names, labels.counts("train")
    if unseen := [name for name in names if name not in trained]:
        yield f"{len(unseen):,} of {len(names):,} labels never occur in train, such as {unseen[0]!r}."
    if len(names) == 1:
        yield f"Every document has the label {names[0]!r}, so the tasks that use labels mean nothing."
    spellings: dict[str, str] = {}
    for name in names:
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            yield f"The labels {first!r} and {name!r} differ only in case, and count as two."
            break
