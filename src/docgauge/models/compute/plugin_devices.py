"""Gives a plugin written in plain TensorFlow what the built-in models have: a quiet start and the chosen device."""

import functools
import inspect
import sys
import types
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from docgauge.catalogue import source
from docgauge.catalogue.loading import TENSORFLOW, bundle_of, is_importable
from docgauge.catalogue.versions import is_built_in, names_in
from docgauge.models.base import Model
from docgauge.models.compute import runtime

_COMPUTING = (
    *("fit", "fit_epochs", "partial_fit", "set_state"),
    *("embed", "log_likelihood", "likelihood_error", "word_log_probabilities", "topic_weights", "word_vectors"),
    *("document_topics", "readable_topics"),
)


def follow_device(cls: type[Model]) -> None:
    """If the plugin uses TensorFlow, run its methods in the device's scope, and have its results record the device."""
    own = [base for base in cls.__mro__[:-1] if not is_built_in(base)]
    if not any(map(_uses_tensorflow, own)):
        return
    for base in own:
        for name in vars(base).keys() & _COMPUTING:
            if issubclass(base, Model) and not hasattr(method := vars(base)[name], "on_device"):
                setattr(base, name, _on_device(method))
    if cls.placement is Model.placement:
        cls.placement = tensorflow_placement  # type: ignore[method-assign]


def tensorflow_placement(self: Model) -> runtime.Placement:
    return _backend().tensorflow_placement()


def _uses_tensorflow(cls: type) -> bool:
    if bundle := bundle_of(cls):
        return bool(bundle.packages & TENSORFLOW)
    if is_importable(cls):
        file = source.locate(cls.__module__)
        if file and any(each.package in TENSORFLOW for each in source.read(file).imports):
            return True
    # In a notebook, what the class's own methods refer to.
    around = vars(sys.modules.get(cls.__module__, types))
    for method in map(inspect.unwrap, filter(inspect.isfunction, vars(cls).values())):
        for name in names_in(method.__code__):
            value = method.__globals__.get(name, around.get(name))
            kinds = [*getattr(value, "__mro__", ()), type(value)]
            homes = [value.__name__] if inspect.ismodule(value) else [name, *(kind.__module__ for kind in kinds)]
            if any(home.partition(".")[0] in TENSORFLOW for home in homes):
                return True
    return False


def _on_device(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def placed(*arguments: Any, **options: Any) -> Any:
        with _backend().on_device():
            result = method(*arguments, **options)
        return _stepping(result) if inspect.isgenerator(result) else result

    placed.on_device = True  # type: ignore[attr-defined]
    return placed


def _stepping(passes: Iterator[Any]) -> Iterator[Any]:
    # The scope must be closed between passes: the caller's code runs there, and scopes have to nest.
    finished = object()
    while True:
        with _backend().on_device():
            report = next(passes, finished)
        if report is finished:
            return
        yield report


def _backend() -> Any:
    # Naming a plugin must not start TensorFlow.
    return import_module("docgauge.models.compute.backend")
