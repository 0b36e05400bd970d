"""`docgauge list`."""

from enum import StrEnum
from typing import Annotated

import typer

from docgauge.errors import InputError
from docgauge.text import printable


class Kind(StrEnum):
    models = "models"
    datasets = "datasets"
    tasks = "tasks"
    criteria = "criteria"


def list_names(
    kind: Annotated[Kind, typer.Argument(help="What to list.")],
    verify: Annotated[
        bool, typer.Option("--verify", help="Import every plugin, also those that load large libraries.")
    ] = False,
) -> None:
    """Show the models, datasets, tasks or dev criteria that can be named, and why a plugin cannot be used."""
    if kind is Kind.datasets:
        from docgauge.datasets.load import list_datasets

        _print_rows(list(list_datasets().items()))
        return
    from docgauge.benchmark.registry import list_criteria, list_tasks
    from docgauge.models.registry import list_models

    listings = {Kind.models: list_models, Kind.tasks: list_tasks, Kind.criteria: list_criteria}[kind](verify)
    rows = []
    for listing in listings:
        origin = "" if listing.origin == "built-in" else f"[{listing.origin}]"
        words = f"Unavailable: {listing.problem}" if listing.problem else listing.description
        rows.append((listing.name, f"{words} {origin}".strip()))
    _print_rows(rows)
    names = [listing.name for listing in listings if listing.identifier]
    if clashes := {each.problem for each in listings if each.identifier and names.count(each.name) > 1}:
        raise InputError(" ".join(sorted(clashes)))


def _print_rows(rows: list[tuple[str, str]]) -> None:
    width = max((len(name) for name, _ in rows), default=0)
    for name, words in rows:
        print(printable(f"{name:<{width}}  {words}".rstrip()))


COMMANDS = {"list": list_names}
