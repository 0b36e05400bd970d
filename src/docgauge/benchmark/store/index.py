"""The index: a file for each model, which says what stored results its name in the tables now stands for."""

import lzma
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from docgauge.benchmark.planning import keys
from docgauge.benchmark.store.records import Index, Pointer
from docgauge.benchmark.store.serial import decoded, encoded
from docgauge.disk import read_matching, write_bytes

_ANY_MODEL = keys.name_pattern(10)

# Plain, as format 1 has them, and then compressed: a file is read before the one that may be taking its place.
_SUFFIXES = (".json", ".json.xz")

Pointers = dict[tuple[str, int, str], Pointer]


def index_files(root: Path, pattern: str = _ANY_MODEL) -> list[Path]:
    return [file for suffix in _SUFFIXES for file in root.glob(f"index/{pattern}{suffix}")]


def read_index(root: Path, pattern: str = _ANY_MODEL) -> dict[str, tuple[Pointers, list[Path]]]:
    """By model, its pointers and the files that hold them: several in format 1, or after folders were copied."""
    found: dict[str, tuple[Pointers, list[Path]]] = defaultdict(lambda: ({}, []))
    files: dict[Path, bytes] = {}
    for suffix in _SUFFIXES:
        files |= read_matching(root, f"index/{pattern}{suffix}")
    for file in files:
        if index := decoded(Index, file, files):
            pointers, sources = found[index.model]
            sources.append(file)
            for pointer in index.pointers:
                if pointer.written >= pointers.get(pointer.place, pointer).written:
                    pointers[pointer.place] = pointer
    return found


def gather_index(root: Path) -> None:
    """Leave one file for each model. The caller holds the lock on the index."""
    for model, (pointers, sources) in read_index(root).items():
        _replace(root, model, pointers, sources)


def point(root: Path, model: str, new: Iterable[Pointer], gone: Iterable[Pointer] = ()) -> None:
    """Make `new` the current results of their places, and empty those of `gone`. The caller holds the index's lock."""
    pattern = keys.name_pattern(10, _stem(model))
    # Listed first, so that where there are no locks, a file that another run has just written is not lost unread.
    earlier = index_files(root, pattern)
    pointers, _ = read_index(root, pattern)[model]
    # Another machine's clock may be ahead of ours.
    now = max([time.time_ns(), *(pointer.written + 1 for pointer in pointers.values())])
    latest = max(pointers.values(), key=lambda pointer: pointer.written, default=None)
    for pointer in gone:
        pointers.pop(pointer.place, None)
    for pointer in new:
        held = pointers.get(pointer.place)
        is_same = held is not None and held == pointer.model_copy(update={"written": held.written})
        # After an edit is undone, an old result is the latest again.
        if not is_same or (latest and latest.code != pointer.code):
            pointers[pointer.place] = pointer.model_copy(update={"written": now})
    _replace(root, model, pointers, earlier)


def _stem(model: str) -> str:
    return keys.file_name(f"model {model}", keys.digest(model)[:10])


def _replace(root: Path, model: str, pointers: Pointers, earlier: Sequence[Path]) -> None:
    content = encoded(Index(model=model, pointers=[pointers[place] for place in sorted(pointers)]))
    # Named by its content, so that copying one folder over another loses neither's pointers.
    file = root / "index" / f"{_stem(model)}-{keys.digest(content.decode())[:10]}.json.xz"
    if pointers:
        # It is written after every job, and the quickest setting leaves a thirtieth.
        write_bytes(file, lzma.compress(content, preset=0))
    for other in earlier:
        if other != file:
            other.unlink(missing_ok=True)
