import subprocess
import sys

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_notebook

from book.tools import refresh, run
from book.tools.parameters import UsageError, checked

KNOWN = {"gamma": 3.0, "m": 100, "family": "pareto", "levels": [0.1], "log": False, "scale": None}


@pytest.mark.parametrize(
    "name, typed, value",
    [
        ("m", "1e6", 1_000_000),
        ("m", "1000000000000000001", 10**18 + 1),
        ("gamma", 3, 3.0),
        ("levels", "[0.1, 1e-3]", [0.1, 0.001]),
        ("levels", "0.2", [0.2]),
        ("levels", ["1e-3", 1], [0.001, 1.0]),
        ("log", "True", True),
        ("family", "007", "007"),
        ("scale", "2", 2.0),
        ("scale", None, None),
    ],
)
def test_values_take_the_type_of_their_default(name, typed, value):
    assert repr(checked({name: typed}, KNOWN)) == repr({name: value})


@pytest.mark.parametrize(
    "given, message",
    [
        ({"gama": 1}, "no parameter 'gama'. Did you mean 'gamma'"),
        ({"M": 1}, "Did you mean 'm'"),
        ({"m": "10.5"}, "m must be a whole number"),
        ({"m": True}, "m must be a whole number"),
        ({"gamma": "three"}, "gamma must be a number"),
        ({"gamma": [1, 2]}, "gamma must be a number"),
        ({"family": 3}, "family must be text"),
        ({"levels": "0.1,x"}, "each item of levels must be a number"),
        ({"levels": "[]"}, "at least one item"),
        ({"log": "maybe"}, "log must be true or false"),
    ],
)
def test_mistakes_are_named(given, message):
    with pytest.raises(UsageError, match=message):
        checked(given, KNOWN)


@given(st.text(), st.text())
def test_different_settings_get_different_plain_folders(one, other):
    names = {run.folder_name("chapter", [text]) for text in (one, other)}
    assert len(names) == len({one, other})
    assert all("/" not in name and len(name) < 100 for name in names)


@pytest.fixture
def chapter(tmp_path, monkeypatch):
    """A small chapter with stored outputs, in a project of its own."""
    monkeypatch.setattr(run, "NOTEBOOKS", tmp_path / "notebooks")
    monkeypatch.setattr(run, "OUTPUT", tmp_path / "_output")
    cells = [
        new_code_cell('gamma = 3.0\nlabel = "a"', metadata={"tags": ["parameters"]}),
        new_code_cell("assert gamma > 0, 'gamma is negative'\nprint(2 * gamma, label)"),
        new_code_cell(
            "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()",
            metadata={"mystnb": {"figure": {"name": "dot"}}},
        ),
    ]
    path = run.NOTEBOOKS / "small.ipynb"
    path.parent.mkdir()
    nbformat.write(new_notebook(cells=cells), path)
    refresh.refresh(path)
    return path


def test_a_run_writes_its_notebook_and_figures_and_leaves_the_source(chapter, tmp_path):
    before, label = chapter.read_bytes(), 'it\'s "x"\\ + 1 # é'
    (tmp_path / "small-mine.yaml").write_text("gamma: 1e1")
    run.main([str(tmp_path / "small-mine.yaml"), f"label={label}"])
    (folder,) = run.OUTPUT.iterdir()
    assert nbformat.read(folder / "small.ipynb", 4).cells[2].outputs[0].text == f"20.0 {label}\n"
    assert (folder / "dot.png").read_bytes().startswith(b"\x89PNG")
    for arguments, message in [
        (["smal"], "Did you mean 'small'"),
        (["small", "gamma"], "name=value"),
        (["small-absent.yaml"], "cannot read"),
        (["small", "--output", str(chapter.parent)], "holds the sources"),
        (["small", "gamma=-1"], "gamma is negative"),
    ]:
        with pytest.raises(SystemExit, match=message):
            run.main(arguments)
    assert chapter.read_bytes() == before


@pytest.mark.parametrize(
    "old, new, status", [("", "", 0), ("2 * gamma", "3 * gamma", 1), ("6.0 a", "6.1 a", 1)]
)
def test_nbval_notices_a_changed_formula_or_stored_number(chapter, old, new, status):
    chapter.write_text(chapter.read_text().replace(old, new))
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", chapter.name]
    assert subprocess.run(command, cwd=chapter.parent, capture_output=True).returncode == status
