import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from docgauge.benchmark.planning.suite import read_suite

ROOT = Path(__file__).parents[1]
FILES = [ROOT / "README.md", ROOT / "reports/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = {str(page.relative_to(ROOT)): page for page in FILES}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    page = PAGES[name]
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", re.sub("`.*?`", "", prose(page))):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("name", PAGES)
def test_the_suites_that_a_page_names_exist(name):
    text = PAGES[name].read_text(encoding="utf-8")
    made_up = {*re.findall(r"^# (benchmark/\S+)$", text, re.MULTILINE), "benchmark/example.toml"}
    for path in set(re.findall(r"benchmark/[\w/-]+\.toml", text)) - made_up:
        assert read_suite(ROOT / path)["models"]


# The tutorial needs an installed copy, which tests/plugins/test_installed.py gives it.
EXAMPLES = [
    (name, language)
    for name, page in PAGES.items()
    for language in ("python", "sh")
    if blocks(page, language) and (name, language) != ("docs/your-model.md", "sh")
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "language"), EXAMPLES)
def test_examples_run(name, language, tmp_path):
    # Those on r8 fetch it through the package index, as a user's would.
    page = PAGES[name]
    for table in blocks(page, "csv"):
        (tmp_path / "reviews.csv").write_text(table, encoding="utf-8")
    for suite in blocks(page, "toml"):
        if named := re.match(r"# (benchmark/\S+)", suite):
            (tmp_path / "benchmark").mkdir(exist_ok=True)
            (tmp_path / named[1]).write_text(suite, encoding="utf-8")
    (tmp_path / "example").write_text("\n".join(blocks(page, language)), encoding="utf-8")
    command = [sys.executable, "example"] if language == "python" else ["sh", "-e", "example"]
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr or done.stdout
