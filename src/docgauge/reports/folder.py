"""Keeps a report's folder up to date: it writes only when the results changed, and removes what it left behind."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from docgauge.benchmark.store.entries import Entry
from docgauge.disk import write_bytes
from docgauge.errors import InputError

_MANIFEST, _VERSION = ".manifest.json", 1
_OUR_PATH = re.compile(r"(tables/|figures/)?[a-z0-9-]+\.[a-z]+")


def digest(entries: Sequence[Entry], suites: Sequence[Mapping[str, Any]]) -> str:
    """Of all that a report is made from, this package's own code included."""
    known: dict[int, str] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return _hash(value.tobytes())
        if not is_dataclass(value) and not isinstance(value, BaseModel):
            return repr(value)
        # Many entries share one fit.
        if id(value) not in known:
            known[id(value)] = of(vars(value))
        return known[id(value)]

    def of(value: Any) -> str:
        return _hash(json.dumps(value, default=plain).encode())

    sources = sorted(file for file in Path(__file__).parent.rglob("*.*") if "__pycache__" not in file.parts)
    return of([sorted(map(plain, entries)), suites, [_hash(file.read_bytes()) for file in sources]])


def update(folder: Path, stamp: str, make: Callable[[], Mapping[str, bytes]]) -> None:
    """Write the files that `make` gives, unless the folder holds them from a call with the same stamp."""
    old_stamp, old_files = _read_manifest(folder)
    if old_stamp == stamp and all(_holds(folder / path, content) for path, content in old_files.items()):
        return
    files = make()
    hashes = {path: _hash(content) for path, content in sorted(files.items())}
    try:
        for path, content in files.items():
            if not _holds(folder / path, hashes[path]):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                write_bytes(folder / path, content)
        for path in old_files.keys() - files.keys():
            if _OUR_PATH.fullmatch(path) and _holds(folder / path, old_files[path]):
                (folder / path).unlink(missing_ok=True)
        manifest = {"version": _VERSION, "results": stamp, "files": hashes}
        write_bytes(folder / _MANIFEST, json.dumps(manifest, indent=1).encode())
    except OSError as error:
        raise InputError(f"Cannot write the report to {folder}: {error.strerror or error}.") from None


def _read_manifest(folder: Path) -> tuple[str, dict[str, str]]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        if manifest["version"] == _VERSION:
            return manifest["results"], dict(manifest["files"])
    return "", {}


def _holds(file: Path, content_hash: str) -> bool:
    return file.is_file() and _hash(file.read_bytes()) == content_hash


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
