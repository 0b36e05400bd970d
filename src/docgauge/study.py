"""A new study: the four folders, with a plugin, a card and a suite that work as they are."""

import os
import random
from pathlib import Path

from docgauge.disk import write_bytes
from docgauge.errors import InputError

_PLUGIN = '''\
import numpy as np

import docgauge as dg


class Projection(dg.Model):
    """A random projection of the word counts."""

    hidden: int = 50
    search_space = {"hidden": dg.Choice(25, 50, 200)}

    def fit(self, train, dev=None):
        rng = np.random.default_rng(self.seed)
        self.weights_ = rng.normal(size=(len(train.vocabulary), self.hidden))
        return self

    def embed(self, corpus):
        return corpus.counts @ self.weights_
'''

_CARD = """\
title = "Example"
description = "Random words on four subjects, to try things on"
terms = "Made up by docgauge init; free for any use."
path = "example.csv"

[options]
counts = "raw"
"""

_SUITE = """\
# docgauge run benchmark/example.toml
# `docgauge list datasets`, `docgauge list models` and `docgauge list tasks` show what else can stand here.
datasets = ["example"]
models = ["projection", "tfidf", "lsa"]
tasks = ["retrieval", "knn", "classification"]
seeds = 3

[tuning]
trials = 3  # For each model, scored on dev.
"""

_REPORTS = """\
Reports to keep go here:

    docgauge report runs/example --out reports/example
"""

_SUBJECTS = {
    "farming": "wheat barley harvest tractor field cattle grain acre soil seed plough orchard dairy fodder meadow",
    "music": "violin chord melody rhythm concert choir piano tempo opera singer drum guitar ballad quartet stage",
    "space": "orbit rocket launch moon planet shuttle comet probe galaxy crater telescope gravity capsule star flight",
    "sport": "goal team coach match league score season player referee stadium medal sprint trophy defence captain",
}
_ANY_SUBJECT = "report today people number week plan year city record morning price change group visit question news"


def _example_corpus() -> str:
    """Each document mixes its own subject with the others, so that no model is right every time."""
    rng = random.Random(0)
    everything = " ".join([*_SUBJECTS.values(), _ANY_SUBJECT]).split()
    rows = ["label,text"]
    for label, own in [*_SUBJECTS.items()] * 150:
        words = [rng.choice(own.split() if rng.random() < 0.3 else everything) for _ in range(rng.randint(8, 30))]
        rows.append(f"{label},{' '.join(words)}")
    return "\n".join(rows) + "\n"


def create_study(folder: Path) -> list[Path]:
    """Write the files that `folder` lacks, and return them. A file that is there already is never changed."""
    contents = {
        "benchmark/example.toml": _SUITE,
        "models/projection.py": _PLUGIN,
        "datasets/example.toml": _CARD,
        "datasets/example.csv": _example_corpus(),
        "reports/README.md": _REPORTS,
        ".gitignore": "/runs/\n__pycache__/\n",
    }
    files = {folder / path: content for path, content in contents.items() if not os.path.lexists(folder / path)}
    try:
        for file in files:
            file.parent.mkdir(parents=True, exist_ok=True)
        for file, content in files.items():
            write_bytes(file, content.encode())
    except (FileExistsError, NotADirectoryError) as error:
        raise InputError(f"Cannot start a study in {folder}: {error.filename}: {error.strerror}.") from None
    return list(files)
