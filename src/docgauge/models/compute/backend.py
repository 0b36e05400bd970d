"""TensorFlow, imported quietly and configured once, with the few pieces that the models share."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from docgauge.errors import InputError
from docgauge.models.compute.runtime import Kernel, Placement, threads, wanted_device


@contextmanager
def _silence_native_stderr() -> Iterator[None]:
    # TensorFlow's libraries write to the descriptor before they read their log level.
    sys.stderr.flush()
    saved = os.dup(2)
    with open(os.devnull, "wb") as sink:
        os.dup2(sink.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
with _silence_native_stderr():
    import tensorflow as tf

    # Only the way to turn op determinism on is exported.
    from tensorflow.python.framework.config import disable_op_determinism, is_op_determinism_enabled

    # These settings are refused once the user's own code has started TensorFlow; theirs then stand.
    with suppress(RuntimeError):
        tf.config.threading.set_intra_op_parallelism_threads(threads())
        tf.config.threading.set_inter_op_parallelism_threads(1)
    # Memory that the user has limited cannot also grow, and TensorFlow wants one rule for all GPUs.
    _gpus = tf.config.list_physical_devices("GPU")
    if not any(map(tf.config.get_logical_device_configuration, _gpus)):
        for _gpu in _gpus:
            with suppress(RuntimeError):
                tf.config.experimental.set_memory_growth(_gpu, True)

__all__ = ["compiled", "device_name", "on_device", "tensorflow_placement", "tf", "usable_gpus", "variable"]


def usable_gpus() -> list[int]:
    """Their places among the GPUs that CUDA shows. TensorFlow also lists those that it was told to hide."""
    visible = tf.config.get_visible_devices("GPU")
    return [place for place, gpu in enumerate(tf.config.list_physical_devices("GPU")) if gpu in visible]


def device_name() -> str:
    """The chosen device as TensorFlow names it. A GPU that is asked for and absent is an error."""
    wanted = wanted_device()
    if wanted not in ("auto", "gpu"):
        return "/CPU:0" if wanted == "cpu" else wanted
    if usable_gpus():
        return "/GPU:0"
    if wanted == "gpu" and tf.config.list_physical_devices("GPU"):
        raise InputError("A GPU was asked for, but tf.config.set_visible_devices has hidden all of them.")
    if wanted == "gpu" and os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        raise InputError("A GPU was asked for, but TensorFlow finds none: CUDA_VISIBLE_DEVICES hides them all.")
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


@contextmanager
def on_device(device: str | None = None) -> Iterator[None]:
    """A scope in which ops and variables go to the chosen device, and compute repeatably there."""
    device = device or device_name()
    with tf.device(device), nullcontext() if device == "/CPU:0" else _repeatable():
        yield


@contextmanager
def _repeatable() -> Iterator[None]:
    """Both settings hold for the whole process, where they would slow or break the caller's own models."""
    options = tf.config.experimental
    was_deterministic, had_tensor_float = is_op_determinism_enabled(), options.tensor_float_32_execution_enabled()
    options.enable_op_determinism()
    options.enable_tensor_float_32_execution(False)
    try:
        yield
    finally:
        options.enable_tensor_float_32_execution(had_tensor_float)
        if not was_deterministic:
            disable_op_determinism()


def variable(value: ArrayLike) -> tf.Variable:
    with on_device():
        return tf.Variable(np.asarray(value, np.float32))


def compiled(function: Callable[..., Any], signature: Sequence[Any]) -> Callable[..., Any]:
    """`function` as one graph on the chosen device, traced once for its `signature`.

    XLA is left off: it compiles anew for each shape, and determinism is documented for TensorFlow's own kernels.
    """
    device = device_name()
    graph = tf.function(function, input_signature=signature, jit_compile=False, autograph=False)
    warm = False

    def call(*arguments: Any) -> Any:
        nonlocal warm
        with on_device(device):
            if warm:
                return graph(*arguments)
            with _silence_native_stderr():
                result = graph(*arguments)
            warm = True
            return result

    call.graph = graph  # type: ignore[attr-defined]
    return call
