import csv
from pathlib import Path

import numpy as np
import pytest
from bs4 import BeautifulSoup
from scipy import stats

import mptlib as mpt
from book.tools import NOTEBOOKS, report
from book.tools.parameters import UsageError


@pytest.fixture(autouse=True)
def in_a_folder_of_the_users(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*words):
    """Return the table's rows and the page of the one report that `words` make."""
    report.main([*words, "--output", "out"])
    (table,) = Path("out").glob("*/*-decisions.csv")
    page = BeautifulSoup(table.with_name("report.html").read_bytes(), "html.parser")
    text = table.read_text(encoding="utf-8")
    return list(csv.reader(text.splitlines(), delimiter=";" if ";" in text else ",")), page


def words_of(page):
    return " ".join(page.get_text().split())


def test_the_example():
    (names, *rows), page = run()
    with (NOTEBOOKS / "data/example_scores.csv").open() as file:
        assert [row[:3] for row in [names, *rows]] == list(csv.reader(file))
    result = mpt.detect([float(row[1]) for row in rows])
    assert names[3:] == ["discovery", "posterior"]
    assert [row[3] == "TRUE" for row in rows] == result.rejected.tolist()
    assert np.allclose([float(row[4]) for row in rows], result.posterior)
    truths = [row[2] for row in rows if row[3] == "TRUE"]
    assert truths.count("signal") > 3 * truths.count("noise")
    assert f"Found {result.count} discoveries" in words_of(page)
    assert "taken to hold statistics" in words_of(page)
    assert "mpt." not in words_of(page)
    assert [image["src"][:22] for image in page("img")] == ["data:image/png;base64,"]


def test_pvalues_in_an_awkward_file():
    p = np.random.default_rng(1).random(40) ** 6
    name, column, label = "R&D <b> {x} $1$.csv", "<i>p</i> value $a$", "<u>*007*</u> $x^$ 表"
    lines = [f"Discovery;{column}", *(f"{label};{value}".replace(".", ",") for value in p), "z;NA"]
    Path(name).write_text("\n".join(lines), encoding="utf-8")
    before = Path(name).read_bytes()

    (names, *rows, last), page = run(name, column.upper(), "fdr=0.1", "method=by")
    expected = stats.false_discovery_control(p, method="by")
    assert names == ["Discovery", column, "discovery_2", "adjusted_p"]
    assert np.allclose([float(row[3].replace(",", ".")) for row in rows], expected)
    assert [row[2] == "TRUE" for row in rows] == (expected <= 0.1).tolist()
    assert last == ["z", "NA", "", ""]
    assert Path(name).read_bytes() == before
    for text in name, column, label, "taken to hold p-values", "not tested: line 42":
        assert text in words_of(page)
    assert not page(["b", "i", "u", "em", "script", "link"])


def test_a_wide_table_of_shifted_signals_and_a_typing_error():
    x = np.random.default_rng(2).normal(size=4000) + 6 * (np.arange(4000) < 200)
    x[-1] = np.inf
    lines = [f"{n},1.5e-07,NA,-3,gene {n},{value}" for n, value in enumerate(x)]
    Path("a.csv").write_text("\n".join(["id,a,b,c,name,z", *lines]))
    _, page = run("a.csv", "z")
    shown = [cell.text for cell in page.thead("th")]
    assert shown == ["line", "id", "name", "z", "discovery", "posterior"]
    for text in "fits these values poorly", "far beyond all others (1 here)":
        assert text in words_of(page)


@pytest.mark.parametrize(
    "words, message",
    [
        (["x"], "cannot tell what column 'x' holds.*kind=pvalues"),
        (["t", "kind=pvalues"], "line 3: -2.0 is no p-value"),
        (["t", "kind=statistics"], "column 't' must have at least"),
        (["x", "kind=pvalues", "m=20", "gamma=3"], "gamma does not apply"),
        (["x", "kind=pvalues"], "no p-value is above 0.05.*m=20"),
        (["x", "fdrr=0.1"], "Did you mean 'fdr'"),
    ],
)
def test_mistakes_leave_a_message_and_nothing_else(words, message):
    Path("a.csv").write_text("x,t\n" + "0.01,1\n0.05,-2\n" * 10)
    with pytest.raises(SystemExit, match=f"^error: [^\n]*{message}[^\n]*$"):
        run("a.csv", *words)
    assert not list(Path("out").iterdir())


def test_words_become_parameters():
    path = str(Path("n=5.csv").absolute())
    assert report.parameters(["", "", "fdr=0.1"]) == {"fdr": "0.1"}
    assert report.parameters(["n=5.csv"]) == {"path": path, "column": ""}
    assert report.parameters(["path=n=5.csv", "column=m=1"]) == {"path": path, "column": "m=1"}
    assert report.parameters(["n=5.csv", "-log10(p)"])["column"] == "-log10(p)"
    for words in ["a.csv", "p", "value"], ["--fdr", "0.1"], ["output_dir=here"]:
        with pytest.raises(UsageError):
            report.parameters(words)


def test_each_run_has_a_new_folder():
    names = [report.new_folder(Path("out"), "a.b").name for _ in range(3)]
    assert names == ["a.b", "a.b-2", "a.b-3"]
