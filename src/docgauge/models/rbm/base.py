"""What the models of this package share: minibatches, a falling learning rate and the choice of kernel."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from docgauge.models.compute import runtime
from docgauge.models.compute.backend import tensorflow_placement
from docgauge.models.compute.optimisers import Adam, Momentum
from docgauge.models.rbm.fused import SparseLearner
from docgauge.models.rbm.learner import Learner, Rule
from docgauge.models.rbm.machine import RBM, UpperRBM
from docgauge.models.training import IterativeModel
from docgauge.settings import Count

FinalRate = Annotated[float, Field(gt=0, le=1)]


class BoltzmannModel(IterativeModel):
    batch_size: Count | None = None
    """Documents in a minibatch. By default 100, or fewer where an epoch would have under 20 minibatches."""
    schedule: Literal["linear", "exponential"] = "linear"
    final_rate: FinalRate = 0.1
    """The share of a learning rate that is left at the end of its schedule."""
    kernel: runtime.Kernel = "auto"

    def placement(self) -> runtime.Placement:
        return tensorflow_placement(self.kernel, fused=True)

    @property
    def _fused(self) -> bool:
        return self.placement().kernel == "fused"

    def _learner(self, rbm: RBM, optimiser: Adam | Momentum, rule: Rule) -> Learner:
        if not self._fused or isinstance(rbm, UpperRBM):
            return Learner(rbm, optimiser, rule)
        return SparseLearner(rbm, optimiser, rule)

    def _batch_size(self, documents: int) -> int:
        return self.batch_size or min(100, math.ceil(documents / 20))

    def _minibatches(self, documents: int, rng: np.random.Generator) -> Iterator[tuple[float, NDArray[np.int64]]]:
        """One epoch in random order: the share of it that is done, and the rows of the next minibatch."""
        order, size = rng.permutation(documents), self._batch_size(documents)
        return ((start / documents, order[start : start + size]) for start in range(0, documents, size))

    def _decay(self, done: float) -> float:
        """The share of a learning rate that is left when the share `done` of its schedule has passed."""
        done = min(done, 1.0)
        return 1 - (1 - self.final_rate) * done if self.schedule == "linear" else self.final_rate**done
