"""From a file to one column of numbers. Whatever could be read in two ways is refused."""

import io
import math
import os
import re
from pathlib import Path

import numpy as np

from .._checks import Floats
from .column import Column
from .layout import HEAD, SEPARATORS, doubled_quotes, find_header, read_records, read_rows
from .numerals import numeral, quoted, read_numbers

MAX_BYTES = 500 * 10**6
MAX_LINES = 20 * 10**6
DECIMALS = {"point": ".", "comma": ","}

_NOT_TEXT = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers", ".parquet", ".feather"}
_NOT_TEXT |= {".rds", ".rdata", ".sav", ".dta", ".npy", ".npz", ".zip", ".gz", ".bz2", ".xz"}
_TOTAL = re.compile(r"\b(sub)?totals?\W*$", re.IGNORECASE)
_SUMMARY = re.compile(r"totals?\b|(sum|mean|average|median|all|overall)\W*$", re.IGNORECASE)


def read_column(
    path: str | os.PathLike[str],
    column: str,
    *,
    encoding: str = "utf-8",
    separator: str = "auto",
    decimal: str = "auto",
    totals: str = "ask",
) -> Column:
    """Read the numbers in one column of a text table, as Excel, R or pandas saves it.

    Whatever could be read in two ways raises a ValueError that names the line, the value and the
    fix. The limits are 500 MB, 20 million lines, and 131,072 characters in a cell.

    Parameters
    ----------
    path
        The file. It is only read.
    column
        The column's name, in any letter case. The header may stand below a title.
    encoding
        The file's encoding, such as "cp1252" for the plain CSV of Excel on Windows.
    separator
        "auto", "comma", "semicolon", "tab", "bar" or "space".
    decimal
        The decimal mark: "auto", "point" or "comma".
    totals
        What to do with a row that looks like a total or an average: "ask", "skip" or "keep".

    Examples
    --------
    >>> path = getfixture("tmp_path") / "genes.csv"
    >>> _ = path.write_text("id;Score\\n007;1,5\\n1-Mar;NA\\n")
    >>> column = read_column(path, "score")
    >>> column.values
    array([1.5, nan])
    >>> print(column.write(path, {"half": column.values / 2}).read_text(), end="")
    id;Score;half
    007;1,5;0,75
    1-Mar;NA;
    """
    if not isinstance(column, str):
        raise TypeError(f"column must be a column's name, got {column!r:.60}")
    separator = _option("separator", separator, {"auto": "", **SEPARATORS})
    decimal = _option("decimal", decimal, {"auto": "", **DECIMALS})
    totals = _option("totals", totals, {word: word for word in ("ask", "skip", "keep")})
    path = Path(path).expanduser()
    try:
        return _read(path, column, encoding, separator, decimal, totals)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None


def _read(
    path: Path, column: str, encoding: str, separator: str, decimal: str, totals: str
) -> Column:
    text = _lines(path, encoding)
    source = [text[0].removeprefix("\ufeff"), *text[1:]]
    header = find_header(source[:HEAD], column, separator)
    notes = [f"The header is on line {header.line}."] if header.line > 1 else []
    rows = read_rows(doubled_quotes(source, header.separator), header)
    if header.row_names:
        notes.append("The header is one name short, so each row starts with its name, as in R.")
    names = [""] * header.row_names + [name.strip() for name in header.cells]
    several = len(names) > 1
    if not several and not separator and len(rows.cells) > 2:
        numbered = (cell.startswith((f"{n},", f"{n} ")) for n, cell in enumerate(rows.cells, 1))
        if all(numbered) and not decimal:
            raise ValueError(
                f"line {rows.lines[0]}: {quoted(rows.cells[0])} may be one number, or a row's "
                "number and a value. Say which by setting decimal (for one number) or separator."
            )

    usual = "." if several and header.separator in ", " else ""
    values, mark = read_numbers(rows.cells, rows.lines, decimal, usual)
    if np.isnan(values).all():
        raise ValueError(f"column {quoted(column)} has no numbers below line {header.line}.")
    found = [] if totals == "keep" else _total_rows(values, rows.labels)
    if found and totals == "ask":
        line = rows.lines[found[0]]
        raise ValueError(
            f"line {line}: {quoted(source[line - 1].strip())} looks like a total or an average. "
            "Leave such rows out with totals=skip, or test them with totals=keep."
        )
    if found:
        values[found] = np.nan
        notes.append(f"Left out as totals: {_listed([rows.lines[row] for row in found])}.")
    if empty := [rows.lines[row] for row in np.setdiff1d(np.flatnonzero(np.isnan(values)), found)]:
        notes.append(f"No value, so not tested: {_listed(empty)}.")

    if not several and not separator:  # a single column shows no separator, so choose one
        commas = mark == "," or any("," in cell for cell in rows.cells + names)
        separator = "\t" if path.suffix.lower() in (".tsv", ".tab") else ";" if commas else ","
    separator = separator or header.separator
    width = max(len(names), max(rows.widths))
    ends = zip([header.end, *rows.ends], [len(names), *rows.widths], strict=True)
    return Column(
        values=values,
        lines=np.array(rows.lines),
        name=names[header.position],
        names=names,
        path=path,
        encoding=encoding,
        separator=separator,
        decimal=mark or _mark_of_other_columns(source[header.end : HEAD], separator),
        notes=notes,
        _text=text,
        _ends=[(end, width - cells) for end, cells in ends],
    )


def _option(name: str, given: str, choices: dict[str, str]) -> str:
    """The meaning of a word in `choices`. The character itself, such as ";", will do too."""
    if given not in choices and given not in choices.values():
        raise ValueError(f"{name} must be one of {', '.join(choices)}, got {given!r:.60}")
    return choices.get(given, given)


def _lines(path: Path, encoding: str) -> list[str]:
    """The lines of the file, each with its own line end."""
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {str(path)!r}")
    if path.suffix.lower() in _NOT_TEXT:
        raise ValueError("this is not a text table. Unpack it, or save it as 'CSV UTF-8'.")
    too_large = ValueError(
        f"the limit is {MAX_BYTES // 10**6} MB and {MAX_LINES:,} lines. Save fewer columns, or "
        "load the values yourself and pass them to detect or adjust."
    )
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    try:
        text = path.read_bytes().decode(encoding)
    except LookupError:
        raise ValueError(f"there is no encoding {encoding!r}. Try utf-8 or cp1252.") from None
    except UnicodeDecodeError as error:
        line = len(error.object[: error.end].splitlines())
        raise ValueError(
            f"line {line} is not {encoding} text. Save the file as 'CSV UTF-8', or name its "
            "encoding: Excel on Windows writes encoding=cp1252, or utf-16 for 'Unicode Text'."
        ) from None
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise too_large
    if not text.strip("\ufeff \t\r\n"):
        raise ValueError("the file is empty.")
    return io.StringIO(text, newline="").readlines()


def _listed(lines: list[int]) -> str:
    more = f" and {len(lines) - 5:,} more" if len(lines) > 5 else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:5]))}{more}"


def _total_rows(values: Floats, labels: list[str]) -> list[int]:
    """The rows labelled as a total or an average, and a last row that is the sum of the rest."""
    found = {row for row, label in enumerate(labels) if "otal" in label.lower()}
    found = {row for row in found if _TOTAL.search(labels[row])}
    for row in range(len(labels))[-5:]:  # elsewhere, or repeated, "ALL" or "Mean" is just a name
        if _SUMMARY.match(labels[row]) and labels.count(labels[row]) == 1:
            found.add(row)
    present = np.flatnonzero(np.isfinite(values))
    if present.size > 3:
        rest, last = values[present[:-1]], float(values[present[-1]])
        by_chance = last.is_integer() and abs(last) <= np.abs(rest).max()
        with np.errstate(over="ignore", invalid="ignore"):
            if not by_chance and math.isclose(last, rest.sum(), rel_tol=1e-4):
                found.add(int(present[-1]))
    return sorted(row for row in found if not np.isnan(values[row]))


def _mark_of_other_columns(lines: list[str], separator: str) -> str:
    """The decimal mark to write, when the wanted column holds whole numbers alone."""
    for record in read_records(lines[:20], separator):
        for cell in record.cells:
            if len(readings := numeral(cell).readings) == 1:
                return next(iter(readings))
    return "," if separator == ";" else "."
