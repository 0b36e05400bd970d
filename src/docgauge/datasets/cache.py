"""Where downloads and prepared datasets are kept."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("DOCGAUGE_CACHE") or platformdirs.user_cache_dir("docgauge")).expanduser()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A name to write to. The file takes the place of `path` in one step, or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
