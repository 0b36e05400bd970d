"""Finished records, gathered in a few ZIP files under the paths that they had as loose files.

A pack never changes, and its name is its own, so folders merge by copying. A loose file holds over a packed one, and a
later pack over an earlier one.
"""

import io
import time
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from docgauge.benchmark.store.serial import noticing_damage
from docgauge.disk import write_bytes

_PATTERN = f"packs/{'[0-9]' * 20}-*.zip"
# A small pack is taken into the next, so that many short runs leave few files. Git hosts refuse large ones.
_SMALL_BYTES, _LARGE_BYTES = 2**20, 2**24

Files = dict[Path, bytes]


class Packs:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._members: dict[Path, Files | None] = {}
        """By pack, oldest first. None for one that is damaged."""
        self._by_folder: dict[Path, Files] = {}

    def within(self, folder: Path) -> Files:
        self._refresh()
        return self._by_folder.get(folder, {})

    def files(self) -> Files:
        self._refresh()
        return {file: content for held in self._by_folder.values() for file, content in held.items()}

    def drop(self, files: Set[Path]) -> None:
        """The caller holds the lock on packing. A pack's successor has its stamp, and so its place among the others."""
        self._refresh()
        for pack, held in self._members.items():
            if held and held.keys() & files:
                if kept := {file: content for file, content in held.items() if file not in files}:
                    self._write(int(pack.name[:20]), kept)
                pack.unlink()

    def add(self, files: Files) -> None:
        """The caller holds the lock on packing. A kill at any point leaves every record in some pack."""
        self._refresh()
        small = [pack for pack, held in self._members.items() if held and pack.stat().st_size < _SMALL_BYTES]
        holder = {file: pack for pack, held in self._members.items() for file in held or ()}
        carried = {file: self._by_folder[file.parent][file] for file, pack in holder.items() if pack in small}
        # Another machine's clock may be ahead of ours.
        stamp = max([time.time_ns(), *(int(pack.name[:20]) + 1 for pack in self._members)])
        for part in _parts(carried | files):
            self._write(stamp, part)
        for pack, held in self._members.items():
            if held is None:
                pack.rename(pack.with_suffix(".damaged"))
            elif pack in small:
                pack.unlink()

    def _refresh(self) -> None:
        while (packs := sorted(self.root.glob(_PATTERN))) != list(self._members):
            with suppress(FileNotFoundError):  # Another run has just taken it into a new one.
                self._members = {pack: self._members.get(pack) or self._unzipped(pack) for pack in packs}
                self._by_folder = defaultdict(dict)
                for held in filter(None, self._members.values()):
                    for file, content in held.items():
                        self._by_folder[file.parent][file] = content

    def _write(self, stamp: int, files: Files) -> None:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for file, content in files.items():
                # Even an archive of arrays shrinks, by the headers that its members repeat.
                archive.writestr(zipfile.ZipInfo(file.relative_to(self.root).as_posix()), content, zipfile.ZIP_DEFLATED)
        content = packed.getvalue()
        write_bytes(self.root / "packs" / f"{stamp:020d}-{sha256(content).hexdigest()[:10]}.zip", content)

    def _unzipped(self, pack: Path) -> Files | None:
        with noticing_damage(pack), zipfile.ZipFile(io.BytesIO(pack.read_bytes())) as archive:
            # A pack that is cut short reads as the last archive of arrays inside it.
            if not all(name.startswith(("jobs/", "tuning/", "datasets/")) for name in archive.namelist()):
                raise zipfile.BadZipFile
            return {self.root / name: _member(archive, name) for name in archive.namelist()}
        return None


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Nothing for a damaged one. Its reader then says so, and the others are not lost with it."""
    try:
        return archive.read(name)
    except (zipfile.BadZipFile, zlib.error):
        return b""


def _parts(files: Mapping[Path, bytes]) -> Iterator[Files]:
    part: Files = {}
    size = 0
    for file, content in sorted(files.items()):
        if size > _LARGE_BYTES:
            yield part
            part, size = {}, 0
        part[file] = content
        size += len(content)
    yield part
