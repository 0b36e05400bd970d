import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from docgauge.benchmark.metric import Curve, Metric, TaskInfo
from docgauge.benchmark.store.scores_csv import write_scores
from docgauge.reports.grouping import grouped
from docgauge.reports.results import Results

from .reader import GERMAN, LABELLED, MODELS, OVERALL, TABS, leading

pytestmark = pytest.mark.slow


def unrounded(reader):
    shown = pd.read_csv(io.StringIO(reader.export("CSV")), index_col=0, na_values=["failed", "n/a"])
    reader.page.keyboard.press("Escape")
    return shown.rename({"'=1+1": "=1+1"})


def test_every_cell_traces_back_to_scores_csv(reader, address, results, board, tmp_path):
    write_scores(results.entries, tmp_path)
    stored = pd.read_csv(tmp_path / "scores.csv").replace("'=1+1", "=1+1")
    means = stored.groupby(["dataset", "task", "metric", "model"])["value"].mean().to_dict()
    failed = {(entry.dataset.name, entry.model) for entry in results.entries if entry.status == "failed"}
    traced = set()
    for (dataset, task), columns in grouped(board.columns, lambda c: (c.dataset.name, c.measure.task)).items():
        reader.visit(address, corpus=dataset, task=task)
        rows = reader.table()
        for column, model in ((column, model) for column in columns for model in rows if model in board.models):
            key, text = (dataset, task, column.measure.metric, model), rows[model][column.measure.heading]
            traced.add(key)
            if (dataset, model) in failed:
                assert text == "failed"
            else:
                number = re.search(r"-?\d+\.?(\d*)", text)
                assert float(number[0]) == pytest.approx(means[key], abs=0.5001 * 10.0 ** -len(number[1]))
    assert traced >= means.keys()


@pytest.mark.parametrize(
    ("view", "tasks", "datasets"),
    [
        ({}, OVERALL, LABELLED),
        ({"length": "long"}, OVERALL, ["r8", GERMAN]),
        ({"language": "en", "task": "few-labels"}, ["few-labels"], ["r8", "trec"]),
        ({"corpus": "trec"}, OVERALL, ["trec"]),
        ({"corpus": "cacm"}, ["search"], ["cacm"]),
    ],
)
def test_its_averages_and_ranks_are_pythons(reader, address, board, view, tasks, datasets):
    reader.visit(address, **view)
    shown, columns = unrounded(reader), leading(board, tasks, datasets)
    standings = board.standings(columns)
    models = list(standings.places)
    assert [standings.places[model] for model in shown.index[: len(models)]] == list(standings.places.values())
    if len(columns) > 1:
        assert shown["Place"].dropna().to_dict() == pytest.approx(standings.places)
    for measure, own in grouped(columns, lambda column: column.measure).items():
        estimates = [[column.estimates[model] for column in own] for model in models]
        means = [np.mean([each.mean for each in row]) for row in estimates]
        halves = [np.linalg.norm([each.half_width for each in row]) / len(row) for row in estimates]
        assert shown.loc[models, measure.heading].tolist() == pytest.approx(means)
        assert shown.loc[models, f"{measure.heading} ±"].tolist() == pytest.approx(halves, rel=1e-4)
    ranks = shown.loc[models, ["Rank", "Rank worst"]].astype(float).to_numpy().tolist()
    assert ranks == [list(standings.ranks[model]) for model in models]


def test_an_unusual_choice_gets_pythons_places_and_the_mean_of_its_ranges(reader, address, board):
    tasks, datasets = ["knn", "similarity"], ["trec", GERMAN, "stsb"]
    reader.visit(address, task=tasks, corpus=datasets)
    shown, places = unrounded(reader), board.standings(leading(board, tasks, datasets)).places
    assert shown["Place"].dropna().to_dict() == pytest.approx(places)

    def worst(model, task):
        columns = leading(board, [task], datasets)
        return np.mean([len(places) - sum((model, rival) in column.wins for rival in places) for column in columns])

    expected = {model: np.mean([worst(model, task) for task in tasks]) for model in places}
    assert shown["Mean rank worst"].dropna().to_dict() == pytest.approx(expected)


def test_ranges_of_ranks_are_drawn(reader, address, board):
    ranks = np.array(list(board.leagues[0].standings.ranks.values()))
    ends = "all => all.map(each => ['--from', '--to'].map(end => parseFloat(each.style.getPropertyValue(end))))"
    drawn = reader.visit(address).locator("#scores .range").evaluate_all(ends)
    assert np.array(drawn) == pytest.approx(100 * (ranks - 1) / (len(ranks) - 1), abs=0.06)


def test_a_side_study_costs_no_model_its_place(reader, write, seeds):
    scores = {"a": 0.8, "b": 0.6, "c": 0.4}
    entries = [e for model, low in scores.items() for name in "de" for e in seeds(model, [low, low + 1e-4], name)]
    address = write(Results([*entries, *seeds("c", [0.9, 0.91], "side")]))
    reader.visit(address)
    assert {model: row["Rank"] for model, row in reader.table().items()} == {"a": "1", "b": "2", "c": "3"}
    assert "Too few of the models were run on side" in reader.texts(".scope")[0]
    reader.visit(address, corpus=["d", "side"])
    assert reader.table()["a"]["Mean rank"] == "1 of 2 scores"
    assert reader.table()["a"]["kNN acc."] == "on 1 of 2"


def test_a_budget_goes_by_the_whole_time(reader, address, results):
    times = results.to_frame().query("dataset == 'r8'").pivot_table("value", "model", "metric")
    budget = times.loc["lsa", ["fit_seconds", "total_seconds"]].mean()
    page = reader.visit(address, corpus="r8", budget=budget)
    assert reader.table().keys() & set(MODELS) == set(times.index[times["total_seconds"] <= budget])
    assert "lsa" not in reader.table()
    page.get_by_label("Time to train and embed").select_option("600")
    assert "lsa" in reader.table()
    reader.visit(address, corpus="r8", task="cost")
    assert list(reader.table()) == list(times["total_seconds"].sort_values().index)


def test_a_time_that_is_not_whole_is_not_passed_off_as_within_a_budget(reader, write, invent):
    reader.visit(write([e for e in invent(["lsa", "tfidf"], {"d": (20, 2)}, 1) if e.task == "knn"]), budget=3600)
    assert all(row["Time"].startswith("≥") for row in reader.table().values())
    assert "may take longer than you chose" in reader.texts("#findings .warning")[0]


def test_marks_are_those_of_the_reports_tables(reader, write, seeds):
    entries = [
        *seeds("a", [0.8, 0.81, 0.82]),
        *seeds("far", [0.79, 0.81, 0.82], about={"trained_elsewhere": True}),
        *seeds("low", [0.5, 0.51, 0.52]),
        *seeds("svm", [0.9, 0.9, 0.9], about={"supervised": True}),
    ]
    reader.visit(write(entries))
    rows = reader.table()
    assert reader.texts("#scores tbody th") == ["a", "far (e)", "low", "svm (s)"]
    assert [model for model, row in rows.items() if "=" in row["kNN acc."]] == ["a", "far"]
    assert (rows["svm"]["Rank"], reader.answer()[0]) == ("reference", "a or far")
    reader.tick("origin", "elsewhere")
    assert list(reader.table()) == ["far"]


def test_a_task_of_a_studys_own_is_shown_as_it_declares(reader, write, seeds):
    loss = Metric("x", heading="Loss & co", higher_is_better=False, description="What is lost")
    info = TaskInfo("own", (loss, Metric("y", minor=True)), (Curve("sizes", {"x": 1, "y": 2}, x_label="Size"),))
    own = {"task": "own", "metric": "x", "info": info}
    entries = [*seeds("a", [0.5, 0.51], **own), *seeds("b", [0.1, 0.11], **own)]
    address = write([replace(e, scores=(*e.scores, replace(e.scores[0], metric="y"))) for e in entries])
    reader.visit(address)
    assert list(reader.table()) == ["b", "a"]
    assert reader.texts(".glossary div") == ["Loss & coWhat is lost. Lower is better."]
    reader.visit(address, tab="charts")
    assert "Size" in reader.texts("#charts text")


@pytest.mark.parametrize("values", [[None], [0.5], []])
def test_one_model_one_failure_or_nothing_still_gives_a_page(reader, write, seeds, values):
    address = write(seeds("a", values))
    for name in TABS:
        assert reader.visit(address, tab=name, model="a").locator("section:visible").inner_text()


@pytest.mark.parametrize("digits", [0, 1, 2, 3])
def test_numbers_are_rounded_as_in_the_tables(reader, address, digits):
    values = [14.25, 14.75, 2.5, 3.5, 1.125, -1.125, 0.8125, 2.675, 14.251]
    shown = reader.visit(address).evaluate(f"{values}.map(value => number(value, {digits}))")
    assert shown == [f"{value:.{digits}f}" for value in values]


def test_mean_ranks_are_rounded_as_places_are(reader, address):
    assert reader.visit(address).evaluate("[[1.25, 4], [3, 3]].map(rankText)") == ["1.2–4", "3"]
