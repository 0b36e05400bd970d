"""The balanced binary tree of logistic units that stands in for a softmax."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Tree(NamedTuple):
    """Each word's path from the root, as (vocabulary, depth) arrays.

    Nodes are numbered as in a heap: n has the children 2n + 1 and 2n + 2. The first K − 1 are logistic
    units and the next K are leaves, so any K works and paths differ in length by one at most.
    """

    nodes: NDArray[np.int32]
    """l(w) in the paper."""
    turns: NDArray[np.float32]
    """π(w) as +1 for right and −1 for left; 0 past the end of a short path."""

    @classmethod
    def from_leaves(cls, leaves: NDArray[np.integer]) -> "Tree":
        """`leaves` is a permutation: word w sits on leaf `leaves[w]`."""
        size = len(leaves)
        # Counted from 1, a node's number in binary is a leading 1 and then its turns.
        number = leaves.astype(np.int64)[:, None] + size
        depth = np.frexp(number)[1] - 1
        remaining = depth - np.arange(max(1, int(depth.max())))
        on_path = remaining > 0
        nodes = np.where(on_path, (number >> np.maximum(remaining, 0)) - 1, 0)
        turns = np.where(on_path, 2 * (number >> np.maximum(remaining - 1, 0) & 1) - 1, 0)
        return cls(nodes.astype(np.int32), turns.astype(np.float32))

    def biases(self, probabilities: NDArray[np.floating]) -> NDArray[np.float64]:
        """The biases with which the units alone give these word probabilities."""
        size = len(probabilities)
        right, left = (
            np.bincount(self.nodes.ravel(), (probabilities[:, None] * (self.turns == side)).ravel(), size)
            for side in (1, -1)
        )
        return np.log(np.divide(right, left, out=np.ones(size), where=left > 0))
