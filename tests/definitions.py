"""Table 1 in mpmath, as the reference for the accuracy tests, and one family from outside it."""

import mpmath as mp
import numpy as np

import mptlib as mpt

NAMES = ["student_t", "pareto", "inverse_gamma"]


def tail_constant(name, gamma):
    g = mp.mpf(gamma)
    if name == "student_t":
        return g ** (g / 2) * mp.gamma((g + 1) / 2) / (mp.sqrt(mp.pi) * mp.gamma(g / 2))
    return g if name == "pareto" else 1 / mp.gamma(g)


def d(name, gamma, x):
    """The density of X."""
    g, x = mp.mpf(gamma), mp.mpf(x)
    if name == "student_t":
        return tail_constant(name, g) * (x**2 + g) ** (-(g + 1) / 2)
    if name == "pareto":
        return tail_constant(name, g) * (x + 1) ** -(g + 1)
    return tail_constant(name, g) * x ** -(g + 1) * mp.exp(-1 / x)


def density(name, gamma, z):
    """The density of |X|."""
    return d(name, gamma, z) * (2 if name == "student_t" else 1)


def tail(name, gamma, z):
    """P(|X| > z)."""
    g, z = mp.mpf(gamma), mp.mpf(z)
    if name == "student_t":
        return mp.betainc(g / 2, 0.5, 0, g / (g + z**2), regularized=True)
    return (1 + z) ** -g if name == "pareto" else mp.gammainc(g, 0, 1 / z, regularized=True)


def head(name, gamma, z):
    """P(|X| <= z)."""
    if name == "inverse_gamma":
        return mp.gammainc(gamma, 1 / mp.mpf(z), mp.inf, regularized=True)
    return 1 - tail(name, gamma, z)


def root(function, near):
    """The zero of a monotone function, which must lie within 1% of `near`."""
    bracket = mp.log(near) - 0.01, mp.log(near) + 0.01
    return mp.exp(mp.findroot(lambda s: function(mp.exp(s)), bracket, solver="anderson", tol=1e-30))


def close(value, truth, rtol=1e-9):
    """Relative agreement. A truth beyond the doubles must come out as (nearly) 0, or inf."""
    if abs(truth) > 1e308:
        return value == truth * mp.inf
    return abs(value - truth) <= rtol * abs(truth) + 1e-305


class LogLogistic(mpt.Family):
    """A reader's own family: only what the interface demands."""

    def log_density(self, z):
        g = self.gamma
        return np.log(g) + (g - 1) * np.log(z) - 2 * np.logaddexp(0, g * np.log(z))

    def tail(self, z):
        return 1 / (1 + z**self.gamma)

    @property
    def log_tail_constant(self):
        return np.log(self.gamma)
