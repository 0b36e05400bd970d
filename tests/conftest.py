import os

import numpy as np
import pytest
from hypothesis import settings

from docgauge.datasets.corpus import Corpus
from docgauge.datasets.dataset import Dataset, Labels

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=40)
settings.load_profile("seeded")

THEMES = {
    "farm": "wheat barley harvest tractor field cattle grain acre".split(),
    "space": "orbit rocket launch moon planet shuttle comet probe".split(),
    "sport": "goal team coach match league score season player".split(),
}
COMMON = "report today people number week".split()


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test sees the user's corpora or cache."""
    os.environ.pop("DOCGAUGE_DATA", None)
    os.environ["DOCGAUGE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


def themed_rows(count, seed):
    """(label, text) pairs in which three words in four come from the label's theme."""
    rng = np.random.default_rng(seed)
    rows = []
    for row in range(count):
        label = list(THEMES)[row % len(THEMES)]
        words = [rng.choice(THEMES[label] if rng.random() < 0.75 else COMMON) for _ in range(rng.integers(6, 20))]
        rows.append((label, " ".join(words)))
    return rows


@pytest.fixture(scope="session")
def toy():
    """A dataset that any working model can learn: 3 labels, 29 words, 150 / 30 / 45 documents."""
    vocabulary = sorted([*COMMON, *(word for theme in THEMES.values() for word in theme)])
    splits = [themed_rows(count, seed) for seed, count in enumerate((150, 30, 45))]
    corpora = [
        Corpus.from_ids([[vocabulary.index(word) for word in text.split()] for _, text in rows], vocabulary)
        for rows in splits
    ]
    labels = Labels(*(np.array([label for label, _ in rows], object) for rows in splits))
    return Dataset("toy", *corpora, labels=labels)


@pytest.fixture
def toy_csv(tmp_path):
    """The same kind of documents as a user's file, with no split column."""
    path = tmp_path / "toy.csv"
    path.write_text("label,text\n" + "".join(f"{label},{text}\n" for label, text in themed_rows(180, 0)))
    return path
