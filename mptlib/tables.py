"""Read one numeric column of a CSV file, and write the table back with columns added.

The table is kept as the lines of the file, and new cells are put at their ends. So nothing in it
is ever reformatted: leading zeros, long identifiers, quotes and line ends stay as they were.
"""

import csv
import difflib
import io
import itertools
import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._checks import Floats
from ._numerals import is_missing, numeral, quoted, read_numbers

__all__ = ["Column", "read_column"]

MAX_BYTES = 500 * 10**6
MAX_LINES = 20 * 10**6
HEAD = 1000  # the header is sought among this many lines
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}
DECIMALS = {"point": ".", "comma": ","}

_NOT_TEXT = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers", ".parquet", ".feather"}
_NOT_TEXT |= {".rds", ".rdata", ".sav", ".dta", ".npy", ".npz", ".zip", ".gz", ".bz2", ".xz"}
_TOTAL = re.compile(r"\b(sub)?totals?\W*$", re.IGNORECASE)
_SUMMARY = re.compile(r"totals?\b|(sum|mean|average|median|all|overall)\W*$", re.IGNORECASE)
_P_VALUE = re.compile(r"(?<![a-z])p(?![a-z])|p[\W_]*(val|wert)|^pr\(|^prob ?>|^sig\b")
_NOT_RAW = re.compile(r"(?<!un)(adj|correct)|fdr|fwer|bonf|holm|qval|(?<![a-z])(bh|by|q)(?![a-z])")


@dataclass(frozen=True, repr=False, eq=False)
class Column:
    """One numeric column of a file, with all that it takes to write the table back.

    Attributes
    ----------
    values
        A number for each row below the header that is not empty, with NaN where it is missing.
    lines
        The line of the file on which each of those rows starts, counting from 1.
    name, names
        The column's name as the file spells it, and the names of all the columns.
    path, encoding, separator, decimal
        The file, and how it is written.
    notes
        What was assumed in reading it, as sentences.
    """

    values: Floats
    lines: NDArray[np.intp]
    name: str
    names: list[str]
    path: Path
    encoding: str
    separator: str
    decimal: str
    notes: list[str]
    _text: list[str]
    _ends: list[tuple[int, int]]  # the last line and the missing cells of the header and each row

    def __repr__(self) -> str:
        missing = int(np.isnan(self.values).sum())
        counts = f"{self.values.size - missing:,} values, {missing:,} missing"
        return f"Column {self.name!r} of {self.path.name!r}: {counts}"

    def row(self, index: int) -> list[str]:
        """The cells, as text, of the row that holds `values[index]`: one for each of `names`."""
        index = range(self.values.size)[index]
        text = self._text[self.lines[index] - 1 : self._ends[index + 1][0]]
        cells = next(_reader(_doubled_quotes(text, self.separator), self.separator))
        return (cells + [""] * len(self.names))[: len(self.names)]

    def kind(self) -> str:
        """Return "pvalues" or "statistics" where the column leaves no doubt, and else refuse.

        P-values lie in [0, 1] and are named as such. Statistics are not so named, and fall on
        both sides of zero. A few stray values, or a code such as -1 for missing, decide nothing.
        """
        name, distinct = _folded(self.name), np.unique(self.values[~np.isnan(self.values)])
        named, outside = _P_VALUE.search(name), (self.values < 0) | (self.values > 1)
        logged = re.search(r"log[\d\W_]*p(?![a-uw-z])", name)
        each_side = min((distinct < 0).sum(), (distinct > 0).sum())
        if not outside.any():
            if _NOT_RAW.search(name):
                reason = "its name suggests p-values that are adjusted already, so use the raw ones"
            elif named and not logged:
                return "pvalues"
            else:
                reason = (
                    "its values all lie between 0 and 1, but its name does not say plain p-values"
                )
        elif named or logged or "padj" in name:
            row = np.argmax(outside)
            reason = (
                f"its name suggests p-values, but line {self.lines[row]} has {self.values[row]:g}"
            )
        elif each_side >= max(3, 0.05 * distinct.size):
            return "statistics"
        else:
            reason = (
                "nearly all its values have one sign, which fits transformed p-values as well as "
                "one-sided statistics (for those, set family=pareto or family=inverse_gamma too)"
            )
        raise ValueError(
            f"cannot tell what column {self.name!r} holds: {reason}. "
            "Say which with kind=pvalues or kind=statistics."
        )

    def write(self, path: str | os.PathLike[str], added: Mapping[str, ArrayLike]) -> Path:
        """Write the table with the columns `added`, and return the path of the new file.

        No file is ever replaced: if `path` is taken, a number is put after its stem. Likewise a
        column's name gets a number if the table has that name already.

        Parameters
        ----------
        added
            Names, each with finite numbers or booleans, one for each of `values`. NaN, and every
            row whose own value is missing, gets an empty cell (NA where spaces separate cells).
        """
        taken, columns = {_folded(name) for name in self.names}, []
        for name, data in added.items():
            if not name.isidentifier():  # so that it needs no quotes, and cannot be a formula
                raise ValueError(f"added names must be letters, digits and _, got {name!r}")
            free = next(new for new in _numbered(name, "_") if _folded(new) not in taken)
            taken.add(_folded(free))
            columns.append([free, *self._cells(name, np.asarray(data))])
        text, separator = self._text.copy(), self.separator
        for (line, short), cells in zip(self._ends, zip(*columns, strict=True), strict=False):
            old = text[line - 1].rstrip("\r\n")
            new = separator * (short + 1) + separator.join(cells)
            text[line - 1] = old + new + text[line - 1][len(old) :]
        content, path = "".join(text).encode(self.encoding), Path(path)
        stems = _numbered(path.stem, "-")
        while True:
            target = path.with_stem(next(stems))
            with suppress(FileExistsError), target.open("xb") as file:
                file.write(content)
                return target

    def _cells(self, name: str, data: NDArray[Any]) -> list[str]:
        if data.shape != self.values.shape or data.dtype.kind not in "biuf" or np.isinf(data).any():
            raise ValueError(f"{name} must hold {self.values.size} finite numbers or booleans")
        if data.dtype == bool:
            cells = ["TRUE" if item else "FALSE" for item in data.tolist()]
        else:
            quote = '"' if self.decimal == self.separator else ""
            cells = [
                quote + repr(item).replace(".", self.decimal) + quote for item in data.tolist()
            ]
        for row in np.flatnonzero(np.isnan(self.values) | np.isnan(data)).tolist():
            cells[row] = "NA" if self.separator == " " else ""
        return cells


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
    if hint := re.match(r'"?sep=(.)"?[,;\s]*$', source[0], re.IGNORECASE):
        separator, source[0] = separator or hint[1], "\n"
    header = _find_header(source[:HEAD], column, separator)
    notes = [f"The header is on line {header.line}."] if header.line > 1 else []
    rows = _rows(_doubled_quotes(source, header.separator), header)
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


def _reader(lines: Sequence[str], separator: str, strict: bool = True) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _doubled_quotes(lines: list[str], separator: str) -> list[str]:
    """R's write.table puts a backslash before a quote within a cell, where CSV doubles it."""
    if any('\\"' in line for line in lines):
        try:
            all(True for _ in _reader(lines, separator))
        except csv.Error:
            return [line.replace('\\"', '""') for line in lines]
    return lines


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _numbered(name: str, joint: str) -> Iterator[str]:
    yield name
    yield from (f"{name}{joint}{number}" for number in itertools.count(2))


def _listed(lines: list[int]) -> str:
    more = f" and {len(lines) - 5:,} more" if len(lines) > 5 else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:5]))}{more}"


class _Record(NamedTuple):
    line: int
    end: int
    cells: list[str]


def _records(lines: list[str], separator: str) -> list[_Record]:
    """The rows that are not empty, read leniently since `separator` may be the wrong one."""
    reader, records, end = _reader(_doubled_quotes(lines, separator), separator, False), [], 0
    with suppress(csv.Error):
        for cells in reader:
            if "".join(cells).strip():
                records.append(_Record(end + 1, reader.line_num, cells))
            end = reader.line_num
    return records


class _Header(NamedTuple):
    line: int
    end: int
    cells: list[str]
    separator: str
    row_names: bool
    position: int  # of the wanted column within a row


def _find_header(head: list[str], column: str, separator: str) -> _Header:
    """Of all rows that name `column`, under any separator, take the one that the data fit best.

    So a title that happens to hold the name is passed over.
    """
    wanted, best, best_fit = _folded(column), None, -math.inf
    readings = {each: _records(head, each) for each in separator or SEPARATORS.values()}
    settled: set[int] = set()  # lines that a likelier separator cuts as it cuts all later ones
    for each, records in readings.items():
        named = (
            start
            for start, record in enumerate(records)
            if wanted and record.line not in settled and wanted in map(_folded, record.cells)
        )
        for start in itertools.islice(named, 5):
            line, end, cells = records[start]
            below = [record.cells for record in records[start + 1 :]]
            longer = [row for row in below if len(row) == len(cells) + 1]
            row_names = 2 * len(longer) > len(below) and any(row[-1].strip() for row in longer)
            position = _places(cells, column)[0] + row_names
            header = _Header(line, end, cells, each, row_names, position)
            fit = sum(1 if _fits(row, header) else -1 for row in below) if below else -HEAD
            if fit > best_fit:
                best, best_fit = header, fit
        for record in reversed(records):
            if not 1 < len(record.cells) == len(records[-1].cells):
                break
            settled.add(record.line)
    if best is None:
        raise _no_such_column(column, list(readings.values()))
    if len(places := _places(best.cells, column)) > 1:
        raise ValueError(
            f"line {best.line}: columns {places[0] + 1} and {places[1] + 1} are both called "
            f"{quoted(column)}. Rename one of them."
        )
    return best


def _places(names: list[str], column: str) -> list[int]:
    """Where `column` stands. The exact spelling comes first, since p and P may both be there."""
    exact = [place for place, name in enumerate(names) if name.strip() == column.strip()]
    return exact or [place for place, name in enumerate(names) if _folded(name) == _folded(column)]


def _fits(row: list[str], header: _Header) -> bool:
    if len(row) <= header.position or any(row[len(header.cells) + header.row_names :]):
        return False
    return is_missing(row[header.position]) or bool(numeral(row[header.position]).readings)


def _no_such_column(column: str, readings: list[list[_Record]]) -> ValueError:
    """The error lists the cells of the row that looks most like a header."""

    def regularity(records: list[_Record]) -> int:
        widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
        count = max(widths.values(), default=0)
        return count if 2 * count > len(records) else 0

    records = max(readings, key=regularity)
    above = itertools.takewhile(
        lambda record: not any(numeral(cell).readings for cell in record.cells), records
    )
    rows = [[cell.strip() for cell in record.cells if cell.strip()] for record in above]
    problem = f"there is no column {quoted(column)}." if column.strip() else "name a column."
    names = max(rows, key=len, default=[])
    if not names:
        first = quoted(" ".join(records[0].cells)) if records else "nothing"
        return ValueError(f"{problem} The table starts with {first}. Does it lack a header line?")
    by_folded = {_folded(name): name for name in names}
    close = difflib.get_close_matches(_folded(column), by_folded, n=1)
    hint = f" Did you mean {quoted(by_folded[close[0]])}?" if close else ""
    listing = ", ".join(map(quoted, names[:30])) + ", ..." * (len(names) > 30)
    return ValueError(f"{problem}{hint} The columns are {listing}.")


class _Rows(NamedTuple):
    lines: list[int]
    ends: list[int]
    widths: list[int]
    labels: list[str]  # the first cell that is not empty
    cells: list[str]  # those of the wanted column


def _rows(source: list[str], header: _Header) -> _Rows:
    """Read every row below the header, and refuse one whose cells may have slipped sideways."""
    rows = lines, ends, widths, labels, column = _Rows([], [], [], [], [])
    reader = _reader(source[header.end :], header.separator)
    width, position, end = len(header.cells) + header.row_names, header.position, header.end
    # Spreadsheets drop empty cells at a row's end, but in these two layouts a gap can be anywhere.
    rigid = header.row_names or (header.separator == " " and width > 1)
    try:
        for cells in reader:
            line, end = end + 1, header.end + reader.line_num
            if not (label := (cells and cells[0].strip()) or next(filter(str.strip, cells), "")):
                continue
            count = len(cells)
            if count != width and (rigid if count < width else "".join(cells[width:]).strip()):
                raise ValueError(
                    f"line {line}: {quoted(source[line - 1].strip())} has {count} cells where "
                    f"{width} are expected. Give each column a name and each row a cell for it, "
                    f"and put quotes around a cell that holds {header.separator!r}."
                )
            lines.append(line)
            ends.append(end)
            widths.append(count)
            labels.append(label)
            column.append(cells[position] if position < count else "")
    except csv.Error as error:
        raise ValueError(
            f"line {end + 1}: cannot read {quoted(source[end].strip())} ({error}). Check that "
            "each quote is closed, and that a quote within a cell is doubled."
        ) from None
    # Unquoted decimal commas between commas also make each row one cell longer than the header.
    split = header.separator == "," and '"' not in source[header.line - 1]
    if header.row_names and (
        len(set(labels)) < len(labels) or (split and not any("." in cell for cell in column))
    ):
        raise ValueError(
            f"line {lines[0]}: {quoted(source[lines[0] - 1].strip())} has one cell more than the "
            "header. Give each column a name, and put quotes around numbers with a decimal comma."
        )
    return rows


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
    for record in _records(lines[:20], separator):
        for cell in record.cells:
            if len(readings := numeral(cell).readings) == 1:
                return next(iter(readings))
    return "," if separator == ";" else "."
