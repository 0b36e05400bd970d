"""Locks between processes. The system releases one if its holder dies."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import Self

from filelock import FileLock, Timeout


class Lock:
    """It holds nothing on a file system without locks, as some clusters have, where waiting for one would never end."""

    def __init__(self, file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(file) if has_locks(file.parent) else None

    def take(self) -> bool:
        """Hold it, unless another does."""
        try:
            if self._lock:
                self._lock.acquire(blocking=False)
        except Timeout:
            return False
        return True

    def release(self) -> None:
        if self._lock:
            self._lock.release()

    def __enter__(self) -> Self:
        if self._lock:
            self._lock.acquire()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.release()


def has_locks(folder: Path) -> bool:
    if sys.platform == "win32":
        return True
    import fcntl

    with tempfile.TemporaryFile(dir=folder) as probe:
        try:
            fcntl.flock(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


@contextmanager
def if_free(lock: Lock) -> Iterator[bool]:
    """Whether the lock was free, in which case it is held meanwhile."""
    taken = lock.take()
    try:
        yield taken
    finally:
        if taken:
            lock.release()
