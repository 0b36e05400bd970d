"""Copies of what a model has learnt, in memory and on disk, without pickle."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from docgauge.errors import InputError


@dataclass(frozen=True)
class Variable:
    """The value of a TensorFlow variable, which becomes a variable again when it is restored."""

    value: np.ndarray


def capture(value: Any, owner: str, path: str = "") -> Any:
    """A deep copy made of arrays, sparse matrices, `Variable`s and JSON data."""
    if _is_variable(value):
        return Variable(np.array(value.numpy()))
    if isinstance(value, Variable):
        return Variable(value.value.copy())
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return np.array(value) if isinstance(value, np.ndarray) else value.copy()
    if sparse.issparse(value):
        return value.copy()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if type(value) in (list, tuple):
        return type(value)(capture(item, owner, path) for item in value)
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: capture(item, owner, path or key) for key, item in value.items()}
    raise InputError(
        f"{owner} cannot store `{path}`: it holds a {type(value).__name__}, and only arrays, sparse matrices, "
        "TensorFlow variables and JSON data are stored. Define `get_state` and `set_state` to convert it."
    )


def restore(value: Any, into: Any = None) -> Any:
    """Undo `capture`. Variables in `into` are assigned in place, so compiled steps keep working."""
    if isinstance(value, Variable):
        if _is_variable(into) and tuple(into.shape) == value.value.shape:
            into.assign(value.value)
            return into
        from docgauge.models.compute.backend import on_device, tf

        with on_device():
            return tf.Variable(value.value)
    if isinstance(value, dict):
        return {key: restore(item, into.get(key) if isinstance(into, dict) else None) for key, item in value.items()}
    if isinstance(value, list | tuple):
        targets = into if isinstance(into, list | tuple) and len(into) == len(value) else [None] * len(value)
        return type(value)(map(restore, value, targets))
    return value.copy() if isinstance(value, np.ndarray) or sparse.issparse(value) else value


def write(captured: Any, file: Path) -> None:
    """Store the result of `capture` as one .npz file: the arrays, and a JSON tree that names them."""
    arrays: dict[str, Any] = {}

    def keep(array: Any) -> str:
        name = f"a{len(arrays)}"
        arrays[name] = array
        return name

    def describe(value: Any) -> Any:
        if isinstance(value, Variable):
            return {"variable": keep(value.value)}
        if isinstance(value, np.ndarray | np.generic):
            return {"array" if isinstance(value, np.ndarray) else "scalar": keep(value)}
        if sparse.issparse(value):
            csr = value.tocsr()
            parts = [keep(part) for part in (csr.data, csr.indices, csr.indptr)]
            return {"sparse": [parts, value.shape, value.format, isinstance(value, sparse.sparray)]}
        if isinstance(value, dict):
            return {"dict": {key: describe(item) for key, item in value.items()}}
        if isinstance(value, list | tuple):
            return {type(value).__name__: [describe(item) for item in value]}
        return value

    tree = np.frombuffer(json.dumps(describe(captured)).encode(), np.uint8)
    with file.open("wb") as stream:
        np.savez(stream, tree=tree, **arrays)


def read(file: Path) -> Any:
    """What `write` stored."""

    def build(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        ((kind, content),) = node.items()
        match kind:
            case "variable":
                return Variable(arrays[content])
            case "array":
                return arrays[content]
            case "scalar":
                return arrays[content][()]
            case "sparse":
                parts, shape, layout, is_array = content
                make = sparse.csr_array if is_array else sparse.csr_matrix
                return make(tuple(arrays[part] for part in parts), tuple(shape)).asformat(layout)
            case "dict":
                return {key: build(item) for key, item in content.items()}
            case _:
                return {"list": list, "tuple": tuple}[kind](map(build, content))

    with np.load(file, allow_pickle=False) as arrays:
        return build(json.loads(arrays["tree"].tobytes()))


def _is_variable(value: Any) -> bool:
    kinds = [getattr(sys.modules.get(library), "Variable", None) for library in ("tensorflow", "keras")]
    return any(isinstance(value, kind) for kind in kinds if kind is not None)
