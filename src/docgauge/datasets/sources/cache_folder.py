"""Where downloads and prepared datasets are kept."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("DOCGAUGE_CACHE") or platformdirs.user_cache_dir("docgauge")).expanduser()
