import os
import shutil

import pytest

from docgauge.reports.results import Results

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[*QUIET.split(), "--disable-sync"])


@pytest.fixture
def page(browser, report):
    """The open page. Whatever a test does, it must log nothing, open no dialog and request nothing else."""
    page, address, events = browser.new_page(), (report / "index.html").as_uri(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, events.append)
    page.on("request", lambda request: request.url == address or events.append(request))
    page.goto(address)
    yield page
    page.close()
    assert events == []


def choose(page, name, label):
    page.get_by_role("group", name=name, exact=True).get_by_role("radio", name=label, exact=True).check()


def column(page, place):
    return page.locator(f".view:visible tbody tr > :nth-child({place})").all_inner_texts()


def test_sorting_keeps_gaps_at_the_foot(page):
    choose(page, "Dataset", "r8")
    for rising in (False, True):
        page.locator(".view:visible").get_by_role("button", name="kNN acc.").click()
        *scores, failed, unigram, floor = column(page, 5)
        values = [float(score.split()[0]) for score in scores]
        assert values == sorted(values, reverse=not rising)
        assert (failed.strip(), unigram.strip(), floor.strip()) == ("failed", "", "")


def test_filtering_by_task_and_dataset(page, awkward):
    choose(page, "Task", "clustering")
    assert page.locator(".view:visible h2").all_inner_texts() == ["Clustering NMI", "Clustering purity"]
    choose(page, "Dataset", awkward[6])
    assert [text.split()[0] for text in page.locator(".view:visible thead th").all_inner_texts()] == [
        "Model",
        "NMI",
        "Purity",
    ]


def test_comparing_shows_the_difference_and_its_interval(page, study):
    frame = Results(study).compare("tfidf", "docnade")
    expected = frame.query("dataset == 'r8' and metric == 'precision@0.02'").iloc[0]
    choose(page, "Dataset", "r8")
    for a, b, sign in (("tfidf", "docnade", "−"), ("docnade", "tfidf", "+")):
        page.select_option("#first", label=a)
        page.select_option("#second", label=b)
        cells = page.locator("#differences tr").first.locator("td").all_inner_texts()
        assert cells[2] == f"{sign}{-expected['difference']:.3f} ±{expected['high'] - expected['difference']:.3f}"
        assert cells[-1] == "docnade"


def test_comparing_pools_first_and_keeps_cost_out_of_the_tally(page, study):
    page.select_option("#first", label="tfidf")
    page.select_option("#second", label="docnade")
    groups = page.locator("#differences .group th").all_inner_texts()
    assert (groups[0], groups[-1]) == ("Pooled over the datasets", "Cost, which counts as no win")
    pooled = Results(study).compare("tfidf", "docnade", pooled=True).query("metric == 'precision@0.02'").iloc[0]
    cells = page.locator("#differences tr").nth(1).locator("td").all_inner_texts()
    assert (cells[2].split()[0], cells[-1]) == (f"−{-pooled['difference']:.1%}", pooled["better"])
    choose(page, "Task", "cost")
    assert page.locator("#tally").inner_text() == "Cost counts as no win."


def test_the_keyboard_filters_sorts_and_opens(page):
    page.get_by_role("radio", name="Overall").focus()
    page.keyboard.press("ArrowLeft")
    assert page.locator(".view:visible h2").inner_text() == "Scores on r8"
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.locator("th[aria-sort]").inner_text() == "Model"
    page.locator("[data-model] summary").first.press("Enter")
    page.locator("[data-model] figure svg").first.wait_for()


def test_names_stay_text(page, awkward):
    assert set(awkward[:6]) <= set(column(page, 1))
    assert set(awkward[:6]) <= set(page.locator("#legend button").all_inner_texts())
    page.locator("[data-model] summary").first.click()
    assert awkward[1] in page.locator(".words:visible").first.inner_text()


def test_a_phone_needs_no_sideways_scrolling_and_dark_mode_is_dark(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/g).every(part => part < 50)")
