"""Put new cells at the ends of a table's lines, and save it without replacing any file."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from .layout import folded


def free_name(name: str, taken: set[str]) -> str:
    """`name`, with a number if it is among the folded names `taken`, to which it is added."""
    if not name.isidentifier():  # so that it needs no quotes, and cannot be a formula
        raise ValueError(f"added names must be letters, digits and _, got {name!r}")
    free = next(new for new in _numbered(name, "_") if folded(new) not in taken)
    taken.add(folded(free))
    return free


def as_cells(
    name: str, data: NDArray[Any], values: Floats, separator: str, decimal: str
) -> list[str]:
    """`data` as text, with no value where it or `values` is missing."""
    if data.shape != values.shape or data.dtype.kind not in "biuf" or np.isinf(data).any():
        raise ValueError(f"{name} must hold {values.size} finite numbers or booleans")
    if data.dtype == bool:
        cells = ["TRUE" if item else "FALSE" for item in data.tolist()]
    else:
        quote = '"' if decimal == separator else ""
        cells = [quote + repr(item).replace(".", decimal) + quote for item in data.tolist()]
    for row in np.flatnonzero(np.isnan(values) | np.isnan(data)).tolist():
        cells[row] = "NA" if separator == " " else ""
    return cells


def extended(
    lines: list[str], ends: list[tuple[int, int]], columns: list[list[str]], separator: str
) -> str:
    """The text with `columns` added. `ends` gives each row's last line and its missing cells."""
    lines = lines.copy()
    for (line, short), cells in zip(ends, zip(*columns, strict=True), strict=False):
        old = lines[line - 1].rstrip("\r\n")
        new = separator * (short + 1) + separator.join(cells)
        lines[line - 1] = old + new + lines[line - 1][len(old) :]
    return "".join(lines)


def write_new(path: Path, content: bytes) -> Path:
    """Write to `path` or, if that is taken, to the first free name with a number after its stem."""
    stems = _numbered(path.stem, "-")
    while True:
        target = path.with_stem(next(stems))
        with suppress(FileExistsError), target.open("xb") as file:
            file.write(content)
            return target


def _numbered(name: str, joint: str) -> Iterator[str]:
    yield name
    yield from (f"{name}{joint}{number}" for number in itertools.count(2))
