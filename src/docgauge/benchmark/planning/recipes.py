"""A model's own recipe. Its options travel among the model's parameters, named as `recipe.vocabulary_size`."""

from collections.abc import Mapping
from typing import Any

from docgauge.datasets.options import Options
from docgauge.datasets.recipe import Recipe, as_typed
from docgauge.errors import InputError, unknown
from docgauge.settings import fields_of

PREFIX = "recipe."

_OPTIONS = sorted(Recipe.model_fields.keys() - {"fixed_vocabulary"})


def flattened(cls: type, values: Mapping[str, Any]) -> dict[str, Any]:
    """With a table `recipe` spelt out, unless that is a field of the model's own."""
    flat = dict(values)
    if "recipe" in flat and "recipe" not in fields_of(cls):
        table = flat.pop("recipe")
        if not isinstance(table, Mapping):
            raise InputError(f"A model's recipe is a table of options, such as vocabulary_size, not {table!r}.")
        flat |= {PREFIX + option: value for option, value in table.items()}
    return flat


def without_recipe(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if not name.startswith(PREFIX)}


def options_among(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(PREFIX): value for name, value in values.items() if name.startswith(PREFIX)}


def check(options: Mapping[str, Any]) -> None:
    """How a file is read and split is no part of a recipe: all models get the same documents."""
    for option in options:
        if option not in _OPTIONS:
            raise unknown("option of a model's recipe:", option, _OPTIONS)
    Options.parse(options)


def as_settings(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """A recipe's options under the names, and with the words for None, that a suite gives them."""
    return {PREFIX + option: value for option, value in as_typed(recipe).items()}
