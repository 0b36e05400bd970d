"""The one rule for writing where a user's files may lie: docgauge replaces or deletes only what it wrote itself.

A file is ours if the ledger beside it lists its present content, or if its writer recognises it as one of its own.
Records and weights need neither, since their names hold a digest that no other file has.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from docgauge.disk import checksum, replacing, write_bytes
from docgauge.errors import InputError

LEDGER, _VERSION = ".docgauge-files.json", 2
_FIRST_LEDGER = ".manifest.json"
"""That of version 1, which reports alone had."""

Recogniser = Callable[[Path], bool]


def require_ours(file: Path, recognises: Recogniser) -> None:
    """Raise InputError if writing `file` would replace something that `recognises` does not know for ours."""
    if os.path.lexists(file) and not (file.is_file() and recognises(file)):
        raise InputError(
            f"{file} would be replaced, but docgauge did not write it, or it has been edited since. "
            "Nothing was changed there. Move it away, or write to another place."
        )


class Ledger:
    """The checksums of what docgauge wrote in one folder, by path within it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.stamp = ""
        """What the report here was made from."""
        self.files: dict[str, list[str]] = {}
        self.report: list[str] = []
        """Those of the files that belong to the report."""
        self._source: Path | None = None
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            self._read()

    def wrote(self, file: Path) -> bool:
        known = self.files.get(file.relative_to(self.folder).as_posix())
        if not known or not file.is_file():
            return False
        if checksum(file)[:32] in known:
            return True
        # Git may have changed the ends of its lines.
        content = file.read_bytes().replace(b"\r\n", b"\n")
        return _hash(content) in known or _hash(content.replace(b"\n", b"\r\n")) in known

    def require_ours(self, paths: Iterable[str]) -> None:
        for path in paths:
            # Another run may have written it since the ledger was read.
            require_ours(self.folder / path, lambda file: self.wrote(file) or Ledger(self.folder).wrote(file))

    def holds_report(self, stamp: str) -> bool:
        return self.stamp == stamp and all(self.wrote(self.folder / path) for path in self.report)

    def write_report(self, files: Mapping[str, bytes], stamp: str) -> None:
        """Write all of `files` or none, and delete what an earlier report had beside them."""
        self.require_ours(files)
        outdated = [path for path in self.report if path not in files]
        # Both contents are listed meanwhile, so that a kill leaves no file that seems to be another's.
        for path, content in files.items():
            self.files.setdefault(path, []).append(_hash(content))
        self.stamp, self.report = "", [*files, *outdated]
        self._save()
        for path, content in files.items():
            write_bytes(self.folder / path, content)
            self.files[path] = [_hash(content)]
        for path in outdated:
            if self.wrote(self.folder / path):
                (self.folder / path).unlink()
            del self.files[path]
        self.stamp, self.report = stamp, sorted(files)
        self._save()

    @contextmanager
    def replacing(self, path: str) -> Iterator[Path]:
        """A name to write one file to, which the caller has found to be ours. It then takes the place of `path`."""
        with replacing(self.folder / path) as temporary:
            yield temporary
            now = Ledger(self.folder)  # Another command may have written here meanwhile.
            now.files[path] = [*now.files.get(path, [])[-1:], checksum(temporary)[:32]]
            now._save()

    def _read(self) -> None:
        source = self.folder / LEDGER if (self.folder / LEDGER).exists() else self.folder / _FIRST_LEDGER
        stored = json.loads(source.read_bytes())
        files = stored["files"]
        if stored["version"] == 1:
            files = {path: [content] for path, content in files.items()}
        # A ledger may have come with somebody's results. It speaks for its own folder alone.
        files = {path: known for path, known in files.items() if not Path(path).anchor and ".." not in Path(path).parts}
        self.stamp, self.files, self._source = stored["results"], files, source
        self.report = [path for path in stored.get("report", files) if path in files]

    def _save(self) -> None:
        content = {"version": _VERSION, "results": self.stamp, "report": self.report, "files": self.files}
        write_bytes(self.folder / LEDGER, json.dumps(content, indent=1, sort_keys=True).encode())
        if self._source and self._source.name == _FIRST_LEDGER:
            self._source.unlink(missing_ok=True)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
