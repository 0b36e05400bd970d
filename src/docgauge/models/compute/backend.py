"""TensorFlow, imported quietly and configured once, with the few pieces that the models share."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from docgauge.models.compute import runtime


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

    # These settings are refused once the user's own code has started TensorFlow; theirs then stand.
    with suppress(RuntimeError):
        tf.config.threading.set_intra_op_parallelism_threads(runtime.threads())
        tf.config.threading.set_inter_op_parallelism_threads(1)
    for _gpu in tf.config.list_physical_devices("GPU"):
        tf.config.experimental.enable_op_determinism()
        tf.config.experimental.enable_tensor_float_32_execution(False)
        with suppress(RuntimeError):
            tf.config.experimental.set_memory_growth(_gpu, True)

__all__ = ["Adam", "compiled", "on_device", "tf", "variable"]


def on_device() -> Any:
    """A scope in which ops and variables go to the chosen device."""
    return tf.device(runtime.device_name())


def variable(value: ArrayLike) -> tf.Variable:
    with on_device():
        return tf.Variable(np.asarray(value, np.float32))


def compiled(function: Callable[..., Any], signature: Sequence[Any]) -> Callable[..., Any]:
    """`function` as one graph on the chosen device, traced once for its `signature`.

    XLA is left off: it compiles anew for each shape, and determinism is documented for TensorFlow's own kernels.
    """
    device = runtime.device_name()
    graph = tf.function(function, input_signature=signature, jit_compile=False, autograph=False)
    warm = False

    def call(*arguments: Any) -> Any:
        nonlocal warm
        with tf.device(device):
            if warm:
                return graph(*arguments)
            with _silence_native_stderr():
                result = graph(*arguments)
            warm = True
            return result

    call.graph = graph  # type: ignore[attr-defined]
    return call


class Adam:
    """Adam (Kingma and Ba 2015) with the rate as an argument. Keras's would add seconds of imports."""

    BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8

    def __init__(self, weights: Sequence[tf.Variable]) -> None:
        self.weights = list(weights)
        self.steps = variable(0.0)
        self.means = [variable(np.zeros(weight.shape)) for weight in weights]
        self.squares = [variable(np.zeros(weight.shape)) for weight in weights]

    @property
    def state(self) -> list[tf.Variable]:
        return [self.steps, *self.means, *self.squares]

    def apply(self, gradients: Sequence[tf.Tensor], rate: Any) -> None:
        """One step down the gradients. `rate` is one number, or a list with one for each weight."""
        t = self.steps.assign_add(1.0)
        rates = rate if isinstance(rate, list) else [rate] * len(self.weights)
        slots = zip(self.weights, self.means, self.squares, gradients, rates, strict=True)
        for weight, mean, square, gradient, own_rate in slots:
            tf.raw_ops.ResourceApplyAdam(
                var=weight.handle,
                m=mean.handle,
                v=square.handle,
                beta1_power=self.BETA1**t,
                beta2_power=self.BETA2**t,
                lr=own_rate,
                beta1=self.BETA1,
                beta2=self.BETA2,
                epsilon=self.EPSILON,
                grad=tf.convert_to_tensor(gradient),
            )
