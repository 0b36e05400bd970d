import warnings

import numpy as np
import pandas as pd
import pytest

import docgauge as dg
from docgauge.errors import DocgaugeWarning

SUBJECTS = {
    "sea": "wave sail harbour anchor tide coast sailor island storm deck".split(),
    "farm": "barn hay tractor wheat cattle field harvest fence barley plough".split(),
    "music": "violin chord melody drum singer concert piano rhythm choir flute".split(),
}


@pytest.fixture
def frame():
    """300 distinct short English texts on three subjects, with the columns text, label and split."""
    rng = np.random.default_rng(0)
    labels = list(SUBJECTS) * 100
    texts = ["The {} and the {} of a {} with {} {} {}".format(*rng.choice(SUBJECTS[label], 6)) for label in labels]
    return pd.DataFrame({"text": texts, "label": labels, "split": ["train"] * 210 + ["dev"] * 30 + ["test"] * 60})


@pytest.fixture
def folder(write, tmp_path):
    """Writes files into one folder, and returns that."""

    def folder(files):
        for name, content in files.items():
            write(f"set/{name}", content)
        return tmp_path / "set"

    return folder


@pytest.fixture(scope="session")
def warned():
    """Whether one warning of a dataset holds all these parts."""
    return lambda data, *parts: any(all(part in warning for part in parts) for warning in data.warnings)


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
