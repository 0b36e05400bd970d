"""L2 logistic regression along a path of penalties.

The objective is scikit-learn's, and so is the optimum. It is solved here because embeddings have strongly
correlated dimensions, on which plain L-BFGS needs thousands of steps, and a preconditioner needs tens.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from docgauge.benchmark.measures.similarity import Vectors
from docgauge.errors import DocgaugeWarning

_STEPS_A_ROUND = 25
_ROUNDS = 80
_TOLERANCE = 1e-6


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
            scaled = self._scaler.transform(features)
            self._rotation = np.linalg.svd(scaled, full_matrices=False)[2].T if _wide(scaled) else _axes(scaled)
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
            weights = self._weights[strength] = _solve(design, targets, multi, penalty, weights)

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


def _wide(features: np.ndarray) -> bool:
    return features.shape[1] > features.shape[0]


def _axes(features: np.ndarray) -> np.ndarray:
    return np.linalg.eigh((features.T @ features).astype(np.float64))[1].astype(np.float32)


def _solve(design: Vectors, targets: np.ndarray, multi: bool, penalty: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Rounds of L-BFGS, each in variables scaled by the Hessian's diagonal where it starts."""
    if not len(targets):
        return weights
    squares = design.power(2) if sparse.issparse(design) else design**2

    def objective(step: np.ndarray, start: np.ndarray, scale: np.ndarray) -> tuple[float, np.ndarray]:
        moved = start + scale * step.reshape(start.shape)
        loss, probabilities = _loss(design, targets, multi, moved)
        gradient = (probabilities - targets) @ design + penalty * moved
        return loss + np.sum(penalty * moved**2) / 2, (scale * gradient).ravel()

    for _ in range(_ROUNDS):
        loss, probabilities = _loss(design, targets, multi, weights)
        before = loss + np.sum(penalty * weights**2) / 2
        scale = ((probabilities * (1 - probabilities)) @ squares + penalty + 1e-3) ** -0.5
        options: Any = {"maxiter": _STEPS_A_ROUND, "ftol": _TOLERANCE / 10, "gtol": 0}
        result = minimize(objective, np.zeros(weights.size), (weights, scale), "L-BFGS-B", jac=True, options=options)
        weights = weights + scale * result.x.reshape(weights.shape)
        if before - result.fun <= _STEPS_A_ROUND * _TOLERANCE * before:
            return weights
    warnings.warn("Logistic regression stopped before it converged.", DocgaugeWarning, stacklevel=2)
    return weights


def _loss(design: Vectors, targets: np.ndarray, multi: bool, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """The summed loss, and the (labels, documents) probabilities."""
    logits = np.ascontiguousarray(weights.astype(np.float32) @ design.T)
    # Logits are kept within ±30 of where they matter: beyond that, float32 meets slow subnormal numbers.
    if multi:
        odds = np.exp(np.clip(logits, -30, 30))
        losses = np.log1p(odds) + np.maximum(logits - 30, 0) - targets * logits
        return losses.sum(dtype=np.float64), odds / (1 + odds)
    logits -= logits.max(axis=0)
    odds = np.exp(np.maximum(logits, -30))
    total = odds.sum(axis=0)
    losses = np.log(total) - np.einsum("ij,ij->j", targets, logits)
    return losses.sum(dtype=np.float64), odds / total
