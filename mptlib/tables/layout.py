"""Find a table's header, its separator and its rows among the lines of a file."""

import csv
import difflib
import itertools
import math
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from .numerals import is_missing, numeral, quoted

HEAD = 1000  # the header is sought among this many lines
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}


def csv_reader(lines: Sequence[str], separator: str, strict: bool = True) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def doubled_quotes(lines: list[str], separator: str) -> list[str]:
    """R's write.table puts a backslash before a quote within a cell, where CSV doubles it."""
    if any('\\"' in line for line in lines):
        try:
            all(True for _ in csv_reader(lines, separator))
        except csv.Error:
            return [line.replace('\\"', '""') for line in lines]
    return lines


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Record(NamedTuple):
    line: int
    end: int
    cells: list[str]


def read_records(lines: list[str], separator: str) -> list[Record]:
    """The rows that are not empty, read leniently since `separator` may be the wrong one."""
    reader, records, end = csv_reader(doubled_quotes(lines, separator), separator, False), [], 0
    with suppress(csv.Error):
        for cells in reader:
            if "".join(cells).strip():
                records.append(Record(end + 1, reader.line_num, cells))
            end = reader.line_num
    return records


class Header(NamedTuple):
    line: int
    end: int
    cells: list[str]
    separator: str
    row_names: bool
    position: int  # of the wanted column within a row


def find_header(head: list[str], column: str, separator: str) -> Header:
    """Of all rows that name `column`, under any separator, take the one that the data fit best.

    So a title that happens to hold the name is passed over.
    """
    wanted, best, best_fit = folded(column), None, -math.inf
    readings = {each: read_records(head, each) for each in separator or SEPARATORS.values()}
    settled: set[int] = set()  # lines that a likelier separator cuts as it cuts all later ones
    for each, records in readings.items():
        named = (
            start
            for start, record in enumerate(records)
            if wanted and record.line not in settled and wanted in map(folded, record.cells)
        )
        for start in itertools.islice(named, 5):
            line, end, cells = records[start]
            below = [record.cells for record in records[start + 1 :]]
            longer = [row for row in below if len(row) == len(cells) + 1]
            row_names = 2 * len(longer) > len(below) and any(row[-1].strip() for row in longer)
            position = _places(cells, column)[0] + row_names
            header = Header(line, end, cells, each, row_names, position)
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
    return exact or [place for place, name in enumerate(names) if folded(name) == folded(column)]


def _fits(row: list[str], header: Header) -> bool:
    if len(row) <= header.position or any(row[len(header.cells) + header.row_names :]):
        return False
    return is_missing(row[header.position]) or bool(numeral(row[header.position]).readings)


def _no_such_column(column: str, readings: list[list[Record]]) -> ValueError:
    """The error lists the cells of the row that looks most like a header."""

    def regularity(records: list[Record]) -> int:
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
    by_folded = {folded(name): name for name in names}
    close = difflib.get_close_matches(folded(column), by_folded, n=1)
    hint = f" Did you mean {quoted(by_folded[close[0]])}?" if close else ""
    listing = ", ".join(map(quoted, names[:30])) + ", ..." * (len(names) > 30)
    return ValueError(f"{problem}{hint} The columns are {listing}.")


class Rows(NamedTuple):
    lines: list[int]
    ends: list[int]
    widths: list[int]
    labels: list[str]  # the first cell that is not empty
    cells: list[str]  # those of the wanted column


def read_rows(source: list[str], header: Header) -> Rows:
    """Read every row below the header, and refuse one whose cells may have slipped sideways."""
    rows = lines, ends, widths, labels, column = Rows([], [], [], [], [])
    reader = csv_reader(source[header.end :], header.separator)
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
