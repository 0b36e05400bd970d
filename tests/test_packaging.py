"""docgauge installed outside its checkout."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.slow


def install(wanted, home):
    """Installs docgauge in a new environment that borrows this one's dependencies. Returns the package's folder."""
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", home / "bin/python"]
    subprocess.run([*pip, "install", "--no-deps", "--no-compile", wanted], check=True)
    (site,) = home.glob("lib/python*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return site / "docgauge"


def test_an_installed_wheel_runs_and_caches_its_kernels_elsewhere_if_it_is_read_only(tmp_path, toy_csv):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    package = install(wheel, home := tmp_path / "environment")
    # A file in the way makes the usual cache folder unwritable, even for root.
    (package / "benchmark/measures/__pycache__").touch()

    environment = os.environ | {"PYTHONPATH": "", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [home / "bin/docgauge", "run", "--models", "tfidf", "--datasets", toy_csv, "--tasks", "retrieval"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "tfidf" in done.stdout
    assert Path(tmp_path, "runs/default/report/index.html").exists()
    assert sys.platform != "linux" or any((tmp_path / "cache/numba").rglob("precision.*.nbc"))


def test_an_install_from_git_has_every_file_of_the_package_and_its_command(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    package = install(f"git+{ROOT.as_uri()}", tmp_path)
    listing = ["git", "ls-tree", "-r", "--name-only", "--full-tree", "HEAD:src/docgauge"]
    committed = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    assert {str(file.relative_to(package)) for file in package.rglob("*") if file.is_file()} == set(committed)
    command = [tmp_path / "bin/docgauge", "list", "models"]
    assert "idocnade" in subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": ""}, text=True)
