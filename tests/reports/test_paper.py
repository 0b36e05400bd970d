import re
import shutil
import subprocess

import pytest

from docgauge.reports.render import latex
from docgauge.reports.render.paper import paper
from docgauge.reports.results import Results

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not all(map(shutil.which, ("pdflatex", "bibtex"))), reason="TeX is not installed"),
]


def compiled(folder):
    """The log of the last pass."""
    typeset = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper"]
    for command in (
        (typeset, ["bibtex", "paper"], typeset, typeset) if (folder / "references.bib").exists() else [typeset]
    ):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
    return (folder / "paper.log").read_text(errors="replace")


def complaints(log):
    return re.findall(r"Overfull.*|Float too large.*|.*undefined.*|.*multiply.defined.*|Missing character.*", log)


def test_fourteen_models_on_seven_datasets_fit_the_page(invent, tmp_path):
    models = ["docnade", "idocnade", "rsm", *(f"gensim-doc2vec-{size}" for size in range(100, 111))]
    datasets = dict.fromkeys(("20ng", "20ng-cachopo", "imdb", "polarity", "r8", "reuters", "trec"), (40, 4))
    Results(invent(models, datasets, 2)).write(tmp_path)
    assert complaints(compiled(tmp_path)) == []
    assert (tmp_path / "figures/critical-difference.pdf").exists()


def test_awkward_names_are_typeset_as_typed(report, awkward, tmp_path):
    shutil.copytree(report, tmp_path, dirs_exist_ok=True)
    assert complaints(compiled(tmp_path)) == []
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    text = subprocess.run(["pdftotext", "-l", "2", tmp_path / "paper.pdf", "-"], capture_output=True).stdout.decode()
    assert [name for name in awkward[:7] if name not in text] == []


def test_any_character_compiles(tmp_path):
    characters = [*map(chr, range(0x250)), *"αя中😀‘’“”…€–—±×≤≈↑↓→\u0301\u202e"]
    (tmp_path / "setup.tex").write_text("\n\n".join(map(latex.escape, characters)), encoding="utf-8")
    (tmp_path / "paper.tex").write_text(paper("Title", [], {}, False), encoding="utf-8")
    assert complaints(compiled(tmp_path)) == []
