"""Run a chapter with other parameters. Results go to _output/, never over the sources.

python -m book.tools.run oracle_risk family=pareto gamma=5
python -m book.tools.run notebooks/params/simulations-paper.yaml replicates=200
"""

import argparse
import base64
import hashlib
import logging
import re
import sys
from pathlib import Path
from typing import Any

import papermill
import yaml
from nbformat import NotebookNode

from . import KERNEL, NOTEBOOKS, OUTPUT
from .parameters import UsageError, checked, defaults, unknown


def find_chapter(name: str) -> Path:
    """The notebook of the chapter `name`."""
    chapters = {path.stem: path for path in sorted(NOTEBOOKS.glob("*.ipynb"))}
    if name not in chapters:
        raise unknown("chapter", name, chapters)
    return chapters[name]


def read_parameter_file(path: Path) -> dict[str, Any]:
    try:
        given = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise UsageError(f"cannot read {path}: {error}") from None
    if not isinstance(given, dict):
        raise UsageError(f"{path} must hold lines of the form 'name: value'")
    return given


def folder_name(stem: str, settings: list[str]) -> str:
    """A name that differs when the settings do, so that one run does not replace another."""
    name = "-".join([stem, *settings])
    safe = re.sub(r"[^\w.,=+-]+", "_", name)[:80]
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def execute(notebook: Path, given: dict[str, Any], folder: Path) -> NotebookNode:
    """Run `notebook`, and leave the executed copy and its figures in `folder`.

    A chapter that writes files of its own has a parameter `output_dir`, which is set to `folder`.
    """
    known, folder = defaults(notebook), folder.resolve()
    parameters = checked(given, known)
    if folder.is_relative_to(NOTEBOOKS):
        raise UsageError(f"the output folder must be outside {NOTEBOOKS}, which holds the sources")
    if "output_dir" in known:
        parameters.setdefault("output_dir", str(folder))
    folder.mkdir(parents=True, exist_ok=True)
    logging.getLogger("papermill").setLevel(logging.ERROR)
    copy = folder / notebook.name
    try:
        executed = papermill.execute_notebook(
            notebook,
            copy,
            parameters,
            cwd=NOTEBOOKS,
            config=KERNEL,
            progress_bar={"desc": folder.name},
            request_save_on_cell_execute=False,
        )
    except papermill.PapermillExecutionError as error:
        raise UsageError(f"{error.ename}: {error.evalue}\nThe failed cell is in {copy}") from None
    save_figures(executed, folder)
    return executed


def save_figures(notebook: NotebookNode, folder: Path) -> None:
    """Write each picture as a PNG, under the name that the book gives its figure."""
    for position, cell in enumerate(notebook.cells):
        name = cell.metadata.get("mystnb", {}).get("figure", {}).get("name", f"cell-{position}")
        shown = [output.get("data", {}) for output in cell.get("outputs", [])]
        for count, data in enumerate(data for data in shown if "image/png" in data):
            path = folder / (f"{name}-{count + 1}.png" if count else f"{name}.png")
            path.write_bytes(base64.b64decode(data["image/png"]))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "python -m book.tools.run",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("chapter", help="a chapter's name, or a file <chapter>-<label>.yaml")
    parser.add_argument("settings", nargs="*", metavar="name=value", help="a list is a,b,c")
    parser.add_argument("--output", type=Path, help="the folder for the results")
    args = parser.parse_intermixed_args(arguments)
    source = Path(args.chapter)
    try:
        given = read_parameter_file(source) if source.suffix in (".yaml", ".yml") else {}
        notebook = find_chapter(source.stem.partition("-")[0])
        for setting in args.settings:
            name, equals, value = setting.partition("=")
            if not equals:
                raise UsageError(f"write each parameter as name=value, not {setting!r}")
            given[name] = value
        folder = args.output or OUTPUT / folder_name(source.stem, args.settings)
        execute(notebook, given, folder)
    except UsageError as error:
        sys.exit(f"error: {error}")
    print(f"Wrote {folder}")


if __name__ == "__main__":
    main()
