"""Fit one group and two groups to binned data, and keep the second group only if it earns it.

A point of the search is (centre, log size, log gamma, log p, log theta), in the units of the
bins. The size is the null's median distance from the centre, which hardly moves with gamma.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from ._binning import Bins
from ._checks import Floats
from .families import Family

CENTER, SIZE, GAMMA, SHARE, THETA = range(5)

# The log prior is -SPARSITY log(1 + m p) - HEAVINESS log(1 + gamma / 10). Lighter noise with many
# weak signals mimics heavier noise with none, and of the two mistakes that is the costly one.
SPARSITY = 1.0
HEAVINESS = 1.0
EVIDENCE = 2.0  # the gain in log posterior that a second group must bring

_STEP = 1e-5  # in log gamma, for the one derivative that has no formula


@dataclass(frozen=True)
class Fit:
    """The fitted law, in the data's units. Without a second group, `p` is 0."""

    noise: Family
    center: float
    scale: float
    p: float
    log_theta: float
    evidence: float
    size: float  # how many values the law accounts for: all but the excess in a heap


def fit(
    bins: Bins, family: Callable[[float], Family], *, free_center: bool, free_gamma: bool,
    scale: float | None,
) -> Fit:  # fmt: skip
    """Maximise the posterior density with one group, then with two from several starts."""
    posterior = _Posterior(bins, family, free_gamma, scale is None)
    size = 0.0 if scale is None else math.log(scale) - math.log(bins.spread)
    free = np.array([free_center, scale is None, free_gamma, True, True])
    null, one = posterior.climb(np.array([0, size, math.log(4)]), free[:3])
    peaks: list[tuple[Floats, float]] = []
    for start in posterior.starts(null):
        peaks.append(posterior.climb(start, free, peaks))
    mixture, two = max(peaks, key=lambda peak: peak[1])

    best = mixture if two - one > EVIDENCE else null
    noise, median = posterior.law(best[GAMMA])
    p, log_theta = (math.exp(best[SHARE]), best[THETA]) if best is mixture else (0.0, 0.0)
    seen = posterior.chances(best)[0].sum()
    return Fit(
        noise,
        bins.origin + bins.spread * float(best[CENTER]),
        scale or bins.spread * (math.exp(best[SIZE]) / median),
        p,
        float(log_theta),
        two - one,
        float(min(posterior.m / seen, bins.counts.sum())),
    )


class _Posterior:
    """The log posterior of the binned data, at points of length 3 (one group) or 5 (two)."""

    def __init__(
        self, bins: Bins, family: Callable[[float], Family], free_gamma: bool, free_scale: bool
    ) -> None:
        self.edges, self.used = bins.edges.clip(-1e280, 1e280), bins.used
        self.counts = bins.counts[bins.used]
        self.m = float(self.counts.sum())
        self.free_gamma = free_gamma
        self.low = np.array([-1e3, -600, math.log(0.05), math.log(0.3 / self.m), math.log(1.5)])
        self.high = np.array([1e3, 600, math.log(1000), math.log(0.5), 600])

        @cache
        def law(log_gamma: float) -> tuple[Family, float]:
            noise = family(math.exp(log_gamma))
            return noise, float(noise.inverse_tail(0.5)) if free_scale else 1.0

        self.law = law

    def chances(self, point: Floats) -> Floats:
        """Row 0: the chance of each used bin. The other rows: its derivatives."""
        noise, median = self.law(point[GAMMA])
        two = point.size > SHARE
        p = math.exp(point[SHARE]) if two else 0.0
        weights = np.array([1 - p, p] if two else [1.0])
        shrink = np.exp(-point[SIZE] - np.array([0, point[THETA]] if two else [0]))[:, None]
        offset = self.edges - point[CENTER]
        sign = np.where(offset < 0, -1.0, 1.0)
        y = np.minimum(np.abs(offset) * shrink, 1e280)

        # The chance beyond each edge, less 1 left of the centre, so both tails keep their digits.
        beyond = sign * noise.tail(y * median)
        density = noise.density(y * median) * median
        stretch = sign * y * density
        rows = np.zeros((point.size + 1, offset.size))
        rows[0] = weights @ beyond
        rows[1 + CENTER] = weights @ (density * shrink)
        rows[1 + SIZE] = weights @ stretch
        if self.free_gamma:
            other, median = self.law(point[GAMMA] + _STEP)
            rows[1 + GAMMA] = weights @ (sign * other.tail(y * median) - beyond) / _STEP
        if two:
            rows[1 + SHARE] = p * (beyond[1] - beyond[0])
            rows[1 + THETA] = p * stretch[1]
        rows = rows[:, :-1] - rows[:, 1:]
        rows[0] += sign[1:] - sign[:-1]
        rows[0] = np.maximum(rows[0], 1e-300)
        return rows[:, self.used] / (1 + noise.symmetric)

    def __call__(self, point: Floats) -> tuple[float, Floats, Floats]:
        """The value, its gradient, and a positive definite stand-in for minus its Hessian."""
        rows = self.chances(point)
        totals = rows.sum(axis=1)
        chance = rows[0] / totals[0]
        scores = rows[1:] / rows[0] - (totals[1:] / totals[0])[:, None]
        scores = np.where(rows[0] > 1e-290, scores, 0).clip(-1e4, 1e4)
        value, gradient = self.counts @ np.log(chance), scores @ self.counts
        information = (scores * np.maximum(self.counts, self.m * chance)) @ scores.T
        priors = [(GAMMA, HEAVINESS, 0.1), (SHARE, SPARSITY, self.m)]
        for index, strength, factor in priors[: 1 + (point.size > SHARE)]:
            odds = factor * math.exp(point[index])
            value -= strength * math.log1p(odds)
            gradient[index] -= strength * odds / (1 + odds)
            information[index, index] += strength * odds / (1 + odds) ** 2
        return float(value), gradient, information

    def climb(
        self, point: Floats, free: np.ndarray, known: list[tuple[Floats, float]] | None = None
    ) -> tuple[Floats, float]:
        """Damped Fisher scoring within the bounds. It stops early on nearing a `known` peak."""
        low, high = self.low[: point.size], self.high[: point.size]
        point = point.clip(low, high)
        value, gradient, information = self(point)
        damping, identity = 0.1, np.eye(point.size)
        for _ in range(200):
            for peak in known or []:
                if value < peak[1] and (point - peak[0]) @ information @ (point - peak[0]) < 1:
                    return peak
            moving = free & np.where(gradient > 0, point < high, point > low)
            curvature = information * np.outer(moving, moving) + damping * identity
            step = np.linalg.solve(curvature, gradient * moving)
            if not step @ gradient > 0.005:
                break
            longest = np.abs(step).max()
            trial = (point + step * min(1, 3 / longest)).clip(low, high)
            found = self(trial)
            if found[0] > value:
                point, (value, gradient, information) = trial, found
                damping = max(damping / 4, 1e-3)
            else:
                damping = 4 * max(damping, step @ gradient / (step @ step))
        return point, value

    def starts(self, null: Floats) -> list[Floats]:
        """Points that take the k most distant values for signals, from few to many."""
        middles = ((self.edges[:-1] + self.edges[1:]) / 2)[self.used]
        distance = np.abs(middles - null[CENTER])
        order = np.argsort(-distance)
        beyond = np.cumsum(self.counts[order])
        points = []
        for k in 1.0, self.m**0.4, self.m**0.7, self.m / 4:
            typical = distance[order[beyond.searchsorted(k / 2)]]
            log_theta = math.log(typical) - null[SIZE]
            points.append(
                np.append(null + [0, 0, 0.5 * self.free_gamma], [math.log(k / self.m), log_theta])
            )
        return points
