"""Where models compute: the device and the number of threads. Imports TensorFlow only to find a GPU."""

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


def device_name() -> str:
    """The chosen device as TensorFlow names it. A GPU that is asked for and absent is an error."""
    wanted = _device.get()
    if wanted not in ("auto", "gpu"):
        return "/CPU:0" if wanted == "cpu" else wanted
    from docgauge.models.compute.backend import tf

    if tf.config.list_physical_devices("GPU"):
        return "/GPU:0"
    if wanted == "gpu":
        raise InputError(
            "A GPU was asked for, but TensorFlow finds none. "
            "Install docgauge with its extra 'gpu' and check the driver, or use --device cpu."
        )
    return "/CPU:0"


def tensorflow_placement(kernel: Kernel = "tensorflow", fused: bool = False) -> Placement:
    """The placement of a TensorFlow model; `fused` says whether a CPU op exists for its settings."""
    device = device_name()
    if fused and kernel == "auto" and device == "/CPU:0":
        return Placement("cpu", "fused")
    return Placement("gpu" if "GPU" in device else "cpu", "tensorflow")
