"""Gathers the commands: each module of this package may list its own in `COMMANDS`."""

import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

import docgauge


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"docgauge {docgauge.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Train document models, score them all by the same rules, and publish the comparison."""


def build_app() -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, callback=_root)
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        for name, command in getattr(import_module(f"{__package__}.{module.name}"), "COMMANDS", {}).items():
            app.command(name)(command)
    return app
