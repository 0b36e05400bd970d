"""L2 logistic regression along a path of penalties.

The objective is scikit-learn's, and so is the optimum. It is solved here because embeddings have strongly
correlated dimensions, on which its solvers are slow, and because all labels can share each matrix product.
"""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from docgauge.benchmark.measures.similarity import Vectors
from docgauge.errors import DocgaugeWarning

_TOLERANCE = 1e-5
"""The share of the objective that the last Newton step, which is still taken, may promise to gain."""
_FORCING, _DAMPING, _TINY = 0.02, 1e-4, 1e-100
_NEWTON_STEPS, _CONJUGATE_STEPS, _HALVINGS = 200, 100, 20


class LogisticPath:
    """Minimises Σ loss + |W|² / 2C for each C, on features scaled by the training data.

    The loss is a softmax's, or with `multi` that of one classifier for each label against the rest.
    """

    def __init__(self, features: Vectors, labels: NDArray[np.bool_], multi: bool, strengths: Sequence[float]) -> None:
        self._multi = multi
        self._scaler = (MaxAbsScaler() if sparse.issparse(features) else StandardScaler()).fit(features)
        self._rotation = None
        if not sparse.issparse(features):
            # Turning the features to their principal axes changes neither loss nor penalty, and makes the
            # Hessian nearly diagonal.
            self._rotation = _principal_axes(self._scaler.transform(features))
        # A label that all documents carry, or none, has no optimum: it is predicted as it was seen.
        self._constant = labels.all(axis=0)
        self._learnt = labels.any(axis=0) & ~self._constant
        design, targets = self._design(features), np.ascontiguousarray(labels[:, self._learnt].T, np.float32)

        share = targets.mean(axis=1, dtype=np.float64)
        weights = np.zeros((len(targets), design.shape[1]))
        weights[:, -1] = np.log(share / (1 - share) if multi else share)
        self._weights = {}
        for strength in sorted(strengths):
            # With two classes a softmax has one weight vector too many, which halves the usual penalty.
            penalty = np.full(design.shape[1], (2 if len(targets) == 2 and not multi else 1) / strength)
            penalty[-1] = 0
            weights = self._weights[strength] = _Problem(design, multi, penalty).solve(targets, weights)

    def logits(self, features: Vectors, strength: float) -> NDArray[np.float64]:
        """(documents, labels)."""
        logits = np.tile(np.where(self._constant, np.inf, -np.inf), (features.shape[0], 1))
        logits[:, self._learnt] = self._design(features) @ self._weights[strength].T
        return logits

    def predict(self, features: Vectors, strength: float) -> NDArray[np.bool_]:
        logits = self.logits(features, strength)
        return logits > 0 if self._multi else logits.argmax(axis=1)[:, None] == np.arange(logits.shape[1])

    def _design(self, features: Vectors) -> Vectors:
        """The scaled features, and a last column of ones for the intercept."""
        scaled, ones = self._scaler.transform(features), np.ones((features.shape[0], 1), np.float32)
        if self._rotation is None:
            return sparse.hstack([scaled, ones], "csr", np.float32)
        return np.hstack([scaled @ self._rotation, ones], dtype=np.float32)


def _principal_axes(features: np.ndarray) -> np.ndarray:
    """(dimensions, axes): an orthonormal basis of the span of the rows, in which the optimum lies."""
    if features.shape[1] > features.shape[0]:
        return np.linalg.svd(features, full_matrices=False)[2].T
    return np.linalg.eigh((features.T @ features).astype(np.float64))[1].astype(np.float32)


class _Problem:
    """The objective for one C. Weights are (labels, features); targets and probabilities (labels, documents).

    With `multi` every label is a problem of its own, and they only share their matrix products.
    """

    def __init__(self, design: Vectors, multi: bool, penalty: np.ndarray) -> None:
        self.design, self.multi, self.penalty = design, multi, penalty
        self.squares = design.power(2) if sparse.issparse(design) else design**2

    def solve(self, targets: np.ndarray, start: np.ndarray) -> np.ndarray:
        """Newton's method with backtracking, until a step promises to gain nothing."""
        weights, active = start.copy(), np.arange(len(targets))
        for _ in range(_NEWTON_STEPS):
            if not len(active):
                return weights
            wanted, here = targets[active], weights[active]
            objective, probabilities = self._objective(wanted, here)
            gradient = (probabilities - wanted) @ self.design + self.penalty * here
            step = self._newton_step(probabilities, gradient)
            promise = -self._total(gradient * step)
            unfinished = promise > _TOLERANCE * objective
            for _ in range(_HALVINGS):
                too_far = unfinished & ~(self._objective(wanted, here + step)[0] < objective)
                if not too_far.any():
                    break
                step *= np.where(too_far, 0.5, 1)
            weights[active] += step
            active = active[np.broadcast_to((unfinished & ~too_far).ravel(), active.shape)]
        warnings.warn("Logistic regression stopped before it converged.", DocgaugeWarning, stacklevel=2)
        return weights

    def _newton_step(self, probabilities: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """Roughly −H⁻¹g, by conjugate gradients with the diagonal of H as preconditioner."""
        variances, ridge = probabilities * (1 - probabilities), self.penalty + _DAMPING
        diagonal = variances @ self.squares + ridge
        step, residual, direction = np.zeros_like(gradient), -gradient, -gradient / diagonal
        error = initial = self._total(residual * direction)
        for _ in range(_CONJUGATE_STEPS):
            if not (moving := error > _FORCING * initial).any():
                break
            change = self._logits(direction)
            if self.multi:
                change *= variances
            else:
                change -= np.einsum("ij,ij->j", probabilities, change)
                change *= probabilities
            product = change @ self.design + ridge * direction
            length = moving * error / np.maximum(self._total(direction * product), _TINY)
            step += length * direction
            residual -= length * product
            earlier, error = error, self._total(residual**2 / diagonal)
            direction = moving * (residual / diagonal + error / np.maximum(earlier, _TINY) * direction)
        return step

    def _objective(self, targets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Loss plus penalty, and the probabilities."""
        logits, penalty = self._logits(weights), self._total(self.penalty * weights**2) / 2
        # Exponents are kept within ±30: beyond that nothing changes, but float32 meets slow subnormal numbers.
        if self.multi:
            odds = np.exp(np.clip(logits, -30, 30))
            losses = np.log1p(odds) + np.maximum(logits - 30, 0) - targets * logits
            return self._total(losses) + penalty, odds / (1 + odds)
        logits -= logits.max(axis=0)
        odds = np.exp(np.maximum(logits, -30))
        sums = odds.sum(axis=0)
        return self._total(np.log(sums) - np.einsum("ij,ij->j", targets, logits)) + penalty, odds / sums

    def _logits(self, weights: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(weights.astype(np.float32) @ self.design.T)

    def _total(self, terms: np.ndarray) -> np.ndarray:
        """A sum for each independent problem."""
        return terms.sum(axis=1 if self.multi else None, dtype=np.float64, keepdims=True)
