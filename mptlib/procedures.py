"""Adjusted p-values, and the decisions of Benjamini and Hochberg.

Every method multiplies the k-th smallest of m p-values by a factor that falls with k. A step-up
method then takes the least product from k onwards, and a step-down method the greatest up to k.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ._batch import BLOCK, Batch, choice, count, scaled, times
from ._checks import Floats, number
from ._sorting import SHORT, look_up, mostly_ties, pieces, presorted, running_max, running_min

__all__ = ["Discoveries", "adjust", "benjamini_hochberg"]

_RANKS = np.arange(1.0, SHORT)
_FACTORS: dict[str, Callable[[Any, Any], Any]] = {
    "bh": lambda m, k: m / k,
    "by": lambda m, k: (special.digamma(m + 1) + np.euler_gamma) * m / k,  # 1 + 1/2 + ... + 1/m
    "holm": lambda m, k: m + 1 - k,
    "hochberg": lambda m, k: m + 1 - k,
    "bonferroni": lambda m, k: m,
}


def adjust(
    pvalues: ArrayLike,
    method: str = "bh",
    m: int | float | None = None,
    axis: int | None = None,
    log: bool = False,
) -> Any:
    """Return adjusted p-values: for each test, the least level at which `method` rejects it.

    Parameters
    ----------
    pvalues
        Numbers in [0, 1], in any order and shape. A missing one (NaN, None, `pandas.NA` or
        masked) is left out of its family and stays missing. pandas labels and masks are kept.
    method
        For the false discovery rate, "bh" (Benjamini-Hochberg, (4.7)) if the tests are
        independent or positively dependent, and "by" (Benjamini-Yekutieli) under any dependence.
        For the family-wise error rate, "holm" or the weaker "bonferroni" under any dependence,
        and "hochberg" under the conditions of "bh".
    m
        The number of tests in a family, if `pvalues` holds only some of them. The others count
        as p-values of 1, as with the argument `n` of R's `p.adjust`.
    axis
        The axis along which each family lies. By default the whole array is one family.
    log
        Whether `pvalues`, and so the result, are natural logarithms.

    Examples
    --------
    >>> adjust([0.012, None, 0.03, 0.7])
    array([0.036,   nan, 0.045, 0.7  ])
    >>> adjust([1e-4, 0.004, 0.02], "holm", m=100)
    array([0.01 , 0.396, 1.   ])
    >>> adjust([-900, -1200, -0.5], log=True).round(4).tolist()
    [-899.5945, -1198.9014, -0.5]
    """
    method = choice("method", method, _FACTORS)
    batch = Batch(pvalues, m, axis, log)
    return batch.per_test(batch.map(adjusted, batch.rows, method))


def adjusted(p: Floats, m: Any, log: bool, method: str) -> Floats:
    """The adjusted p-values of each row of `p`."""
    one = scaled(1.0, log)
    if method == "bonferroni" or not p.size:
        result = times(p, m, log)
        return result.clip(None, one, out=result)
    long = len(p) == 1 and p.size >= (BLOCK if method == "bh" else 2 * SHORT)
    if long and (plateau := _plateau(p[0], m, log, method)):
        low, ceiling = plateau
        result = p.clip(ceiling, ceiling)  # NaN stays
        if low.size:
            result[0, low] = _stepwise(p.take(low)[None], m, log, method, ceiling)[0]
        return result
    return _stepwise(p, m, log, method, one)


def _stepwise(p: Floats, m: Any, log: bool, method: str, ceiling: float) -> Floats:
    """Sort each row, multiply, take the running extreme, and put the results back in place."""
    factor, down, size = _FACTORS[method], method == "holm", p.shape[1]
    if len(p) == 1 and size >= BLOCK and mostly_ties(p[0]):  # adjust each distinct value once
        distinct, ties = np.unique(p, return_counts=True)
        k = ties.cumsum() - (ties - 1) * down  # the last of tied ranks decides, or the first
        products = times(distinct + 0.0, factor(m, k), log)
        return look_up(p[0], distinct, _monotone(products, log, down, ceiling))[None]

    result = np.empty(p.size)
    if len(p) == 1 and size < SHORT:
        order = p[0].argsort()
        products = times(p[0][order] + 0.0, factor(m, _RANKS[:size]), log)
        result[order] = _monotone(products, log, down, ceiling)
        return result[None]

    # From one rank to the next the factor falls by at least one part in `steps`. So p-values
    # closer than that share one adjusted value, and their order does not matter.
    steps = size if method in ("bh", "by") else np.max(m, initial=1)
    floor = scaled(0.0, log)
    for values, columns, where in pieces(p, log, 0.9 / steps, rising=down):
        k = np.arange(columns.start + 1.0, columns.stop + 1)
        products = times(values, factor(m, k), log, out=values)
        if down and columns.start:
            products.clip(floor, None, products)
        result[where] = done = _monotone(products, log, down, ceiling).ravel()
        floor, ceiling = (done[-1], ceiling) if down else (floor, np.fmin(done[0], ceiling))
    return result.reshape(p.shape)


def _monotone(products: Floats, log: bool, down: bool, ceiling: float) -> Floats:
    """In place, the greatest product so far (step-down) or the least to come (step-up), capped."""
    if down:
        running_max(products, log)
    else:
        running_min(products[..., ::-1], log)
    if products.size == products.shape[-1] and products.item(-1) <= ceiling:
        return products  # one row, and its greatest is low enough
    return products.clip(None, ceiling, products)


def _plateau(p: Floats, m: float, log: bool, method: str) -> tuple[Any, float] | None:
    """If most of one family shares its top adjusted value: the places of the rest, and that value.

    Holm, Hochberg and BY give all but a few p-values the same result, so only those need a sort.
    """
    ceiling = scaled(1.0, log)
    if method == "holm":  # with under half of them low, the next has a factor above m / 2
        low = p <= scaled(3 / max(m, 1), log)
    else:
        factor, k, top = _FACTORS[method], p.size, p.max()
        if math.isnan(top):
            top = np.max(p, where=(present := ~np.isnan(p)), initial=scaled(0.0, log))
            k = int(np.count_nonzero(present))
        if k < 2:
            return None
        ceiling = min(times(top, factor(m, k), log), ceiling)
        k -= 1
        for _ in range(3):  # no rank beyond k has a product below the ceiling
            low = p <= _line(ceiling, factor(m, max(k, 1)), log)
            if (k := min(k, int(np.count_nonzero(low)))) > 0.75 * p.size:
                return None
    return (np.flatnonzero(low), ceiling) if np.count_nonzero(low) < p.size / 2 else None


def _line(level: float, factor: Any, log: bool) -> Any:
    """The largest p-value whose product with `factor`, as rounded, is at most `level`."""
    line = np.nextafter(level - np.log(factor) if log else level / factor, np.inf)
    for _ in range(2):  # it is the quotient, or the double on either side
        line = np.nextafter(line, line - (times(line, factor, log) > level))
    return line


@dataclass(frozen=True, repr=False, eq=False)
class Discoveries:
    """What `benjamini_hochberg` returns. With `axis`, each number is an array, one per family.

    Attributes
    ----------
    rejected
        True for each discovery, with the shape and the labels of the p-values.
    count
        The number of discoveries.
    cutoff
        alpha * count / m, rounded so that exactly the p-values at or below it are rejected.
        With `log=True`, its logarithm.
    alpha, m
        The level, and the number of tests, missing ones left out.
    """

    rejected: Any
    count: Any
    cutoff: Any
    alpha: float
    m: Any

    def __repr__(self) -> str:
        with np.printoptions(precision=4, threshold=6):
            m, count, cutoff = (np.asarray(item) for item in (self.m, self.count, self.cutoff))
            if count.ndim:
                return f"Discoveries(count={count}, m={m}, alpha={self.alpha:g}, cutoff={cutoff})"
        return f"Discoveries(count={count}, m={m}, alpha={self.alpha:g}, cutoff={cutoff:.4g})"


def benjamini_hochberg(
    pvalues: ArrayLike,
    alpha: float,
    m: int | float | None = None,
    axis: int | None = None,
    log: bool = False,
) -> Discoveries:
    """Reject the k smallest p-values, for the largest k whose k-th is at most alpha k / m (4.7).

    The false discovery rate is then at most `alpha`, for independent or positively dependent
    tests. The decisions are those of `adjust(pvalues) <= alpha`, to the bit, but seldom need a
    sort. A missing test is never a discovery.

    Parameters
    ----------
    pvalues, m, axis
        As in `adjust`.
    alpha
        The level, in [0, 1].
    log
        Whether `pvalues` are natural logarithms. `alpha` never is.

    Examples
    --------
    >>> found = benjamini_hochberg([0.03, 0.8, 0.001, 0.03], alpha=0.05)
    >>> found
    Discoveries(count=3, m=4, alpha=0.05, cutoff=0.0375)
    >>> found.rejected
    array([ True, False,  True,  True])
    """
    alpha = number("alpha", alpha, 0, 1, "[]")
    batch = Batch(pvalues, m, axis, log)
    level = scaled(alpha, log)
    # Adjusted p-values stop at 1, so at that level all pass, even when m is given.
    cutoff = level if alpha == 1 else batch.map(_cutoff, batch.rows, level)
    rejected = batch.rows <= cutoff
    each = batch.per_family
    return Discoveries(
        batch.per_test(rejected), each(count(rejected)), each(cutoff), alpha, each(batch.m)
    )


def _cutoff(p: Floats, m: Any, log: bool, level: float) -> Any:
    """BH's cutoff for each row of `p`: a number for a single row, and else a column."""
    if len(p) == 1:
        k = _fixed_point(p[0], m, log, level)
        return _line(level, m / k, log) if k else scaled(0.0, log)
    ranks = np.arange(1.0, p.shape[1] + 1)
    ks = (ranks * (times(np.sort(p), m / ranks, log) <= level)).max(1, initial=0, keepdims=True)
    return np.where(ks > 0, _line(level, m / ks, log), scaled(0.0, log))


def _fixed_point(p: Floats, m: float, log: bool, level: float) -> int:
    """BH's count for one family, with little or no sorting.

    With N(t) the number of p-values at or below t, the count is the largest k for which
    N(alpha k / m) >= k. So k <- N(alpha k / m) falls from the top, and stops there. Should it
    fall too slowly, the p-values that are still in the running are sorted after all.
    """
    k, fall, patience = p.size, math.inf, 5
    low = p <= level
    while p.size >= 4 * SHORT and patience:
        np.less_equal(p, _line(level, m / k, log), out=low)
        left = int(np.count_nonzero(low))
        if left >= k or not left:
            return left
        patience -= k - left > 0.75 * fall
        k, fall = left, k - left
        if k < p.size / 32:
            p, low = p[low], np.ones(k, bool)

    if p.size >= SHORT and (order := presorted(p)):
        ordered = p[order][:k]
    else:
        ordered = p[low] if k > 0.9 * p.size else p.compress(low)
        ordered.sort()
    for stop in range(ordered.size, 0, -BLOCK):
        start = max(stop - BLOCK, 0)
        products = times(ordered[start:stop], m / np.arange(start + 1.0, stop + 1), log)
        if (passed := (products <= level).nonzero()[0]).size:
            return start + int(passed[-1]) + 1
    return 0
