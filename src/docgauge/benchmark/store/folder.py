"""The result folder. Records are kept by key: loose while a run writes them, and packed once it ends."""

import os
import re
import shutil
import warnings
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from docgauge.benchmark.planning import keys
from docgauge.benchmark.store import index
from docgauge.benchmark.store.packs import Files, Packs
from docgauge.benchmark.store.records import Exhibits, Fit, Pointer, Record, Scoring, StoredSuite
from docgauge.benchmark.store.serial import R, decoded, decoded_scorings, write_record
from docgauge.disk import read_matching, require_folder, write_bytes
from docgauge.errors import DocgaugeWarning, InputError
from docgauge.locks import Lock, has_locks, if_free

FIT, WEIGHTS, CHECKPOINT, ERROR_LOG = "fit.json", "weights", "checkpoint.npz", "error.log"

# A scoring's arrays are written before its record, so they are read after it.
JOB_RECORDS = (
    FIT,
    f"{keys.name_pattern(10, 'scores')}.json",
    f"{keys.name_pattern(10, 'scores')}.npz",
    "exhibits-*.json.xz",
)
_IGNORED = f"""\
# Large, private to one machine, or short-lived. Every score stays valid without them.
/.locks/
/jobs/*/{WEIGHTS}/
/jobs/*/{CHECKPOINT}
/jobs/*/{ERROR_LOG}
.*.part*
"""


def holds_results(folder: Path) -> bool:
    """Whether a run has written here. A folder named `index` alone may be anybody's."""
    return (folder / ".locks").is_dir() or bool(index.index_files(folder))


def require_results(folder: Path) -> None:
    if not holds_results(folder):
        raise InputError(f"{folder} holds no results. Name a folder that `docgauge run --out` wrote.")


@dataclass(frozen=True)
class JobRecords:
    """What one job has finished."""

    folder: Path
    files: Files

    @classmethod
    def loose(cls, folder: Path) -> Self:
        files: Files = {}
        for pattern in JOB_RECORDS:
            files |= read_matching(folder, pattern)
        return cls(folder, files)

    @cached_property
    def fit(self) -> Fit | None:
        return decoded(Fit, self.folder / FIT, self.files)

    @cached_property
    def scorings(self) -> dict[str, Scoring]:
        """By key."""
        found: dict[str, Scoring] = {}
        for file in sorted(self.files):
            if file.match("scores-*.json"):
                found |= decoded_scorings(file, self.files)
        return found

    def exhibits(self, key: str) -> dict[str, Exhibits]:
        """By the criterion that chose the weights which they show."""
        files = [file for file in sorted(self.files, reverse=True) if file.match(f"exhibits-*-{key}.json.xz")]
        found = {file.name.partition("-")[2].rpartition("-")[0]: decoded(Exhibits, file, self.files) for file in files}
        return {criterion: exhibits for criterion, exhibits in found.items() if exhibits}

    def keep_exhibits(self, key: str, criterion: str, exhibits: Exhibits) -> None:
        write_record(self.folder / f"exhibits-{criterion}-{key}.json.xz", exhibits)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._packs = Packs(folder)

    def create(self) -> None:
        require_folder(self.folder)
        (self.folder / ".locks").mkdir(parents=True, exist_ok=True)
        if not has_locks(self.folder / ".locks"):
            message = (
                f"The file system of {self.folder} has no locks (flock), so only one run at a time may write there. "
                "Give each shard or run a folder of its own, and merge them afterwards."
            )
            warnings.warn(message, DocgaugeWarning, stacklevel=2)
        if not os.path.lexists(self.folder / ".gitignore"):
            write_bytes(self.folder / ".gitignore", _IGNORED.encode())
        with self.lock("index"):
            index.gather_index(self.folder)

    def lock(self, name: str) -> Lock:
        return Lock(self.lock_file(name))

    def lock_file(self, name: str) -> Path:
        return self.folder / ".locks" / name

    def job(self, name: str) -> Path:
        return self.folder / "jobs" / name

    def job_records(self, name: str) -> JobRecords:
        # Loose files first: one that is gone by then has been packed.
        loose = JobRecords.loose(self.job(name))
        return JobRecords(loose.folder, self._packs.within(loose.folder) | loose.files)

    def records(self, kind: type[R], folder: str, pattern: str) -> list[R]:
        """Those in `folder` whose names match, in order of name."""
        loose = read_matching(self.folder / folder, f"{pattern}.json")
        files = self._packs.within(self.folder / folder) | loose
        matching = [file for file in sorted(files) if fnmatchcase(file.stem, pattern)]
        return [record for file in matching if (record := decoded(kind, file, files))]

    def read(self, kind: type[R], folder: str, name: str | None) -> R | None:
        if not name:
            return None
        file = self.folder / folder / f"{name}.json"
        files = read_matching(file.parent, file.name) or self._packs.within(file.parent)
        return decoded(kind, file, files)

    def write(self, folder: str, name: str, record: Record) -> None:
        write_record(self.folder / folder / f"{name}.json", record)

    def point(self, model: str, pointers: Iterable[Pointer]) -> None:
        with self.lock("index"):
            index.point(self.folder, model, pointers)

    def move(self, model: str, old: Sequence[Pointer], to: str, new: Sequence[Pointer]) -> None:
        """Put `new` in the place of `old`, under the same model's name or another. They are written first."""
        with self.lock("index"):
            if to != model:
                index.point(self.folder, to, new)
            index.point(self.folder, model, new if to == model else (), gone=old)

    def copy_from(self, other: "Store", pointers: Iterable[Pointer]) -> None:
        """Take whichever of the records that they need in `other` are not here yet."""
        needed = {path for pointer in pointers for path in pointer.records()}
        theirs, held, new = other.packed(), self.packed(), {}
        # Another's index must not name a place outside the folder.
        for path in sorted(path for path in needed if re.fullmatch(r"\w+/[a-z0-9-]+(\.json)?", path)):
            source = other.folder / path
            if path.startswith("jobs/"):
                files = other.job_records(source.name).files
            else:
                files = read_matching(other.folder, path) or {file: theirs[file] for file in theirs.keys() & {source}}
            for file, content in files.items():
                target = self.folder / file.relative_to(other.folder)
                if target not in held and not target.exists():
                    new[target] = content
        for file in [file for file in new if file.parent.name == "tasks"]:
            write_bytes(file, new.pop(file))
        if new:
            with self.lock("packs"):
                self._packs.add(new)

    def packed(self) -> Files:
        return self._packs.files()

    def drop_packed(self, files: Set[Path]) -> None:
        with self.lock("packs"):
            self._packs.drop(files)

    def suite_file(self, name: str) -> Path:
        return self.folder / "suites" / f"{keys.file_name(name, keys.digest(name)[:6])}.json"

    def keep_suite(self, content: Mapping[str, Any]) -> None:
        write_record(self.suite_file(content["name"]), StoredSuite(**content))

    def discard_weights(self, job: str) -> None:
        shutil.rmtree(self.job(job) / WEIGHTS, ignore_errors=True)

    def unpack(self, job: JobRecords) -> None:
        """Put a job's records in its folder, where a worker looks for them. The caller holds the job's lock."""
        for file, content in sorted(job.files.items(), reverse=True):
            write_bytes(file, content)

    def pack(self) -> None:
        """Move the records of jobs, searches and datasets into a pack. Those of a running job stay loose too."""
        with self.lock("packs"):
            jobs = [JobRecords.loose(folder) for folder in self.folder.glob(f"jobs/{keys.name_pattern(20)}/")]
            searches = read_matching(self.folder, f"tuning/{keys.name_pattern(20)}.json")
            datasets = read_matching(self.folder, f"datasets/{keys.name_pattern(20)}.json")
            files = searches | datasets | {file: content for job in jobs for file, content in job.files.items()}
            if not files:
                return
            self._packs.add(files)
            # Their folders stay, since another run may be about to write there.
            _remove_unchanged(searches | datasets)
            for job in filter(lambda job: job.files, jobs):
                with if_free(self.lock(job.folder.name)) as free:
                    if free:
                        _remove_unchanged(job.files)
                        with suppress(OSError):  # It stays if it holds weights.
                            job.folder.rmdir()


def _remove_unchanged(files: Files) -> None:
    for file, content in files.items():
        with suppress(FileNotFoundError):
            if file.read_bytes() == content:
                file.unlink()
