"""Print the benchmarks as Markdown tables: python -m tests.benchmarks [MODULE...]"""

import importlib
import sys

MODULES = ["simulation", "exact", "procedures", "permutation", "detection", "interfaces"]
UNITS = {
    "s": [(1, "s"), (1e-3, "ms"), (1e-6, "µs")],
    "B": [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")],
}


def figure(value):
    return f"{float(f'{value:.3g}'):,.10g}"


def amount(value, unit):
    size, name = next((pair for pair in UNITS[unit] if value >= pair[0]), UNITS[unit][-1])
    return f"{figure(value / size)}\N{NO-BREAK SPACE}{name}"


def verdict(ratio, target):
    if not target:
        return ""
    sign, bound = target.split()
    met = ratio >= float(bound) if sign == ">=" else ratio <= float(bound)
    return f"{'≥' if sign == '>=' else '≤'}{figure(float(bound))}{'' if met else ', **missed**'}"


for name in sys.argv[1:] or MODULES:
    if name not in MODULES:
        sys.exit(f"error: there is no benchmark {name!r}. Choose from: {', '.join(MODULES)}")
    print(f"\n## {name}\n\n| A / B | A | B | ratio | target |\n|---|--:|--:|--:|---|")
    for case, top, bottom, target, unit in importlib.import_module(f"{__package__}.{name}").rows():
        cells = [case, amount(top, unit), amount(bottom, unit), figure(top / bottom)]
        print(f"| {' | '.join(cells)} | {verdict(top / bottom, target)} |", flush=True)
