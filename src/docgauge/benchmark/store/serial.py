"""Records as bytes: versioned JSON, and compressed arrays beside the scores."""

import io
import json
import lzma
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from docgauge.benchmark.score import Score
from docgauge.benchmark.store import format_1
from docgauge.benchmark.store.records import Record, Scoring
from docgauge.disk import write_bytes
from docgauge.errors import DocgaugeWarning, InputError

FORMAT = 2

R = TypeVar("R", bound=Record)


def encoded(record: Record) -> bytes:
    return _json(record.model_dump())


def write_record(file: Path, record: Record) -> None:
    write_bytes(file, lzma.compress(encoded(record)) if file.suffix == ".xz" else encoded(record))


def decoded(kind: type[R], file: Path, files: Mapping[Path, bytes]) -> R | None:
    """The record, or None if `files` lacks it or it is damaged."""
    if file in files:
        with noticing_damage(file):
            return _validated(kind, *_parsed(file, files[file]))
    return None


def write_scorings(file: Path, scorings: Mapping[str, Scoring]) -> None:
    """Store them by key. The per-document arrays of their scores go in an .npz file beside `file`."""
    arrays: dict[str, bytes] = {}

    def keep(array: np.ndarray) -> str:
        buffer = io.BytesIO()
        np.save(buffer, _narrowed(np.asarray(array)), allow_pickle=False)
        # Tasks share many arrays, such as the true labels. Named by content, each is kept once.
        name = sha256(buffer.getvalue()).hexdigest()[:16]
        arrays[name] = buffer.getvalue()
        return name

    def plain(score: Score) -> dict[str, Any]:
        return vars(score) | {"documents": {name: keep(array) for name, array in score.documents.items()}}

    results = {key: each.model_dump() | {"scores": list(map(plain, each.scores))} for key, each in scorings.items()}
    if arrays:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, content in arrays.items():
                archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content, zipfile.ZIP_LZMA)
        write_bytes(file.with_suffix(".npz"), packed.getvalue())
    write_bytes(file, _json({"results": results}))


def decoded_scorings(file: Path, files: Mapping[Path, bytes]) -> dict[str, Scoring]:
    """What `write_scorings` stored, or nothing if either file is damaged."""
    with noticing_damage(file):
        version, stored = _parsed(file, files[file])
        arrays = _arrays(files.get(file.with_suffix(".npz")))
        return {
            key: _validated(Scoring, version, result | {"scores": [_score(each, arrays) for each in result["scores"]]})
            for key, result in stored["results"].items()
        }
    return {}


def as_json(value: Any) -> Any:
    """`value` as it would come back from a record."""
    return json.loads(json.dumps(value, default=_plain))


@contextmanager
def noticing_damage(file: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, EOFError, zipfile.BadZipFile, lzma.LZMAError):
        warnings.warn(f"{file} is damaged and was ignored. Repeating its run mends it.", DocgaugeWarning, stacklevel=2)


def _json(content: Mapping[str, Any]) -> bytes:
    return json.dumps({"format": FORMAT, **content}, separators=(",", ":"), default=_plain).encode() + b"\n"


def _parsed(file: Path, content: bytes) -> tuple[int, dict[str, Any]]:
    stored = json.loads(lzma.decompress(content) if file.suffix == ".xz" else content)
    version = int(stored.pop("format"))
    if version > FORMAT:
        raise InputError(f"{file} has format {version}, and this docgauge reads up to {FORMAT}. Upgrade docgauge.")
    return version, stored


def _validated(kind: type[R], version: int, stored: dict[str, Any]) -> R:
    return kind.model_validate(format_1.upgraded(kind, stored) if version == 1 else stored)


def _score(stored: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Score:
    score = replace(Score(**stored), documents={name: arrays[held] for name, held in stored["documents"].items()})
    if fault := score.evidence_fault():  # Format 1 stored whatever a task returned.
        message = f"A stored score of {score.metric} is shown without its documents' variance: {fault}."
        warnings.warn(message, DocgaugeWarning, stacklevel=2)
        return replace(score, statistic=None, documents={}, variance=None)
    return score


def _arrays(content: bytes | None) -> dict[str, np.ndarray]:
    if content is None:
        return {}
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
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
