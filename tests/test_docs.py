import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import docgauge as dg
from docgauge.benchmark.planning.suite import read_suite
from docgauge.benchmark.running import runner
from docgauge.benchmark.running.executors.inline import Inline
from docgauge.cli import main

ROOT = Path(__file__).parents[1]
FILES = [ROOT / "README.md", ROOT / "reports/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = {str(page.relative_to(ROOT)): page for page in FILES}
NAMED_FILE = re.compile(r"# ((?:benchmark|models|datasets)/\S+\.(?:py|toml))\n")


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


def shell(script):
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    done = subprocess.run(["sh", "-ec", script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr or done.stdout


def examples(page, language):
    return [block for block in blocks(page, language) if not NAMED_FILE.match(block)]


# The tutorial needs an installed copy, which tests/plugins/test_installed.py gives it.
EXAMPLES = [
    (name, language)
    for name, page in PAGES.items()
    for language in ("python", "sh")
    if examples(page, language) and (name, language) != ("docs/your-model.md", "sh")
]
SAMPLED = ["r8", "20ng-cachopo"]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """A folder of cards, in which `NAME-sample` is a few hundred documents of the corpus."""
    # Both come through the package index, as a user's would.
    folder = tmp_path_factory.mktemp("samples")
    for name in SAMPLED:
        data, parts = dg.load_dataset(name), []
        for split, size in {"train": 400, "dev": 50, "test": 100}.items():
            rows = {"text": list(getattr(data, split).texts), "label": getattr(data.labels, split), "split": split}
            parts.append(pd.DataFrame(rows).sample(size, random_state=0))
        pd.concat(parts).to_csv(folder / f"{name}.csv", index=False)
        (folder / f"{name}-sample.toml").write_text(f'path = "{name}.csv"\n')
    return folder


def on_samples(example):
    return re.sub(rf"\b({'|'.join(SAMPLED)})\b", r"\1-sample", example)


def run_commands(script):
    """Runs each plain docgauge command in this process, which spares its start-up, and the rest in a shell."""
    for part in re.split(r"^(docgauge [^\n|<>&;$*\\]*)$", script, flags=re.MULTILINE):
        if re.fullmatch(r"docgauge .*", part):
            with pytest.raises(SystemExit) as ended:
                main(shlex.split(part, comments=True)[1:])
            assert ended.value.code == 0, part
        elif part.strip():
            shell(part)


def write_files(page):
    """Writes the page's table, and each block that starts with its path."""
    for table in blocks(page, "csv"):
        Path("reviews.csv").write_text(table, encoding="utf-8")
    for block in [*blocks(page, "toml"), *blocks(page, "python")]:
        if named := NAMED_FILE.match(block):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(on_samples(block), encoding="utf-8")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::docgauge.errors.DocgaugeWarning")
@pytest.mark.parametrize(("name", "language"), EXAMPLES)
def test_examples_run(name, language, samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A worker for each command would only load TensorFlow again.
    monkeypatch.setattr(runner, "open_executor", lambda resources, time_limit: Inline(resources.device))
    shutil.copytree(samples, "datasets")
    write_files(PAGES[name])
    example = on_samples("\n".join(examples(PAGES[name], language)))
    if language == "python":
        Path("example.py").write_text(example, encoding="utf-8")
        runpy.run_path("example.py", run_name="__main__")
    elif name == "docs/quick-start.md":
        # One page runs just as it is typed, with its workers.
        shell(example)
    else:
        run_commands(example)
