"""A name for the present state of a model's or a task's code, so that a change to it recomputes the scores."""

import hashlib
import inspect
import pickle
import sys
import types
import weakref
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from docgauge.catalogue.loading import Bundle, bundle_of

# What an imported class runs does not change when its file does.
_imported: weakref.WeakKeyDictionary[type, str] = weakref.WeakKeyDictionary()

# Class attributes that Python, pickling or the registry adds. The placement is in a fit's key already.
_INCIDENTAL = {"__dict__", "__weakref__", "__module__", "__doc__", "__firstlineno__", "__slotnames__", "_abc_impl"}
_INCIDENTAL |= {"__static_attributes__", "placement"}


def is_built_in(cls: type) -> bool:
    return cls.__module__.startswith("docgauge.")


def code_version(cls: type) -> str:
    """The `version` of a built-in; for a plugin, a hash of its source and of the source that it inherits."""
    if is_built_in(cls):
        return str(getattr(cls, "version", ""))
    parts = [code_version(base) if is_built_in(base) else _own_code(base) for base in cls.__mro__[:-1]]
    return _digest(*parts)


def is_importable(cls: type) -> bool:
    """Whether another process finds `cls` by its module and name."""
    module = sys.modules.get(cls.__module__)
    on_disk = str(getattr(module, "__file__", "")).endswith(".py")
    if not on_disk or cls.__module__ in ("__main__", "__mp_main__") or vars(module).get(cls.__qualname__) is not cls:
        return False
    # A module can be loaded from a path under a name that no search finds, as pytest does with test files.
    top = cls.__module__.partition(".")[0]
    return bool(bundle_of(cls)) or any(finder.find_spec(top, None) for finder in sys.meta_path)


def _own_code(cls: type) -> str:
    bundle = bundle_of(cls)
    if not is_importable(cls):
        return _digest(bundle.digest if bundle else "", *_describe(cls, cls.__module__, []))
    if bundle:
        return _digest(bundle.digest, cls.__qualname__)
    if cls not in _imported:
        top = sys.modules.get(cls.__module__.partition(".")[0])
        files = sorted(file for folder in getattr(top, "__path__", ()) for file in Path(folder).rglob("*.py"))
        contents = [file.read_bytes() for file in files] or [Bundle.of(Path(inspect.getfile(cls))).digest]
        _imported[cls] = _digest(*contents, cls.__qualname__)
    return _imported[cls]


def _describe(value: Any, home: str, path: list[Any]) -> Iterator[str | bytes]:
    """Code that has no file of its own, as in a notebook: its bytecode, and all that it reads from around it."""
    if any(value is outer for outer in path):
        return
    parts: Any = ()
    if isinstance(value, types.ModuleType):
        yield value.__name__
    elif isinstance(value, types.FunctionType) and hasattr(value, "__wrapped__"):
        parts = [value.__wrapped__]
    elif isinstance(value, type | types.FunctionType) and value.__module__ != home:
        yield f"{value.__module__}.{value.__qualname__}"
    elif isinstance(value, type):
        yield value.__name__
        parts = [*value.__bases__, *sorted((key, item) for key, item in vars(value).items() if key not in _INCIDENTAL)]
    elif isinstance(value, types.FunctionType):
        around = inspect.getclosurevars(value).nonlocals
        read = {name: value.__globals__[name] for name in names_in(value.__code__) if name in value.__globals__}
        parts = [value.__code__, value.__defaults__, value.__kwdefaults__, around, read]
    elif isinstance(value, types.CodeType):
        yield value.co_code
        parts = [value.co_names, value.co_consts]
    elif isinstance(value, staticmethod | classmethod | property | cached_property):
        parts = [getattr(value, holder, None) for holder in ("__func__", "fget", "func")]
    elif isinstance(value, dict | list | tuple | set | frozenset):
        yield f"{type(value).__name__} of {len(value)}"
        unordered = isinstance(value, set | frozenset)
        parts = value.items() if isinstance(value, dict) else sorted(value, key=repr) if unordered else value
    elif type(value).__module__ == home:
        parts = [type(value), getattr(value, "__dict__", None)]
    else:
        yield _content(value)
    for part in parts:
        yield from _describe(part, home, [*path, value])


def names_in(code: types.CodeType) -> list[str]:
    """The globals, attributes and modules that `code` names, its inner functions included."""
    inner = [name for constant in code.co_consts if isinstance(constant, types.CodeType) for name in names_in(constant)]
    return [*code.co_names, *inner]


def _content(value: Any) -> bytes | str:
    try:
        return pickle.dumps(value, protocol=5)  # Hashed, never stored or loaded.
    except Exception:
        # The usual repr holds an address, so such code is retrained rather than wrongly reused.
        return repr(value)


def _digest(*parts: str | bytes) -> str:
    hashes = (hashlib.sha256(part if isinstance(part, bytes) else part.encode()).digest() for part in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:16]
