"""The cost of importing, and the small functions against the plain way with SciPy."""

import subprocess
import sys
from functools import partial

import numpy as np
from scipy import optimize, stats

import mptlib as mpt

from . import Row, seconds

PEERS = [
    (mpt.StudentT(4.3), stats.t(4.3)),
    (mpt.Pareto(4.3), stats.lomax(4.3)),
    (mpt.InverseGamma(4.3), stats.invgamma(4.3)),
    (mpt.Normal(), stats.norm()),
]


def python(code):
    return partial(subprocess.run, [sys.executable, "-c", code], check=True)


def scipy_pvalues(peer, symmetric, x):
    return 2 * peer.sf(np.abs(x)) if symmetric else peer.sf(x)


def scipy_oracle(peer, model):
    def excess(z):
        return peer.logpdf(z / model.theta) - peer.logpdf(z) - np.log(model.theta * model.v)

    return optimize.brentq(excess, 1e-3, 1e6)


def rows():
    imports = [seconds(python(f"import {name}")) for name in ("scipy.stats", "mptlib")]
    yield Row("import scipy.stats / import mptlib", *imports, ">= 1")
    for size in 100, 10**6:
        for noise, peer in PEERS:
            x = noise.draw(size, np.random.default_rng(1))
            theirs = seconds(partial(scipy_pvalues, peer, noise.symmetric, x))
            ours = seconds(partial(noise.pvalues, x))
            yield Row(f"SciPy's sf / pvalues, {size:,} values of {noise}", theirs, ours, ">= 2")
    noise, peer = PEERS[0]
    model = mpt.Regime(noise, C=2).model(p=1e-4)
    theirs = seconds(partial(scipy_oracle, peer, model))
    yield Row("SciPy's brentq / oracle_threshold", theirs, seconds(model.oracle_threshold))
