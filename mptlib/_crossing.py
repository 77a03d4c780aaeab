"""The law of K, the largest k with N_k >= k, where N_k counts which of m points fall in a set.

The sets grow with k, and `mean(k)` = E N_k. All bounds assume that mean(k) / k does not increase.

Let the number of points be Poisson, so that disjoint sets hold independent counts, and go down
in k. Each step lowers the gap k - N_k by one and raises it by a Poisson count, so the gap cannot
jump over 0, and K is where it first gets there. The weight of that event, times
P(Poisson(mean(k)) = k), is P(K = k): the starting weights condition back on m points.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from scipy.linalg.blas import dtrsv

from ._checks import Floats

_GRID = np.linspace(0, 1, 49)


def _deviance(x: Floats, mean: ArrayLike, excess: Floats) -> Floats:
    """x log(x / mean) - excess, where excess = x - mean is given with digits of its own."""
    with np.errstate(all="ignore"):
        return np.where(x > 0, x * np.log1p(np.maximum(excess / mean, 2e-16 - 1)), 0) - excess


def _stirling(x: Floats) -> Floats:
    """log x! - (x log x - x)."""
    few, many = np.minimum(x, 30), np.maximum(x, 30)
    w = 1 / (many * many)
    series = (1 / 12 - w * (1 / 360 - w * (1 / 1260 - w / 1680))) / many
    direct = special.gammaln(few + 1) - special.xlogy(few, few) + few
    return np.where(x < 30, direct, np.log(2 * math.pi * many) / 2 + series)


def poisson(x: Floats, mean: Floats) -> Floats:
    """P(Poisson(mean) = x) in saddle-point form, which keeps its digits when x is large."""
    return np.exp(-_deviance(x, mean, x - mean) - _stirling(x))


def reach(variance: float, rarity: float) -> float:
    """A binomial count strays this far, in a given direction, with chance below exp(-rarity)."""
    return rarity / 3 + math.sqrt(rarity * (rarity / 9 + 2 * variance))  # Bernstein


def window(mean: Callable[[Floats], Floats], m: int, rarity: float) -> tuple[int, int]:
    """Return counts low and high, with P(K < low) and P(K > high) each below exp(-rarity).

    K < k needs N_k < k. K > k needs N_j / mean(j) >= k / mean(k + 1) at some j > k, and that
    ratio is a reversed martingale, so by Doob's inequality Chernoff's bound at one j serves for
    all. The bounds also hold when one of the points is moved into every set.
    """
    low, high, span = 0.0, float(m), math.inf
    k = np.floor(high**_GRID)
    while True:  # a geometric grid, then even ones for as long as they halve the window
        mu = mean(k)
        n = np.where(k > mu, k - 1, k)
        rare = _deviance(n, mu, n - mu) + _deviance(m - n, m - mu, mu - n) >= rarity
        low = k[rare & (k < mu)].max(initial=low)
        high = n[rare & (n > mu)].min(initial=high)
        if not 100 < high - low < span / 2:
            return int(low), min(int(high), m)
        span = high - low
        k = np.maximum(np.floor(low + span * _GRID), 1)


def weights(mu: Floats, high: int, m: int, rarity: float) -> Floats:
    """Return P(K = k) / P(Poisson(mean(k)) = k) for k = high, high - 1, ..., with means `mu`.

    The paths that are dropped on the way have a total chance below 2 exp(-rarity).
    """
    rarity += math.log(mu.size)  # shared out among the blocks

    def gaps(i: int) -> int:
        """How many gaps, from 0 on, carry mass at k = high - i."""
        mean = float(mu[i])
        fall = min(reach(mean * (1 - mean / m), rarity), math.sqrt(2 * mean * rarity))
        return max(high - i - max(math.floor(mean - fall), 0) + 1, 1)

    n = high - np.arange(gaps(0), dtype=float)
    rest = m - n
    stirling = _stirling(np.append(rest, float(m)))
    state = np.exp(stirling[-1] - stirling[:-1] - _deviance(rest, m - mu[0], mu[0] - n))
    found = np.empty(mu.size)
    i, last = 0, mu.size - 1
    while i < last:
        size = min(48 if state.size < 2000 else 96, last - i)
        # Where the means bend sharply nearly every path crosses, and `_leap` would lose digits.
        while size > 1 and mu[i + size - 1] - mu[i + size] > 1.5 * (mu[i] - mu[i + 1]) + 0.25:
            size //= 2
        means = mu[i] - mu[i : i + size + 1]
        found[i : i + size], state = _leap(state, means, gaps(i + size), rarity)
        i += size
    found[last] = state[0]
    return found


@cache
def _log_factorials(size: int) -> Floats:
    return special.gammaln(np.arange(1.0, size + 1))


def _small_poisson(x, mean):  # type: ignore[no-untyped-def]
    table = _log_factorials(1 << int(x.max()).bit_length())
    n = np.maximum(x, 0)
    return np.exp(n * np.log(np.maximum(mean, 1e-300)) - mean - table[n]) * (x >= 0)


def _leap(state: Floats, means: Floats, gaps: int, rarity: float) -> tuple[Floats, Floats]:
    """Take a block of steps at once. `means[i]` points are expected in its first i steps.

    Return the weight that first reaches gap 0 after 0, 1, ... steps, and the new state.
    """
    size, total = means.size - 1, float(means[-1])
    most = min(math.ceil(total + reach(total, rarity)), gaps + size)
    step = np.arange(size)
    lag, at = step[:, None] - step, means[:-1, None]
    near = state[:size]
    visits = _small_poisson(lag[:, : near.size], at) @ near
    first = dtrsv(_small_poisson(lag, at - means[:-1]).T, visits, trans=1, diag=1)
    free = np.convolve(state, _small_poisson(np.arange(max(most, size) + 1), total))
    free = free[size : size + gaps]
    out = np.arange(min(most, free.size))
    free[: out.size] -= first @ _small_poisson((size - step)[:, None] + out, total - at)
    return np.maximum(first, 0), np.maximum(free, 0)
