"""A scikit-learn transformer given as a parameter, so that it needs no class of its own."""

import hashlib
import inspect
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator
from sklearn.base import BaseEstimator

from docgauge.catalogue import source
from docgauge.catalogue.inputs import named_files_digest
from docgauge.catalogue.loading import importing
from docgauge.catalogue.versions import code_version
from docgauge.errors import InputError, unknown
from docgauge.models.adapters.scikit_learn import SklearnModel
from docgauge.settings import Count


def _described(value: Any) -> Any:
    """An estimator as JSON data: `{"class": its dotted path, ...}` with the parameters that are not defaults."""
    if isinstance(value, BaseEstimator):
        defaults = {key: each.default for key, each in inspect.signature(type(value)).parameters.items()}
        params = {
            key: item for key, item in value.get_params(deep=False).items() if repr(item) != repr(defaults.get(key))
        }
        return {"class": _public_path(type(value)), **_described(params)}
    if isinstance(value, dict):
        return {key: _described(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return {"tuple": _described(list(value))}
    if isinstance(value, list):
        return [_described(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    raise ValueError(f"{value!r} is not JSON data. Subclass docgauge.SklearnModel and return it from `transformer`")


def _public_path(cls: type) -> str:
    # scikit-learn moves its private modules between releases.
    public = cls.__module__.partition("._")[0]
    return f"{public if getattr(sys.modules.get(public), cls.__name__, None) is cls else cls.__module__}.{cls.__name__}"


def _description(value: Any) -> dict[str, Any]:
    described = {"class": value} if isinstance(value, str) else _described(value)
    if not isinstance(described, dict) or "." not in str(described.get("class")):
        raise ValueError("Give a transformer, or the full path of its class, such as sklearn.decomposition.NMF")
    return described


def _built(value: Any) -> Any:
    if isinstance(value, list):
        return [_built(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"tuple"}:
        return tuple(_built(value["tuple"]))
    params = {key: _built(item) for key, item in value.items() if key != "class"}
    if "class" not in value:
        return params
    cls = _estimator_class(value["class"])
    accepted = inspect.signature(cls).parameters
    if strangers := params.keys() - accepted:
        raise unknown(f"{cls.__name__} parameter", min(strangers), accepted)
    return cls(**params)


def _estimator_class(path: str) -> type:
    home, _, identifier = path.rpartition(".")
    with importing(home, None):
        module = import_module(home)
    members = inspect.getmembers(module, inspect.isclass)
    estimators = {name: cls for name, cls in members if issubclass(cls, BaseEstimator)}
    if identifier not in estimators:
        raise unknown(f"estimator of {home}", identifier, estimators)
    return estimators[identifier]


def _class_paths(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if "class" in value:
            yield str(value["class"])
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _class_paths(item)


class Estimator(SklearnModel):
    """Any scikit-learn transformer, named by the parameter `estimator`."""

    name = "sklearn"

    estimator: Annotated[dict[str, Any], BeforeValidator(_description)] = {
        "class": "sklearn.decomposition.TruncatedSVD"
    }
    hidden: Count | None = None
    """Sets the last `n_components` in it."""

    def _validate(self) -> None:
        # A saved model's parameters pass through here too, so nothing else is imported before `fit`.
        if all(path.startswith("sklearn.") and "._" not in path for path in _class_paths(self.estimator)):
            self.transformer()

    def transformer(self) -> Any:
        transformer = _built(self.estimator)
        if self.hidden is not None:
            sizes = [key for key in transformer.get_params() if key.rpartition("__")[2] == "n_components"]
            if not sizes:
                raise InputError(f"{type(transformer).__name__} has no n_components for `hidden` to set.")
            transformer.set_params(**{sizes[-1]: self.hidden})
        return transformer

    def inputs_digest(self) -> str:
        """Of the code of estimators that are not scikit-learn's, and of the files that their parameters name."""
        parts = []
        for path in sorted({path for path in _class_paths(self.estimator) if not path.startswith("sklearn.")}):
            home, _, identifier = path.rpartition(".")
            if home != "__main__" and (file := source.locate(home)):
                parts.append(hashlib.sha256(file.read_bytes()).hexdigest())
            elif isinstance(cls := getattr(sys.modules.get(home), identifier, None), type):
                parts.append(code_version(cls))
        return "".join(parts) + named_files_digest(self.estimator) if parts else ""

    def _own_types(self) -> set[str]:
        return set()  # Its transformer comes from the saved parameters, so it vouches for nothing.
