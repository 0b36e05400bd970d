"""Where models compute: the device and the number of threads. Nothing here imports TensorFlow."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, NamedTuple

from docgauge.errors import InputError

Kernel = Literal["auto", "tensorflow"]

_device: ContextVar[str] = ContextVar("device", default="auto")


class Placement(NamedTuple):
    """What a model really runs on. Results differ slightly with either field, so both are in a fit's key."""

    device: Literal["cpu", "gpu"] = "cpu"
    kernel: Literal["fused", "tensorflow"] | None = None


def threads() -> int:
    """The cores this process may use: `DOCGAUGE_THREADS`, else all that the system allows it."""
    if wanted := os.environ.get("DOCGAUGE_THREADS"):
        if not wanted.isdecimal() or int(wanted) < 1:
            raise InputError(f"DOCGAUGE_THREADS must be a whole number above zero, not {wanted!r}.")
        return int(wanted)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def use_device(device: str) -> Iterator[None]:
    """Run models on `auto`, `cpu`, `gpu`, or a device as TensorFlow names it, such as `/GPU:1`."""
    token = _device.set(device)
    try:
        yield
    finally:
        _device.reset(token)


def wanted_device() -> str:
    return _device.get()
