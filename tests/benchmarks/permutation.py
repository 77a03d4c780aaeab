"""`westfall_young` against `mt.maxT` of R's multtest (Debian: r-bioc-multtest)."""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from mptlib import westfall_young

from . import Row, peak_bytes, seconds

LEUKEMIA = Path(__file__).parents[2] / "notebooks" / "data" / "golub_72x3571.npz"

# R times the call alone: neither its start nor the reading of the data counts.
MAXT = """
arguments <- commandArgs(TRUE)
table <- t(as.matrix(read.table(arguments[1])))
maxT <- multtest::mt.maxT
time <- system.time(capture.output(
  fit <- maxT(table[-1, ], table[1, ], test = "t.equalvar", B = as.integer(arguments[2]))
))
cat(time[["elapsed"]])
"""


def r_seconds(data, groups, permutations):
    with tempfile.TemporaryDirectory() as folder:
        script, table = Path(folder, "maxT.R"), Path(folder, "table.txt")
        script.write_text(MAXT)
        np.savetxt(table, np.c_[groups, data])
        return float(subprocess.check_output(["Rscript", script, table, str(permutations)]))


def has_multtest():
    if not shutil.which("Rscript"):
        return False
    command = ["Rscript", "-e", "library(multtest)"]
    return subprocess.run(command, capture_output=True).returncode == 0


def rows():
    with np.load(LEUKEMIA) as file:
        leukemia = file["X"], file["y"]
    few, many = (
        peak_bytes(partial(westfall_young, *leukemia, permutations, rng=1, progress=False))
        for permutations in (2000, 100_000)
    )
    yield Row("Memory, leukaemia: 100,000 / 2,000 permutations", many, few, "<= 1.1", "B")

    if not has_multtest():
        print("Skipped the comparison with mt.maxT: it needs R and multtest.", file=sys.stderr)
        return
    rng = np.random.default_rng(1)
    cases = {"leukaemia": (*leukemia, 10_000)}
    for name, n, features, permutations in [
        ("noise", 20, 20_000, 5000),
        ("noise", 400, 500, 5000),
        ("every labelling", 16, 2000, 12_870),
    ]:
        data = rng.normal(size=(n, features))
        cases[f"{name}, {n} × {features:,}"] = data, np.arange(n) % 2, permutations
    data = np.where(rng.random((60, 2000)) < 0.05, np.nan, rng.normal(size=(60, 2000)))
    cases["5% missing, 60 × 2,000"] = data, np.arange(60) % 2, 5000
    for name, case in cases.items():
        ours = seconds(partial(westfall_young, *case, rng=1, progress=False), 3)
        title = f"R's mt.maxT / westfall_young: {name}, {case[2]:,} permutations"
        yield Row(title, r_seconds(*case), ours, ">= 20")
