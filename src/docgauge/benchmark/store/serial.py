"""The stored formats: versioned JSON and compressed arrays, each file written whole or not at all."""

import io
import json
import lzma
import warnings
import zipfile
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from docgauge.benchmark.score import Score
from docgauge.disk import write_bytes
from docgauge.errors import DocgaugeWarning, InputError

FORMAT = 1

Record = dict[str, Any]


def write_record(file: Path, record: Mapping[str, Any]) -> None:
    content = json.dumps({"format": FORMAT, **record}, separators=(",", ":"), default=_plain).encode() + b"\n"
    write_bytes(file, lzma.compress(content) if file.suffix == ".xz" else content)


def read_record(file: Path, *fields: str) -> Record | None:
    """The record, or None if it is absent, damaged, or lacks one of `fields`."""
    try:
        content = file.read_bytes()
        record = json.loads(lzma.decompress(content) if file.suffix == ".xz" else content)
        version = int(record.pop("format"))
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError, AttributeError, lzma.LZMAError):
        _damaged(file)
        return None
    if version > FORMAT:
        raise InputError(f"{file} has format {version}, and this docgauge reads up to {FORMAT}. Upgrade docgauge.")
    if record.keys() >= set(fields):
        return record
    _damaged(file)
    return None


def write_results(file: Path, results: Mapping[str, Record]) -> None:
    """Store task results by key. The per-document arrays of their `scores` go in an .npz file beside `file`."""
    arrays: dict[str, bytes] = {}

    def keep(array: np.ndarray) -> str:
        np.save(buffer := io.BytesIO(), _narrowed(np.asarray(array)), allow_pickle=False)
        # Tasks share many arrays, such as the true labels. Named by content, each is kept once.
        arrays[name := sha256(buffer.getvalue()).hexdigest()[:16]] = buffer.getvalue()
        return name

    def describe(score: Score) -> Record:
        documents = {name: keep(array) for name, array in score.documents.items()}
        return {name: value for name, value in (vars(score) | {"documents": documents}).items() if value is not None}

    stored = {key: result | {"scores": list(map(describe, result["scores"]))} for key, result in results.items()}
    if arrays:
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, content in arrays.items():
                archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content, zipfile.ZIP_LZMA)
        write_bytes(file.with_suffix(".npz"), packed.getvalue())
    write_record(file, {"results": stored})


def read_results(file: Path) -> dict[str, Record]:
    """What `write_results` stored, or nothing if either file is damaged."""
    record = read_record(file, "results")
    if record is None:
        return {}
    try:
        arrays = _read_arrays(file.with_suffix(".npz"))
        for result in record["results"].values():
            result["scores"] = [
                Score(**score | {"documents": {name: arrays[held] for name, held in score["documents"].items()}})
                for score in result["scores"]
            ]
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, lzma.LZMAError):
        _damaged(file.with_suffix(".npz"))
        return {}
    return record["results"]


def as_json(value: Any) -> Any:
    """`value` as it would come back from a record."""
    return json.loads(json.dumps(value, default=_plain))


def _read_arrays(file: Path) -> dict[str, np.ndarray]:
    if not file.exists():
        return {}
    with file.open("rb") as stream, np.load(stream, allow_pickle=False) as archive:
        wide = {"f": np.float64, "i": np.int64, "u": np.int64}
        return {name: array.astype(wide.get(array.dtype.kind, array.dtype)) for name, array in archive.items()}


def _narrowed(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind == "f" and np.abs(array).max(initial=0) <= np.finfo(np.float32).max:
        return array.astype(np.float32)
    if array.dtype.kind in "iu" and array.min(initial=0) >= 0:
        return array.astype(np.min_scalar_type(array.max(initial=0)))
    return array.astype(str) if array.dtype.hasobject else array


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is not JSON data")


def _damaged(file: Path) -> None:
    warnings.warn(f"{file} is damaged and was ignored. Repeating its run mends it.", DocgaugeWarning, stacklevel=2)
