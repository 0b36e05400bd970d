"""Progress bars, on standard error and only where a person is watching."""

import os
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, description: str, total: int | None = None, unit: str = "it") -> tqdm:
    """A transient bar. `DOCGAUGE_PROGRESS=0` hides it, as parallel workers do."""
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    hidden = not watched or os.environ.get("DOCGAUGE_PROGRESS") == "0"
    return tqdm(items, desc=description, total=total, unit=unit, unit_scale=unit == "B", leave=False, disable=hidden)
