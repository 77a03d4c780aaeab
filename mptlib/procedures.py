"""Adjusted p-values, and the decisions of Benjamini and Hochberg."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ._batch import Batch, count
from ._checks import number

__all__ = ["Discoveries", "adjust", "benjamini_hochberg"]

_FACTORS: dict[str, Any] = {
    "bh": lambda m, k: m / k,
    "by": lambda m, k: (special.digamma(m + 1.0) + np.euler_gamma) * m / k,
    "holm": lambda m, k: m + 1.0 - k,
    "hochberg": lambda m, k: m + 1.0 - k,
    "bonferroni": lambda m, k: m + 0.0 * k,
}


@dataclass(frozen=True, eq=False)
class Discoveries:
    """What `benjamini_hochberg` returns."""

    rejected: Any
    count: Any
    cutoff: Any
    alpha: float
    m: Any


def _adjusted(batch: Batch, method: str) -> Any:
    order = np.argsort(batch.rows, axis=1)
    p = np.take_along_axis(batch.rows, order, 1)
    k = np.arange(1.0, p.shape[1] + 1)
    p = batch.times(p, np.maximum(_FACTORS[method](batch.m, k), 1))
    if method == "holm":
        p = np.maximum.accumulate(p, axis=1)
    elif method != "bonferroni":
        p = np.fmin.accumulate(p[:, ::-1], axis=1)[:, ::-1]
    result = np.empty(p.shape)
    np.put_along_axis(result, order, np.minimum(p, batch.one), 1)
    return result


def adjust(
    pvalues: ArrayLike,
    method: str = "bh",
    *,
    m: float | None = None,
    axis: int | None = None,
    log: bool = False,
) -> Any:
    """Adjusted p-values: "bh", "by", "holm", "hochberg" or "bonferroni"."""
    if method not in _FACTORS:
        raise ValueError(f"method must be one of {', '.join(_FACTORS)}, got {method!r}")
    batch = Batch(pvalues, m, axis, log)
    return batch.per_test(_adjusted(batch, method))


def benjamini_hochberg(
    pvalues: ArrayLike,
    alpha: float,
    *,
    m: float | None = None,
    axis: int | None = None,
    log: bool = False,
) -> Discoveries:
    """The step-up rule (4.7) at level `alpha`."""
    alpha = number("alpha", alpha, 0, 1, "[]")
    batch = Batch(pvalues, m, axis, log)
    rejected = _adjusted(batch, "bh") <= batch.scaled(alpha)
    k = count(rejected)
    cutoff = batch.scaled(alpha * k / np.maximum(batch.m, 1))
    sizes = batch.per_family(batch.m + 0 * k)
    return Discoveries(
        batch.per_test(rejected), batch.per_family(k), batch.per_family(cutoff), alpha, sizes
    )
