import pickle
import shutil
import subprocess
import sys

import pytest

from docgauge.catalogue.loading import Shipment
from docgauge.catalogue.versions import code_version
from docgauge.models.registry import model_class

CELL = """
import functools
import numpy as np
import docgauge as dg

OFFSET = 1
TABLE = np.zeros(5000)
UNUSED = 1

@functools.cache
def scale():
    return 7

def power(x, n):
    return x**n

square = functools.partial(power, n=2)

def shift(x):
    return x + OFFSET + TABLE.sum() + square(scale())

class Cell(dg.Model):
    hidden: int = 2

    def embed(self, corpus):
        return [shift(row) * 3 for row in corpus.counts if row in {"a", "b", "c"}]
"""


def cell_version(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return code_version(namespace["Cell"])


def test_a_built_in_has_its_declared_version():
    assert code_version(model_class("tfidf")) == str(model_class("tfidf").version)


def test_a_plugins_version_follows_its_source_and_not_its_place(write):
    def version(folder, helper, scale):
        write(f"{folder}/_helper.py", helper)
        write(f"{folder}/mine.py", "from . import _helper", "Scaled", scale)
        return code_version(model_class(f"{folder}/mine.py"))

    first = version("a", "X = 1", 2)
    write("b/unrelated.py", "Y = 1")
    assert version("b", "X = 1", 2) == first
    assert len({first, version("a", "X = 2", 2), version("a", "X = 1", 3)}) == 3


def test_a_version_follows_the_users_own_project(write):
    write("site/lab_project/__init__.py")
    write("models/mine.py", "from lab_project import layers", "Scaled")
    versions = []
    for size in (1, 22):
        write("site/lab_project/layers.py", f"SIZE = {size}")
        cell = CELL.replace("OFFSET = 1", "from lab_project import layers as OFFSET")
        versions += [code_version(model_class("scaled")), cell_version(cell)]
    assert len(set(versions)) == 4


def test_a_plugins_version_follows_the_built_in_that_it_extends(write, monkeypatch):
    write("child.py", "from docgauge.models.registry import model_class\nclass Child(model_class('tfidf')): pass")
    before = code_version(model_class("child.py:Child"))
    monkeypatch.setattr(model_class("tfidf"), "version", 99)
    assert code_version(model_class("child.py:Child")) != before


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("* 3", "* 4"),
        ("x + OFFSET", "x - OFFSET"),
        ("OFFSET = 1", "OFFSET = 2"),
        ("UNUSED = 1", "TABLE[2500] = 1"),
        ("return 7", "return 8"),
        ("x**n", "n**x"),
    ],
)
def test_a_notebook_class_changes_version_with_all_that_it_reads(old, new):
    assert cell_version(CELL.replace(old, new)) != cell_version(CELL)


def test_a_notebook_class_keeps_its_version_when_run_again():
    assert cell_version("\n\n" + CELL.replace("UNUSED = 1", "UNUSED = 2")) == cell_version(CELL)


def test_a_shipped_plugin_loads_where_its_files_are_not(write, tmp_path):
    write("models/parts/sizes.py", "SIZE = 9")
    write("models/mine.py", "from __future__ import annotations\nfrom parts.sizes import SIZE", "Scaled", "SIZE")
    cls = model_class("scaled")
    sent = pickle.dumps(Shipment.of(cls))
    shutil.rmtree(tmp_path / "models")
    worker = (
        "import pickle, sys; from docgauge.catalogue.versions import code_version;"
        "cls = pickle.load(sys.stdin.buffer).load(); print(cls().scale, code_version(cls))"
    )
    printed = subprocess.run([sys.executable, "-c", worker], input=sent, capture_output=True, check=True).stdout
    assert printed.decode().split() == ["9.0", code_version(cls)]
