"""The parts of `make pdf` that need no TeX."""

import pandas as pd
import pytest

from book._ext.printed import typeset_frame
from book.tools import pdf


def test_missing_tex_is_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SystemExit, match="(?s)xelatex is not on the PATH.*texlive-xetex"):
        pdf.main()


def test_losses_are_found_in_the_log():
    lost = [
        "Missing character: There is no ✓ (U+2713) in font FreeSerif!",
        r"Overfull \hbox (80.5pt too wide) detected at line 7",
    ]
    harmless = r"Overfull \hbox (2.1pt too wide) in paragraph at lines 3--4"
    assert pdf.faults("\n".join([harmless, *lost])) == lost


def test_frame_keeps_its_columns_aligned_and_its_text_literal():
    index = pd.MultiIndex.from_tuples([("a_b", "x"), ("a_b", "y")])
    columns = pd.MultiIndex.from_tuples([("top", "5%"), ("top", "&")])
    latex = typeset_frame(pd.DataFrame([[1, 2], [3, 4]], index, columns).to_html())
    assert latex.splitlines()[1:-1] == [
        r"{} & {} & {top} & {}\\",
        r"{} & {} & {5\%} & {\&}\\",
        r"\midrule",
        r"{a\_b} & {x} & {1} & {2}\\",
        r"{} & {y} & {3} & {4}\\",
    ]
