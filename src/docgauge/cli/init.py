"""`docgauge init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from docgauge.study import create_study
from docgauge.text import printable


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="New, or with files that are left alone.")],
) -> None:
    """Start a study: four folders, with an example plugin, a dataset card and a suite."""
    written = create_study(folder)
    for file in written:
        print(printable(f"Wrote {file}"))
    if not written:
        print(printable(f"{folder} has all of a study's files already. None was changed."))
    print("\nNext:")
    if folder.resolve() != Path.cwd():
        print(printable(f"  cd {shlex.quote(str(folder))}"))
    print("  docgauge check projection\n  docgauge run benchmark/example.toml")


COMMANDS = {"init": init}
