"""What installing and importing docgauge asks of a machine."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def extra(name):
    return {each.name: each for each in map(Requirement, PROJECT["optional-dependencies"][name])}


@pytest.mark.parametrize(("platform", "wanted"), [("linux", True), ("darwin", False), ("win32", False)])
def test_cuda_is_asked_for_only_where_it_exists(platform, wanted):
    assert extra("gpu")["tensorflow"].marker.evaluate({"sys_platform": platform}) == wanted


def test_the_encoder_allows_the_libraries_that_transformers_5_needs():
    assert "0.23.3" in extra("encoder")["tokenizers"].specifier
    assert "2.8.0" in extra("encoder")["huggingface-hub"].specifier


def test_typer_is_new_enough_for_options_that_are_literals():
    (typer,) = (each for each in map(Requirement, PROJECT["dependencies"]) if each.name == "typer")
    assert "0.18.0" not in typer.specifier


def test_importing_docgauge_turns_the_hubs_telemetry_off():
    pytest.importorskip("huggingface_hub")
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name and "TRACK" not in name}
    script = "import docgauge; from huggingface_hub import constants; print(constants.HF_HUB_DISABLE_TELEMETRY)"
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "True\n"
