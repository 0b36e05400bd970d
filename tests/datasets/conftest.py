import warnings

import pytest

import docgauge as dg
from docgauge.errors import DocgaugeWarning


@pytest.fixture
def write(tmp_path):
    """Writes text as UTF-8, or bytes as they are, and returns the path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def load():
    """Loads quietly, keeping every word unless told otherwise. The warnings are in `Dataset.warnings`."""

    def load(source, **options):
        with warnings.catch_warnings(action="ignore", category=DocgaugeWarning):
            return dg.load_dataset(source, **{"vocabulary_size": None, "stop_words": None, "counts": "raw"} | options)

    return load


@pytest.fixture(scope="session")
def rows():
    """Each document of a dataset as (split, label, text), with its words where it has no text."""

    def rows(data):
        found = []
        for split, corpus in data.splits.items():
            texts = corpus.texts or [" ".join(corpus.vocabulary[word] for word in words) for words in corpus.tokens]
            labels = getattr(data.labels, split, [None] * len(corpus))
            found += [(split, label, text) for label, text in zip(labels, texts, strict=True)]
        return found

    return rows
