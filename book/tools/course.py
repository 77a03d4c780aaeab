"""Derive a course from the chapters: student and instructor copies, and slides.

Given notebooks that book.tools.run has executed, put a student's copy beside each instead.
"""

import argparse
import shutil
import sys
from pathlib import Path

import nbformat

from . import ROOT, copies, slides
from .parameters import UsageError

COURSE = ROOT / "_build" / "course"


def write(folder: Path) -> None:
    """Replace the course in `folder`, unless someone has worked in it."""
    if (last := folder / "slides" / "index.html").exists():
        for path in folder.rglob("*"):
            theirs = path.is_file() and path.suffix != ".pyc"
            if theirs and path.stat().st_mtime > last.stat().st_mtime:
                raise UsageError(f"{path} has changed since it was made. Move or delete {folder}")
    shutil.rmtree(folder, ignore_errors=True)
    copies.write(folder / "student", solutions=False)
    copies.write(folder / "instructor")
    slides.write(folder / "slides")


def write_handout(key: Path) -> Path:
    """Write the notebook `key` without its solutions, as <name>-student.ipynb."""
    if key.suffix != ".ipynb" or not key.is_file():
        raise UsageError(f"{key} is not a notebook")
    notebook = copies.standalone(copies.read(key), copies.pages(), solutions=False)
    notebook.metadata.pop("papermill", None)  # it holds the instructor's paths
    nbformat.write(notebook, handout := key.with_stem(f"{key.stem}-student"))
    return handout


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m book.tools.course", description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path)
    keys = parser.parse_args(arguments).notebooks
    try:
        for key in keys:
            print(f"Wrote {write_handout(key)}")
        if not keys:
            write(COURSE)
            print(f"Wrote student/, instructor/ and slides/ in {COURSE}")
    except UsageError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
