"""The result folder. Results are kept by key; an index says which of them the names in the tables now stand for."""

import json
import shutil
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock

from docgauge.benchmark.planning import keys
from docgauge.benchmark.store import format_1
from docgauge.benchmark.store.entries import DatasetInfo, Entry
from docgauge.benchmark.store.records import Fit, Reason, Traits, Tuning
from docgauge.benchmark.store.serial import Record, read_record, read_results, write_record
from docgauge.disk import write_bytes
from docgauge.errors import DocgaugeWarning, InputError

FIT, WEIGHTS, CHECKPOINT, ERROR_LOG = "fit.json", "weights", "checkpoint.npz", "error.log"

_IGNORED = f"""\
# Large, private to one machine, or short-lived. Every score stays valid without them.
/.locks/
/jobs/*/{WEIGHTS}/
/jobs/*/{CHECKPOINT}
/jobs/*/{ERROR_LOG}
.*.part*
"""


@dataclass(frozen=True)
class Store:
    folder: Path

    def create(self) -> None:
        try:
            (self.folder / ".locks").mkdir(parents=True, exist_ok=True)
            if not (self.folder / ".gitignore").exists():
                write_bytes(self.folder / ".gitignore", _IGNORED.encode())
        except OSError as error:
            raise InputError(f"Results cannot be written to {self.folder}: {error.strerror}.") from None

    def job(self, name: str) -> Path:
        return self.folder / "jobs" / name

    def record(self, kind: str, name: str) -> Path:
        return self.folder / kind / f"{name}.json"

    def lock(self, name: str) -> BaseFileLock:
        """The system releases it if its holder dies."""
        return FileLock(self.folder / ".locks" / name)

    def point(self, dataset: str, model: str, seed: int, pointers: Mapping[str, Record]) -> None:
        """Make `pointers` the current results of their tasks. Those of other tasks stay."""
        file = self.record("index", keys.file_name(f"{dataset} {model} {seed}", keys.digest(dataset, model, seed)[:10]))
        with self.lock("index"):
            held = (read_record(file, "tasks") or {"tasks": {}})["tasks"] | dict(pointers)
            write_record(file, {"dataset": dataset, "model": model, "seed": seed, "tasks": dict(sorted(held.items()))})

    def keep_suite(self, content: Mapping[str, Any]) -> None:
        write_record(self.record("suites", keys.file_name(content["name"], keys.digest(content["name"])[:6])), content)

    def discard_weights(self, job: str) -> None:
        shutil.rmtree(self.job(job) / WEIGHTS, ignore_errors=True)


def read_fit(folder: Path) -> Record | None:
    return read_record(folder / FIT, "key", "model", "params", "about", "curve", "selected", "cost", "environment")


def read_scorings(folder: Path) -> dict[str, Record]:
    """Every finished scoring of the job in `folder`, by key."""
    return {key: result for file in sorted(folder.glob("scores-*.json")) for key, result in read_results(file).items()}


def exhibits_file(folder: Path, key: str, criterion: str) -> Path:
    return folder / f"exhibits-{criterion}-{key}.json.xz"


def read_entries(folders: Sequence[Path]) -> list[Entry]:
    """The current results of one or more folders. Where two disagree, a finished one wins, then the later folder."""
    merged: dict[tuple[str, str, int, str, str], Entry] = {}
    for folder in map(Path, folders):
        if not (folder / "index").is_dir() and not (folder / ".locks").is_dir():
            raise InputError(f"{folder} holds no results. Name a folder that `docgauge run --out` wrote.")
        for entry in _Reader(Store(folder)).entries():
            place = (entry.dataset.name, entry.model, entry.seed, entry.task, entry.dataset.fingerprint)
            earlier = merged.get(place, entry)
            if earlier.setup != entry.setup and "failed" not in (earlier.status, entry.status):
                _warn(f"The folders ran {entry.model} on {entry.dataset.name} in different ways. {folder} is shown.")
            if entry.status != "failed" or earlier.status == "failed":
                merged[place] = entry
    entries = [merged[place] for place in sorted(merged)]
    _warn_of_mixed_seeds(entries)
    return entries


def read_suites(folders: Sequence[Path]) -> list[dict[str, Any]]:
    """The suites that were run into these folders, each as the content of its file with a `name`."""
    files = [file for folder in folders for file in sorted(Path(folder).glob("suites/*.json"))]
    return list({suite["name"]: suite for file in files if (suite := read_record(file, "name"))}.values())


class _Reader:
    """Follows the index of one folder, reading each record once."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.scorings = cache(lambda job: read_scorings(store.job(job)))
        self.info = cache(lambda name, settings: format_1.task_info(name, json.loads(settings)))
        self.dataset, self.fit, self.tuning = cache(self._dataset), cache(self._fit), cache(self._tuning)

    def entries(self) -> Iterator[Entry]:
        for file in sorted(self.store.folder.glob("index/*.json")):
            index = read_record(file, "dataset", "model", "seed", "tasks") or {"tasks": {}}
            for task, pointer in index["tasks"].items():
                yield self._entry(index, task, pointer)

    def _entry(self, index: Record, task: str, pointer: Record) -> Entry:
        job = pointer.get("job", "")
        entry = Entry(
            self.dataset(index["dataset"], pointer["fingerprint"], pointer["summary"]),
            index["model"],
            index["seed"],
            task,
            "failed",
            Reason(text=pointer.get("error", "Its record is missing or damaged. Repeat the run.")),
            fit=self.fit(job, pointer.get("exhibits", "")) if job else None,
            tuning=self.tuning(pointer["tuning"]) if "tuning" in pointer else None,
            task_type=pointer["type"],
            task_info=self.info(pointer["type"], "{}"),
            setup=pointer["setup"],
        )
        result = self.scorings(job).get(pointer["key"]) if job else None
        if result is None:
            return entry
        scores, fit = result["scores"], entry.fit
        if "owners" in result:
            scores = [score for score, owner in zip(scores, result["owners"], strict=True) if owner == entry.model]
            about = {"supervised": True, "deterministic": True, "description": f"Supervised reference for {task}"}
            fit = Fit(
                key=pointer["key"],
                model=entry.model,
                about=Traits.model_validate(about),
                environment=result["environment"],
            )
        elif fit and "embed_seconds" in result.get("cost", {}):
            fit.cost.update(result["cost"])
        return replace(
            entry,
            status=result["status"],
            reason=Reason.model_validate(format_1.reason(result.get("reason", ""))),
            task_info=self.info(pointer["type"], json.dumps(result["settings"])),
            scores=tuple(scores),
            settings=result["settings"],
            selection=result.get("selection", ""),
            fit=fit,
        )

    def _dataset(self, name: str, fingerprint: str, summary: str) -> DatasetInfo:
        record = read_record(self.store.record("datasets", summary), "summary")
        return DatasetInfo(name, fingerprint, record["summary"] if record else {"name": name})

    def _fit(self, job: str, exhibits: str) -> Fit | None:
        if (fit := read_fit(self.store.job(job))) is None:
            return None
        shown: Record = {}
        for criterion in ("precision", "perplexity") if exhibits else ():
            record = read_record(exhibits_file(self.store.job(job), exhibits, criterion), "exhibits")
            shown |= record["exhibits"] if record else {}
        return Fit.model_validate(format_1.fit(fit) | {"exhibits": shown})

    def _tuning(self, name: str) -> Tuning | None:
        record = read_record(self.store.record("tuning", name), "criterion", "space", "trials", "chosen", "folds")
        if record is None:
            return None
        return Tuning.model_validate(record)


def _warn_of_mixed_seeds(entries: Sequence[Entry]) -> None:
    setups = defaultdict(set)
    for entry in entries:
        if entry.status == "done":
            setups[entry.dataset.name, entry.dataset.fingerprint, entry.model, entry.task].add(entry.setup)
    for dataset, model in sorted(
        {(dataset, model) for (dataset, _, model, _), held in setups.items() if len(held) > 1}
    ):
        _warn(f"The seeds of {model} on {dataset} were run with different settings or code. Run all of them again.")


def _warn(message: str) -> None:
    warnings.warn(message, DocgaugeWarning, stacklevel=3)
