"""The share pi0 of true null hypotheses, and the q-values that use it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._batch import Batch, count
from ._checks import Floats, number
from .procedures import _adjusted

__all__ = ["estimate_pi0", "qvalues"]

_GRID = np.minimum(0.05 + 0.05 * np.arange(19), 0.95)  # R's seq(0.05, 0.95, 0.05), to the bit


def _spline_weights() -> Floats:
    from scipy.optimize import brentq

    n = _GRID.size
    second = np.diff(np.eye(n), 2, axis=0)
    gram = (4 * np.eye(n - 2) + np.eye(n - 2, k=1) + np.eye(n - 2, k=-1)) / 6
    penalty = second.T @ np.linalg.solve(gram, second)
    weight = brentq(lambda w: np.linalg.inv(np.eye(n) + w * penalty).trace() - 3, 1, 1e4)
    return np.linalg.inv(np.eye(n) + weight * penalty)[-1]


def _estimate(batch: Batch, method: str, cutoff: float) -> Floats:
    m = np.maximum(batch.m, 1)
    if method in ("safe", "storey"):
        seen = count(batch.rows > batch.scaled(cutoff))
        above = seen + batch.m - batch.present
        if method == "safe":
            pi0 = (above + 1) / (m * (1 - cutoff))
            return np.where(seen > 0, pi0, np.maximum(pi0, 1))
        pi0 = above / (m * (1 - cutoff))
    elif method in ("smoother", "bootstrap"):
        seen = np.hstack([count(batch.rows >= t) for t in batch.scaled(_GRID)])
        share = (seen + batch.m - batch.present) / m
        curve = share / (1 - _GRID)
        if method == "smoother":
            pi0 = curve @ _spline_weights()[:, None]
        else:
            bias = curve - np.quantile(curve, 0.1, axis=1, keepdims=True)
            error = share * (1 - share) / (m * (1 - _GRID) ** 2) + bias**2
            pi0 = np.take_along_axis(curve, error.argmin(axis=1, keepdims=True), 1)
    else:
        raise ValueError(f"method must be safe, storey, smoother or bootstrap, got {method!r}")
    return np.where((seen[:, -1:] > 0) & (pi0 > 0), np.minimum(pi0, 1), 1.0)


def estimate_pi0(pvalues: ArrayLike, method: str = "safe", cutoff: float = 0.5) -> Any:
    """Estimate the share of true nulls: "safe", "storey", "smoother" or "bootstrap"."""
    batch = Batch(pvalues, None, None, False)
    return batch.per_family(_estimate(batch, method, number("cutoff", cutoff, 0, 1, "[)")))


def qvalues(pvalues: ArrayLike, pi0: float | str | None = None, cutoff: float = 0.5) -> Any:
    """Storey's q-values. `pi0` is a number or a method of `estimate_pi0`."""
    batch = Batch(pvalues, None, None, False)
    pi0 = "safe" if pi0 is None else pi0
    share = _estimate(batch, pi0, cutoff) if isinstance(pi0, str) else number("pi0", pi0)
    if pi0 != "safe":
        return batch.per_test(np.minimum(share * _adjusted(batch, "bh"), 1))
    above = batch.rows > cutoff
    batch.rows = np.where(above, np.inf, batch.rows)
    batch.one = np.inf
    return batch.per_test(np.minimum(share * _adjusted(batch, "bh"), 1))
