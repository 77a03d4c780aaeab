"""Numbers as people and spreadsheets write them. What could mean two things is refused."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._checks import Floats

MISSING = frozenset(
    ["", ".", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "null", "none"]
    + ["missing", "\\n", "#n/a", "#na", "#nv", "#div/0!", "#num!", "#null!"]
)
OTHER_MARK = {".": ",", ",": "."}

_PARTS = re.compile(
    r"(?P<sign>[-+]?)(?P<before>[$€£¥]?) ?(?P<digits>[-+]?[.,]?\d(?:[\d.,' ]{0,400}[\d.,])?)"
    r"(?P<exponent>e[-+]?\d{1,4})? ?(?P<after>[%$€£¥]?)"
)
_DIGITS = {
    mark: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?P<group>[{other}' ])\d{{3}}(?:(?P=group)\d{{3}})*)"
        rf"(?:[{mark}]\d*)?"
    )
    for mark, other in OTHER_MARK.items()
}
_TWO_WAYS = re.compile(r"\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*")


class Numeral(NamedTuple):
    """What a cell may mean: its value under each decimal mark that fits it, and its unit."""

    readings: dict[str, float]
    unit: str = ""
    grouped: bool = False


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def numeral(cell: str) -> Numeral:
    """Read one cell. There are no readings if it is not a number."""
    text = " ".join(cell.lower().replace("−", "-").replace("’", "'").split())
    if re.fullmatch("[-+]?inf(inity)?", text):
        return Numeral(dict.fromkeys(".,", float(text)))
    parts = _PARTS.fullmatch(text)
    if not parts:
        return Numeral({})
    digits, unit = parts["sign"] + parts["digits"], parts["before"] + parts["after"]
    power = int((parts["exponent"] or "e0")[1:]) - 2 * (unit == "%")
    readings, grouped = {}, True
    for mark, pattern in _DIGITS.items():
        if match := pattern.fullmatch(digits):
            bare = digits.replace(match["group"] or " ", "").replace(mark, ".")
            readings[mark] = float(f"{bare}e{power}")
            grouped = grouped and bool(match["group"])
    return Numeral(readings, unit, grouped)


def quoted(cell: str) -> str:
    """A cell as an error message shows it."""
    return repr(cell if len(cell) <= 60 else cell[:57] + "...")


def _advice(cell: str) -> str:
    text = cell.strip()
    if text[:1] in "<>≤≥":
        return "is a bound, not a number. Export the unrounded values, or type the bound itself"
    if re.fullmatch(r"\([\d.,]+\)|[\d.,]+-", text):
        return "may or may not be negative. Write negative numbers with a minus sign in front"
    return "is not a number. Correct it, empty the cell if it is missing, or delete the row"


def _plain_numbers(cells: Sequence[str], mark: str) -> Floats | None:
    """The fast way, for a column of bare numbers and missing values. None for any other."""
    values = []
    for cell in cells:
        if OTHER_MARK[mark] not in cell and "_" not in cell:
            try:
                values.append(float(cell.replace(mark, ".")))
                continue
            except ValueError:
                pass
        if not is_missing(cell):
            return None
        values.append(math.nan)
    return np.array(values)


def read_numbers(
    cells: Sequence[str], lines: Sequence[int], decimal: str, usual: str
) -> tuple[Floats, str]:
    """Return the values, with NaN for missing, and the decimal mark ("" if nothing shows it).

    `decimal` is the mark that the user named, and `usual` one that goes without saying, or "".
    """
    for mark in decimal or ".,":
        if (values := _plain_numbers(cells, mark)) is not None:
            marked = (cell for cell in cells if mark in cell and not is_missing(cell))
            if mark in (decimal, usual) or not all(map(_TWO_WAYS.fullmatch, marked)):
                return values, mark

    def refuse(row: int, reason: str) -> ValueError:
        return ValueError(f"line {lines[row]}: {quoted(cells[row])} {reason}.")

    either = np.full((2, len(cells)), np.nan)  # the values under a decimal point, and a comma
    shows: dict[str, int] = {}  # the first row that allows this decimal mark alone
    units: dict[str, int] = {}
    grouping = False
    for row, cell in enumerate(cells):
        if is_missing(cell):
            continue
        readings, unit, grouped = numeral(cell)
        if not readings:
            raise refuse(row, _advice(cell))
        if decimal and decimal not in readings:
            raise refuse(row, f"does not fit the decimal mark {decimal!r}. Correct one of the two")
        if len(readings) == 1:
            shows.setdefault(next(iter(readings)), row)
            grouping = grouping or grouped
        if any(readings.values()):
            units.setdefault(unit, row)
        either[0, row], either[1, row] = readings.get(".", np.nan), readings.get(",", np.nan)
    for what, rows in ("decimal mark", shows), ("unit", units):
        if len(rows) > 1:
            first, second, *_ = rows.values()
            other = f"{quoted(cells[first])} on line {lines[first]}"
            raise refuse(second, f"has another {what} than {other}. Write them all in one way")
    mark = decimal or next(iter(shows), usual)
    if not decimal and not grouping:  # else 1,234 among 0.5 and 0.7 may be a slip of the hand
        for row in np.flatnonzero((either[0] < either[1]) | (either[0] > either[1])).tolist():
            if not mark or mark not in cells[row]:
                raise refuse(
                    row,
                    f"is {either[0, row]:g} with a decimal point and {either[1, row]:g} with a "
                    "decimal comma. Say which with decimal=point or decimal=comma",
                )
    return either[int(mark == ",")].copy(), mark
