"""The sentences at the top of the page must claim no more than the tests support."""

import re
from dataclasses import replace

import pytest

from .reader import GERMAN

pytestmark = pytest.mark.slow


@pytest.fixture
def field(seeds):
    """From each model's mean on each corpus, with three seeds that are `step` apart."""

    def make(means, step=0.001, **options):
        return [
            entry
            for model, own in means.items()
            for place, mean in enumerate(own)
            for entry in seeds(model, [mean - step, mean, mean + step], f"d{place}", **options)
        ]

    return make


def test_it_opens_with_findings_scores_and_explanations(reader, address, board):
    page = reader.visit(address)
    names, why = reader.answer()
    assert board.models[0] in names
    assert "in 4 tasks together on r8, trec and" in why
    assert {"knn", "search", "similarity", "short documents", "German"} <= set(reader.texts(".leads .where"))
    assert re.fullmatch(r"0\.\d{3} ±\.\d{3}", reader.table()["lsa"]["P@0.02"])
    page.locator("#scores").get_by_label("About P@0.02").click()
    assert board.leading_on("r8")[0].measure.declared.description in page.locator("#tip:visible").inner_text()
    assert f"{GERMAN}192 texts · ~120 words kept · German" in reader.texts("#controls label")


def test_a_finding_on_some_corpora_goes_by_the_time_on_those(reader, write, field):
    def timed(entry):
        is_short = entry.dataset.name == "d0"
        seconds = 500 if entry.model == "a" and not is_short else 1
        summary = {"splits": {"train": {"documents": 100, "mean_length": 5 if is_short else 100}}}
        fit = entry.fit.model_copy(update={"cost": {"fit_seconds": seconds}})
        return replace(entry, fit=fit, dataset=replace(entry.dataset, summary=summary))

    reader.visit(write(list(map(timed, field({"a": [0.8, 0.8], "b": [0.5, 0.5]})))), budget=60)
    assert reader.answer()[0] == "b"
    assert reader.texts(".leads .where, .leads .name") == ["short documents", "a", "long documents", "b"]


def test_each_finding_leads_to_the_view_that_bears_it_out(reader, address):
    page = reader.visit(address)
    findings = zip(
        page.locator(".leads .where").evaluate_all("all => all.map(a => a.href)"),
        reader.texts(".leads .name"),
        strict=True,
    )
    for link, names in findings:
        page.goto(link)
        reader.settle()
        assert reader.answer()[0] == names


@pytest.mark.parametrize(
    ("means", "names", "why"),
    [
        ({"a": [0.8], "b": [0.5]}, "a", r"significantly ahead of each other model in kNN accuracy on d0\.$"),
        ({"a": [0.8], "b": [0.7999], "c": [0.5]}, "a or b", "Too close to call.* a is not shown to be ahead of b"),
        ({"a": [0.8, 0.7], "b": [0.5, 0.4]}, "a", "stays ahead of each other model when seeds"),
        ({"a": [0.8, 0.7], "b": [0.5, 0.4], "c": [0.9]}, "a", r"model with a rank .* lack of scores: c\.$"),
        ({"a": [0.8, 0.7], "b": [0.7999, 0.6999], "c": [0.5, 0.4]}, "a or b", r"goes to a in \d+% and b in \d+%"),
        ({"a": [0.6, 0.6, 0.3], "b": [0.5, 0.5, 0.9]}, "a or b", "a has the best place .* and b the best mean score"),
        ({"a": [0.8]}, "a", "No other model has a rank"),
    ],
)
def test_first_place_goes_to_all_that_may_have_it(reader, write, field, means, names, why):
    reader.visit(write(field(means)))
    assert reader.answer()[0] == names
    assert re.search(why, reader.answer()[1])


def test_a_lead_is_qualified_by_what_the_tests_cannot_see(reader, write, seeds, field):
    reader.visit(write([*seeds("a", [0.8]), *seeds("b", [0.5])]))
    assert reader.answer()[1].endswith("but some scores rest on one seed.")
    likelihood = {"task": "perplexity", "metric": "perplexity"}
    exact, bound = field({"a": [5]}, **likelihood), field({"b": [6]}, details={"kind": "bound"}, **likelihood)
    reader.visit(write(exact + bound))
    assert reader.answer()[1].endswith("but some scores are bounds or estimates.")


def test_first_place_says_where_a_reference_or_a_yardstick_does_better(reader, write, field):
    reader.visit(write(field({"a": [0.6], "b": [0.5]}) + field({"svm": [0.9]}, step=0, about={"supervised": True})))
    assert reader.answer()[1].endswith("Every ranked model has a worse mean score than the supervised svm.")
    for floor in (0.1, 0.9):
        reader.visit(write(field({"a": [0.6], "b": [0.5]}, task="coherence", metric="npmi", details={"floor": floor})))
        assert ("worse mean score than random words" in reader.answer()[1]) == (floor == 0.9)


def test_an_order_that_python_did_not_test_says_so(reader, address):
    reader.visit(address, corpus=["trec", GERMAN])
    assert "The order is not tested for this choice" in reader.answer()[1]
    assert "Mean rank" in reader.table()["lsa"]


def test_an_order_that_the_suite_names_is_linked_and_tested(reader, write, field):
    suite = {"orders": [{"name": "new", "title": "the <new> corpora", "datasets": ["d3", "d4"]}]}
    page = reader.visit(write(field({"a": [0.9, 0.9, 0.9, 0.4, 0.3], "b": [0.5] * 5}), suite))
    page.get_by_text("The order on the <new> corpora").click()
    reader.settle()
    names, why = reader.answer()[:2]
    assert names == "b"
    assert "stays ahead of each other model" in why
