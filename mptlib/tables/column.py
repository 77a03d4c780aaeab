"""A column that has been read: what it holds, and its table with more columns."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import Floats
from .layout import csv_reader, doubled_quotes, folded
from .writing import as_cells, extended, free_name, write_new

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
        cells = next(csv_reader(doubled_quotes(text, self.separator), self.separator))
        return (cells + [""] * len(self.names))[: len(self.names)]

    def kind(self) -> str:
        """Return "pvalues" or "statistics" where the column leaves no doubt, and else refuse.

        P-values lie in [0, 1] and are named as such. Statistics are not so named, and fall on
        both sides of zero. A few stray values, or a code such as -1 for missing, decide nothing.
        """
        name, distinct = folded(self.name), np.unique(self.values[~np.isnan(self.values)])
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
                "statistics (for absolute values set center=0 too, and for other magnitudes "
                "family=pareto or family=inverse_gamma)"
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
        taken, columns = {folded(name) for name in self.names}, []
        for name, data in added.items():
            cells = as_cells(name, np.asarray(data), self.values, self.separator, self.decimal)
            columns.append([free_name(name, taken), *cells])
        text = extended(self._text, self._ends, columns, self.separator)
        return write_new(Path(path), text.encode(self.encoding))
