import csv
import html
import io
import pickle
import re
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from docgauge.benchmark.store.scores_csv import write_scores
from docgauge.errors import InputError
from docgauge.reports import contents
from docgauge.reports.analysis.board import Board
from docgauge.reports.figures import canvas, exhibits, scores
from docgauge.reports.figures.charts import charts, looks
from docgauge.reports.render import latex, markdown
from docgauge.reports.render.terminal import Terminal
from docgauge.reports.results import Results
from docgauge.reports.tables.leaderboard import leaderboards

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# The leaderboard's columns after its rank.
LEADING = [
    ("retrieval", "precision@0.02"),
    ("knn", "accuracy"),
    ("classification", "accuracy"),
    ("clustering", "nmi"),
    ("perplexity", "perplexity"),
    ("coherence", "npmi"),
    ("cost", "fit_seconds"),
]


def html_rows(text):
    body = text.split("Scores on r8</h")[1].split("<tbody>")[1].split("</tbody>")[0]
    rows = [re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row) for row in body.split("</tr>")[:-1]]
    return [[html.unescape(re.sub(r"<[^>]*>", "", cell)) for cell in row] for row in rows]


def latex_rows(text, names):
    body = text.split("Scores on r8.")[1].split("\\midrule\n")[1].split("\\bottomrule")[0]
    rows = [line.removesuffix(r" \\").split(" & ") for line in body.splitlines()]
    unescaped = {latex.escape(name): name for name in names}
    return [
        [unescaped.get(row[0], row[0]), *row[1:3], *(cell.replace("$-$", "-") for cell in row[3::2])] for row in rows
    ]


def read_csv(file):
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return [[cell.removeprefix("'") for cell in row] for row in csv.reader(lines)]


def without_extras(table):
    return [
        [cell for cell, name in zip(row, table[0], strict=True) if not name.endswith(("±", "marks", "worst"))]
        for row in table
    ]


def printed(entries, width, encoding="utf-8"):
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    Terminal(Console(file=stream, width=width)).tables(leaderboards(Board(entries)))
    stream.seek(0)
    return stream.read()


@pytest.mark.parametrize("form", ["notebook", "markdown", "latex", "csv", "terminal", "frame"])
def test_every_cell_traces_back_to_scores_csv(form, study, report, tmp_path):
    write_scores(study, tmp_path)
    head, *stored = read_csv(tmp_path / "scores.csv")
    frame = pd.DataFrame(stored, columns=head).astype({"value": float}).query("dataset == 'r8'")
    means = frame.groupby(["model", "task", "metric"])["value"].agg(["mean", "count"])
    models = set(frame["model"])

    def from_terminal():
        lines = printed(study, 200).split("Scores on r8")[1].splitlines()
        return [re.split(r"\s{2,}", line.strip()) for line in lines]

    rows = {
        "notebook": lambda: html_rows(Results(study)._repr_html_()),
        "markdown": lambda: html_rows(GFM.render((report / "leaderboard.md").read_text("utf-8")).replace("\n", "")),
        "latex": lambda: latex_rows((report / "leaderboard.tex").read_text("utf-8"), models),
        "csv": lambda: without_extras(read_csv(report / "tables/dataset-r8.csv")),
        "terminal": from_terminal,
        "frame": lambda: without_extras(
            [list(table := Results(study).tables()["dataset-r8"]), *table.astype(str).to_numpy().tolist()]
        ),
    }[form]()
    cells = {row[0]: row[3:] for row in rows if row[0] in models}
    assert cells.keys() == models
    for model, row in cells.items():
        for (task, metric), cell in zip(LEADING, row, strict=True):
            if model == "x|y":
                assert cell == "failed"
            elif (model, task, metric) not in means.index:
                assert cell == "n/a"
            else:
                mean, count = means.loc[model, task, metric]
                number = re.search(r"-?\d+\.?(\d*)", cell)
                assert count == 3
                assert float(number[0]) == pytest.approx(mean, abs=0.5001 * 10.0 ** -min(len(number[1]), 12))


def test_no_csv_cell_is_a_formula(report):
    cells = {c for f in report.rglob("*.csv") for row in csv.reader(f.read_text("utf-8-sig").splitlines()) for c in row}
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]


def test_the_page_holds_no_markup_from_names(report, study):
    for text in ((report / "index.html").read_text("utf-8"), Results(study)._repr_html_()):
        assert "&lt;script&gt;alert" in text
        assert "<script>alert" not in text
        assert "<b>$diverged" not in text


@given(st.text("ab1_*`[]()<>|$&~#\\!-+.:/@; ", min_size=1).map(str.strip).filter(bool))
def test_markdown_gives_any_text_back(text):
    rendered = GFM.render(f"| {markdown.escape(text)} |\n|---|\n\n{markdown.escape(text)}")
    assert [html.unescape(found) for found in re.findall(r"<(?:th|p)>(.*)</", rendered)] == [text, text]


def test_figures_show_names_as_typed_and_in_one_style(study, awkward):
    board = Board(study)
    styles = looks(board)
    with canvas.styled():
        drawings = [next(scores.chart_figures(charts(board)[1], styles)), *exhibits.map_figures(board, "r8")]
    retrieval, labels = (drawing.figure.legends[0].get_texts() for drawing in drawings)
    assert {text.get_text() for text in retrieval} == set(board.models)
    assert {text.get_text() for text in labels} == set(awkward)
    assert not any(text.get_parse_math() for text in [*retrieval, *labels])
    assert len({(style.colour, style.marker) for style in styles.values()}) == len(styles)


def test_the_critical_difference_is_the_tabulated_one():
    # Nemenyi's constant for four models is 2.569.
    assert scores.critical_difference(4, 14) == pytest.approx(2.569 * (4 * 5 / (6 * 14)) ** 0.5, abs=1e-3)


def test_the_terminal_cuts_no_number_at_80_columns(study):
    narrow, wide = printed(study, 80), printed(study, 300)
    assert max(map(len, narrow.splitlines())) <= 80
    assert sorted(re.findall(r"\S+±\S+", narrow)) == sorted(re.findall(r"\S+±\S+", wide))
    assert "[red]\\d{#}" in narrow


def test_the_terminal_lines_up_its_numbers(seeds):
    lines = printed([*seeds("A", [0.9, 0.91, 0.92]), *seeds("B", [0.1] * 3)], 80).splitlines()[-2:]
    assert ["=" in line for line in lines] == [True, False]
    assert len({line.index("±") for line in lines}) == 1


def test_a_terminal_without_unicode_gets_plain_signs(study):
    text = printed(study, 80, "ascii")
    assert "<=" in text
    assert r"\u010daj" in text


def test_the_report_has_every_part(report):
    names = {file.relative_to(report).as_posix() for file in report.rglob("*.*")}
    figures = ["retrieval", "quality-time", "learning-precision", "learning-perplexity", "perplexity-r8", "map-r8"]
    assert {f"figures/{name}.{kind}" for name in figures for kind in ("pdf", "png")} <= names
    inputs = re.findall(r"\\input\{(.*?)\}", (report / "paper.tex").read_text("utf-8"))
    in_leaderboard = {name for name in names if name.startswith(("tables/overall", "tables/dataset-"))}
    assert {f"{name}.tex" for name in inputs} == {n for n in names if re.search(r"(?<!-column)\.tex$", n)} - {
        "paper.tex"
    } - in_leaderboard
    cited = re.findall(r"\\citep\{(.*?)\}", (report / "setup.tex").read_text("utf-8"))
    assert set(cited) == set(re.findall(r"@misc\{(\w+)", (report / "references.bib").read_text("utf-8"))) != set()
    assert "0.0001 to 0.01, log scale" in (report / "tables/tuning.md").read_text("utf-8")


def test_an_unchanged_report_is_not_made_again_and_a_changed_one_is(seeds, tmp_path, monkeypatch):
    made, files = [], contents.Contents.files
    monkeypatch.setattr(contents.Contents, "files", lambda self: made.append(1) or files(self))
    entries = [*seeds("A", [0.5], "one"), *seeds("A", [0.6], "two")]
    (tmp_path / "mine.txt").write_text("kept")
    Results(entries).write(tmp_path)
    Results(entries[::-1]).write(tmp_path)
    assert len(made) == 1
    (tmp_path / "index.html").unlink()
    Results(entries).write(tmp_path)
    assert (tmp_path / "index.html").exists()
    Results([replace(entries[0], model="B")]).write(tmp_path)
    assert "| B |" in (tmp_path / "leaderboard.md").read_text("utf-8")
    assert not (tmp_path / "tables/dataset-two.tex").exists()
    assert (tmp_path / "mine.txt").exists()


def test_a_report_of_nothing_but_failures_says_why(seeds, tmp_path):
    Results(seeds("A", [None])).write(tmp_path)
    assert "it diverged" in (tmp_path / "leaderboard.md").read_text("utf-8")


def test_frames(study):
    results = Results(study)
    assert list(results.to_frame())[:6] == ["dataset", "model", "seed", "task", "metric", "value"]
    summary = (
        results.summary().set_index(["dataset", "task", "metric", "model"]).sort_index().loc["r8", "knn", "accuracy"]
    )
    assert summary.loc["x|y", "status"] == "failed"
    row = results.compare("tfidf", "docnade").query("dataset == 'r8' and metric == 'precision@0.02'").iloc[0]
    assert row["low"] < row["difference"] < row["high"] < 0
    assert row["better"] == "docnade"
    with pytest.raises(InputError, match="Did you mean 'docnade'"):
        results.compare("docnde", "tfidf")


@pytest.mark.slow
def test_the_same_results_give_the_same_bytes_without_tensorflow(invent, tmp_path):
    script = """
import pathlib, pickle, random, sys
from docgauge.reports.results import Results
entries = pickle.loads(pathlib.Path("entries").read_bytes())
random.Random(sys.argv[1]).shuffle(entries)
Results(entries).write(sys.argv[1])
assert not {"tensorflow", "numba"} & set(sys.modules)
"""
    (tmp_path / "entries").write_bytes(pickle.dumps(invent(["docnade", "rsm", "lsa"], {"a": (30, 3), "b": (40, 2)}, 2)))
    folders = [tmp_path / "one", tmp_path / "two"]
    for folder in folders:
        subprocess.run([sys.executable, "-c", script, folder], cwd=tmp_path, check=True)
    one, two = ({f.relative_to(folder): f.read_bytes() for f in folder.rglob("*.*")} for folder in folders)
    assert [name for name in one.keys() | two.keys() if one.get(name) != two.get(name)] == []


def test_a_suites_description_heads_its_leaderboard(seeds, tmp_path):
    Results(seeds("a", [0.5, 0.6]), [{"description": "Two <trials> each.\n\n# Of <five>.\n"}]).write(tmp_path)
    assert "Two \\<trials\\> each.\n\n\\# Of \\<five\\>.\n" in (tmp_path / "leaderboard.md").read_text(encoding="utf-8")
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert "<span>Two &lt;trials&gt; each.</span>" in page
    assert "<p># Of &lt;five&gt;.</p>" in page
