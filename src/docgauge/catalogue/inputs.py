"""A name for the present state of the files that a plugin reads, so that a change to one recomputes its scores.

They are the files and folders that its settings or its source name, but for those that it writes to.
"""

import ast
import functools
import glob
import hashlib
import inspect
import os
import sys
import textwrap
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from docgauge.catalogue.loading import Bundle, bundle_of, is_importable, reload_after_change
from docgauge.catalogue.paths import Paths
from docgauge.catalogue.versions import is_built_in, names_in
from docgauge.disk import checksum
from docgauge.settings import Configurable

_SETTLED_SECONDS = 2
_at_import: dict[tuple[type, Path], str] = {}


def inputs_digest(plugin: Configurable) -> str:
    """Of a model, a task or a criterion: what its own method of this name says, if it has one."""
    own = getattr(plugin, "inputs_digest", None)
    return str(own()) if callable(own) else files_digest(plugin)


def files_digest(plugin: Configurable) -> str:
    """Empty for a built-in, and for a plugin that names no file."""
    cls: type = type(plugin)
    if is_built_in(cls):
        return ""
    settings = tuple((name, tuple(_strings(value))) for name, value in plugin.params.items())
    used, written, used_at_import = _opened(cls, settings)
    homes = [Path.cwd(), *(file.parent for file in _source_files(cls))]
    # In the source, a bare word that happens to name a folder is far more likely to be just a word.
    named = [text for text in used if "/" in text or not any(os.path.isdir(home / text) for home in homes)]
    files = _inputs([*named, *_strings(plugin.params)], written, homes)
    for file in _source_files(cls):  # The code has a version of its own.
        files.pop(file, None)
    reload_after_change(cls, files)
    sums = {file: _checksum(file) for file in files}
    # After an edit, this process still holds what it read at import. Its results then stand for neither state.
    for file in _inputs(used_at_import, written, homes).keys() & sums.keys():
        first = _at_import.setdefault((cls, file), sums[file])
        if first != sums[file]:
            sums[file] += first
    return _digest(files, sums)


def named_files_digest(values: Any) -> str:
    """Of the files that any string in this JSON data names."""
    files = _inputs(_strings(values), (), [Path.cwd()])
    return _digest(files, {file: _checksum(file) for file in files})


def _digest(names: dict[Path, str], sums: dict[Path, str]) -> str:
    # No whole path is in it, so a study may move.
    parts = sorted((name, sums[file]) for file, name in names.items())
    return hashlib.sha256(ascii(parts).encode()).hexdigest() if parts else ""


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str | Path):
        yield value if isinstance(value, str) else value.as_posix()
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _inputs(texts: Iterable[str], written: Iterable[str], homes: list[Path]) -> dict[Path, str]:
    """The files, each with its name from where it was found. A relative path may start at any of `homes`."""
    outputs = {path: "*" not in text for text in sorted(written) for path in _matches(text, homes[:1])}
    files: dict[Path, str] = {}
    # What is written to a place that the source does not tell must not be looked for as an input either.
    for text in sorted(set(texts) - {text for text in written if text.startswith("*/")}):
        for path in _matches(text.removeprefix("*/"), homes):
            if os.path.isfile(path) and "*" not in text:
                # A name in full is overruled only by a name in full.
                found = [] if outputs.get(path) else [path]
            else:
                found = [file for file in _within(path) if outputs.keys().isdisjoint([file, *file.parents])]
            for file in found:
                files.setdefault(file, file.relative_to(path.parent).as_posix())
    return files


def _matches(text: str, homes: list[Path]) -> Iterator[Path]:
    folder, _, name = text.rpartition("/")
    # With a wildcard, only a path that starts at a known place is one: f"{done}/{total}" is not.
    if "\0" in text or ("*" in text and (not folder or "*" in text.partition("/")[0])):
        return
    pattern = "*".join(map(glob.escape, os.path.expanduser(text).split("*")))
    for home in homes:
        for match in glob.glob(pattern, root_dir=home, recursive=True):
            path = (home / match).resolve()
            # The study, or the plugin's own folder, holds much that is not the plugin's: it counts file by file.
            whole = path if name.strip("*.") or "*" not in name else path.parent
            if not any(each.is_relative_to(whole) for each in homes):
                yield path


def _within(path: Path) -> Iterator[Path]:
    """`path` if it is a file, else the files under it. Hidden ones, logs and Python's caches are no data."""
    if os.path.isfile(path):
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        files = [Path(folder, name) for name in names if not name.startswith(".") and not name.endswith(".log")]
        yield from filter(os.path.isfile, files)


def _checksum(file: Path) -> str:
    try:
        status = file.stat()
        if time.time() - status.st_ctime < _SETTLED_SECONDS:  # It could change again within one tick of the clock.
            return checksum(file)
        return _settled_checksum(file, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError:  # Then the plugin cannot read it either.
        return ""


@functools.cache
def _settled_checksum(file: Path, *stamp: int) -> str:
    return checksum(file)


@functools.lru_cache(maxsize=64)
def _opened(cls: type, settings: tuple[tuple[str, tuple[str, ...]], ...]) -> tuple[set[str], set[str], set[str]]:
    """What the code of `cls` may open, what it writes, and what it opens while it is imported."""
    constants = {name: list(_strings(value)) for base in cls.__mro__[::-1] for name, value in vars(base).items()}
    attributes = {name: values for name, values in constants.items() if values}
    attributes |= {name: list(values) for name, values in settings}
    whole, at_import = Paths(attributes), Paths({})
    for statements, names in _code(cls):
        whole.add(statements, names)
        at_import.add([each for each in statements if not isinstance(each, ast.ClassDef | ast.FunctionDef)], names)
    return *whole.opened(), at_import.opened()[0]


def _own_bases(cls: type) -> list[type]:
    return [base for base in cls.__mro__ if issubclass(base, Configurable) and not is_built_in(base)]


def _source_files(cls: type) -> list[Path]:
    files = [getattr(sys.modules.get(base.__module__), "__file__", None) for base in _own_bases(cls)]
    return [Path(file).resolve() for file in dict.fromkeys(files) if file]


def _code(cls: type) -> Iterator[tuple[list[ast.stmt], dict[str, list[str]]]]:
    """The statements of each piece of its code, with the strings that their globals hold."""
    files: dict[Path, bytes] = {}
    functions = []
    for base in _own_bases(cls):
        if is_importable(base):
            files |= _sources(base)
        else:
            functions += [getattr(each, "fget", each) for each in vars(base).values()]
    for file, content in files.items():
        with suppress(SyntaxError, ValueError):
            body = ast.parse(content).body
            yield [each for each in body if not _is_foreign(each, body, cls)], {"__file__": [file.as_posix()]}
    # A script or a notebook also names its datasets and results, so only what the methods reach is the plugin's.
    for function in functions:
        function = inspect.unwrap(function) if callable(function) else None
        if inspect.isfunction(function) and not function.__module__.startswith("docgauge."):
            with suppress(SyntaxError, OSError, ValueError):
                around = {name: function.__globals__.get(name) for name in names_in(function.__code__)}
                around |= inspect.getclosurevars(function).nonlocals
                helpers = [each for each in around.values() if getattr(each, "__module__", "") == function.__module__]
                functions += [each for each in helpers if each not in functions]
                names = {name: list(_strings(value)) for name, value in around.items()}
                yield ast.parse(textwrap.dedent(inspect.getsource(function))).body, names


def _sources(cls: type) -> dict[Path, bytes]:
    """The file of `cls` and its neighbours: as they were loaded, where that is known, since they may be gone."""
    file, loaded = Path(inspect.getfile(cls)).resolve(), bundle_of(cls)
    try:
        bundle = loaded or Bundle.of(file)
    except OSError:
        return {}
    # On another machine, the files lie in a copy of the bundle's folder.
    home = file.parent if file.name == bundle.file.name else bundle.file.parent
    return {home / path: content for path, content in bundle.contents.items()}


def _is_foreign(statement: ast.stmt, module: list[ast.stmt], cls: type) -> bool:
    """Whether it runs only when the file is a script, or is another plugin that nothing in the file refers to."""
    if isinstance(statement, ast.If):
        return ast.unparse(statement.test) == "__name__ == '__main__'"
    if not isinstance(statement, ast.ClassDef):
        return isinstance(statement, ast.FunctionDef) and statement.name == "main"
    other = getattr(sys.modules.get(cls.__module__), statement.name, None)
    if not isinstance(other, type) or not issubclass(other, Configurable) or issubclass(cls, other):
        return False
    return not any(getattr(node, "id", "") == statement.name for each in module for node in ast.walk(each))
