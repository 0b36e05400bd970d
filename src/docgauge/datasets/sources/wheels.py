"""Downloads a wheel as a file, through the user's own index configuration. It is never installed."""

import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from docgauge.errors import InputError


def download_wheel(requirement: str, target: Path) -> None:
    # Only pip knows all of pip's configuration: files, variables, certificates, proxies and credentials.
    pip = find_pip()
    if pip is None:
        raise InputError("this needs pip or uv, and neither was found")
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        # Without --only-binary, pip would run the set-up code of a source distribution.
        flags = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--no-input", "--retries=2"]
        command = [*pip, "download", *flags, "--disable-pip-version-check", "--dest", folder, requirement]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", env=_environment())
        wheels = list(Path(folder).glob("*.whl"))
        if done.returncode or len(wheels) != 1:
            reason = (done.stderr.strip().splitlines() or ["it gave no wheel"])[-1]
            raise InputError(f"pip failed: {reason.removeprefix('ERROR: ')}")
        wheels[0].replace(target)


def find_pip() -> list[str] | None:
    """A command that runs pip, also in a virtual environment that was made without it."""
    # -P keeps a file called pip.py in the current folder from being run instead.
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-P", "-m", "pip"]
    # Python carries pip as a wheel for `ensurepip`, which runs where it lies. Debian and Fedora keep it elsewhere.
    for folder in (sysconfig.get_config_var("WHEEL_PKG_DIR"), Path(sysconfig.get_path("stdlib"), "ensurepip/_bundled")):
        if folder and (wheels := sorted(Path(folder).glob("pip-*.whl"))):
            return [sys.executable, str(wheels[-1] / "pip")]
    if program := shutil.which("pip3") or shutil.which("pip"):
        return [program]
    if program := shutil.which("uv"):
        return [program, "tool", "run", "pip"]
    return None


def _environment() -> dict[str, str]:
    """Where only uv's variables name the index, pip is told of it."""
    index = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL")
    return ({"PIP_INDEX_URL": index} if index else {}) | dict(os.environ)
