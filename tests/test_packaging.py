"""docgauge installed outside its checkout."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_and_caches_its_kernels_elsewhere_if_it_is_read_only(
    origin, tmp_path, toy_csv, pytestconfig
):
    root, home = pytestconfig.rootpath, tmp_path / "environment"
    if origin == "git" and not (root / ".git").exists():
        pytest.skip("this is no git checkout")
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    wanted = f"git+{root.as_uri()}"
    if origin == "wheel":
        subprocess.run(
            [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=root, check=True
        )
        (wanted,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "--python", home / "bin/python", "install", "--no-deps", "--no-compile", wanted], check=True)
    (site,) = home.glob("lib/python*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    # A file in the way makes the usual cache folder unwritable, even for root.
    (site / "docgauge/benchmark/measures/__pycache__").touch()

    environment = os.environ | {"PYTHONPATH": "", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [home / "bin/docgauge", "run", "--models", "tfidf", "--datasets", toy_csv, "--tasks", "retrieval"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "tfidf" in done.stdout
    assert Path(tmp_path, "runs/default/report/index.html").exists()
    assert sys.platform != "linux" or any((tmp_path / "cache/numba").rglob("precision.*.nbc"))
