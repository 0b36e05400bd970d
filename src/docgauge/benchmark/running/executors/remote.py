"""One job on a machine that shares no file system with the run. Its folder travels there and back."""

import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import docgauge
from docgauge.benchmark.planning.jobs import Job
from docgauge.benchmark.running.executors.transport import unpack
from docgauge.benchmark.running.job import Outcome, execute
from docgauge.catalogue.inputs import inputs_digest
from docgauge.catalogue.loading import bundle_of, is_importable
from docgauge.catalogue.versions import code_version
from docgauge.disk import write_bytes
from docgauge.models.base import Model

Files = dict[str, bytes]
Stamps = dict[str, tuple[int, int]]


def installation(job: Job) -> list[str]:
    """What a job takes from the machine that it runs on, and so must be the same there as in its key."""
    found = [docgauge.__version__]
    for part in filter(None, (job.model, *job.criteria, *(each.task for each in job.tasks))):
        cls = type(part)
        if is_importable(cls) and not bundle_of(cls) and "." in cls.__module__:
            found.append(code_version(cls))
        # A notebook's class arrives without the source that names its files.
        if is_importable(cls) or (isinstance(part, Model) and part.can("inputs_digest")):
            found.append(inputs_digest(part))
    return found


def can_use_gpu() -> bool:
    from docgauge.models.compute.backend import usable_gpus

    return bool(usable_gpus())


def read_files(folder: Path, seen: Stamps) -> Files:
    """The files that differ from `seen`, which is brought up to date, in the order in which to write them."""
    files = {}
    # A record vouches for the files that were written before it. So it is read before them and written after.
    for pattern in ("*.json", "**/*"):
        for file in sorted(folder.glob(pattern)):
            name = file.relative_to(folder).as_posix()
            if file.name.startswith(".") or (pattern != "*.json" and name == file.name and file.suffix == ".json"):
                continue
            with suppress(FileNotFoundError, IsADirectoryError):
                status = file.stat()
                if seen.get(name) != (stamp := (status.st_ino, status.st_mtime_ns)):
                    files[name], seen[name] = file.read_bytes(), stamp
    return dict(reversed(files.items()))


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        write_bytes(folder / name, content)


class RemoteJob:
    """Runs the job in a thread, so that its checkpoints can be fetched meanwhile."""

    def __init__(self, packed: bytes, files: Files, expected: list[str]) -> None:
        self.scratch = tempfile.TemporaryDirectory(prefix="docgauge-job-")
        self.folder = Path(self.scratch.name)
        write_files(self.folder, files)
        self.seen: Stamps = {}
        read_files(self.folder, self.seen)
        self.outcome = Outcome("The job ended without a result.")
        self.thread = threading.Thread(target=self._run, args=(unpack(packed), expected), daemon=True)
        self.thread.start()

    def progress(self, seconds: float) -> tuple[Files, Outcome | None]:
        """Wait for the job's end, for `seconds` at most. Returns the new files, and the outcome once there is one."""
        self.thread.join(seconds)
        ended = not self.thread.is_alive()
        files = read_files(self.folder, self.seen)
        if ended:
            self.scratch.cleanup()
        return files, self.outcome if ended else None

    def _run(self, job: Job | Outcome, expected: list[str]) -> None:
        try:
            if isinstance(job, Job) and installation(job) != expected:
                job = Outcome(
                    "The node has another version of docgauge, of a plugin's package or of the files it reads."
                )
        except Exception as error:
            job = Outcome(f"On the node: {error}")
        self.outcome = job if isinstance(job, Outcome) else execute(job, self.folder)
