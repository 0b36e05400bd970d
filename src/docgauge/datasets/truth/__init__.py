"""What tasks score against. No model ever sees it."""

from typing import Literal, Protocol, Self

import numpy as np
from numpy.typing import NDArray

Split = Literal["train", "dev", "test"]


class Truth(Protocol):
    """What a Dataset asks of every kind of truth."""

    def fingerprint(self, split: Split) -> str: ...

    def without_test(self) -> Self: ...

    def holding_out(self, held: NDArray[np.bool_]) -> Self: ...
