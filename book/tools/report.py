"""Find the discoveries in one column of your own table. Your file is only read.

python -m book.tools.report results.csv score
python -m book.tools.report results.csv pvalue fdr=0.1

Each run makes a new folder, with report.html and your table with the decisions added.
With no file it runs on an example. The settings, at their defaults:
"""

import argparse
import html
import itertools
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import nbformat
import papermill
from nbconvert.filters import markdown2html
from nbformat import NotebookNode

from . import NOTEBOOKS, OUTPUT
from .parameters import UsageError, defaults
from .run import execute, folder_name

NOTEBOOK = NOTEBOOKS / "your_data.ipynb"
PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 16px/1.55 system-ui, sans-serif; color: #222; background: white;
  max-width: 50rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }}
h1 {{ font-size: 1.6rem }}
h2 {{ font-size: 1.25rem; margin-top: 2rem }}
img {{ max-width: 100% }}
pre {{ background: #f5f5f5; padding: 0.8rem; font-size: 0.85rem }}
pre, div {{ overflow-x: auto }}
table {{ border: 0; border-collapse: collapse; font-variant-numeric: tabular-nums }}
th, td {{ border: 0; border-bottom: 1px solid #ddd; padding: 0.2rem 0.8rem; text-align: right }}
td {{ white-space: nowrap }}
footer {{ color: #555; font-size: 0.85rem; margin-top: 2rem }}
.anchor-link {{ display: none }}
</style>
</head>
<body>
<h1>{title}</h1>
{body}
<footer>Made with mptlib. Settings: {settings}.</footer>
</body>
</html>
"""


def parameters(words: list[str]) -> dict[str, str]:
    """The notebook's parameters for the words [CSV [COLUMN]] [name=value ...]."""
    known, given = defaults(NOTEBOOK), {}
    unnamed = ["path", "column"]
    for word in filter(None, words):
        name, equals, value = word.partition("=")
        if unnamed and not (equals and name in known) and not word.startswith("--"):
            name, value = unnamed.pop(0), word  # which may itself hold an equals sign
        elif not equals:
            raise UsageError(
                f"write each setting as name=value, not {word!r}. "
                "A file's or a column's name that holds spaces needs quotes."
            )
        given[name] = value
    if "output_dir" in given:
        raise UsageError("choose where the results go with --output FOLDER")
    if "path" in given:  # the notebook runs in a folder of its own
        given["path"] = str(Path(given["path"]).expanduser().absolute())
        given.setdefault("column", "")  # the error then lists the columns
    return given


def new_folder(parent: Path, name: str) -> Path:
    """Make a folder that was not there before, so that no run replaces another."""
    parent.mkdir(parents=True, exist_ok=True)
    numbers = itertools.count(2)
    folder = parent / name
    while True:
        with suppress(FileExistsError):
            folder.mkdir()
            return folder
        folder = parent / f"{name}-{next(numbers)}"


def tagged(notebook: NotebookNode, tag: str) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def printed(cell: NotebookNode) -> str:
    return "".join(output.text for output in cell.outputs if output.get("name") == "stdout")


def blocks(cell: NotebookNode) -> Iterator[str]:
    """A cell's prose or results as HTML, without its code. Whatever it printed stays text."""
    if cell.cell_type == "markdown":
        yield markdown2html(cell.source)
        return
    for paragraph in filter(None, printed(cell).split("\n\n")):
        yield f"<p>{html.escape(paragraph)}</p>"
    for data in (output.data for output in cell.outputs if "data" in output):
        if "image/png" in data:
            alt = html.escape(cell.metadata.mystnb.image.alt)
            yield f'<img alt="{alt}" src="data:image/png;base64,{data["image/png"].strip()}">'
        elif "text/html" in data:
            yield data["text/html"]  # a table, whose cells pandas has escaped
        else:
            yield f"<pre>{html.escape(data['text/plain'])}</pre>"


def report(given: dict[str, str], parent: Path) -> str:
    """Write the report and the table to a new folder in `parent`. Return what to tell the user."""
    settings = defaults(NOTEBOOK) | given
    path, column = Path(settings["path"]), settings["column"]
    folder = new_folder(parent.expanduser().absolute(), folder_name("report", [path.stem, column]))
    try:
        with tempfile.TemporaryDirectory() as scratch:
            executed = execute(
                NOTEBOOK, given | {"output_dir": str(folder)}, Path(scratch, "report")
            )
    except UsageError as error:
        cause = error.__context__  # the notebook's own words, without a pointer to its cells
        if isinstance(cause, papermill.PapermillExecutionError):
            message = cause.evalue
            if message.startswith("x must"):  # the library's name for the data
                message = f"column {column!r}{message[1:]}"
            raise UsageError(message or cause.ename) from None
        raise
    finally:
        with suppress(OSError):
            folder.rmdir()  # succeeds only if nothing was written
    changed = [f"{name}={value}" for name, value in given.items() if name not in ("path", "column")]
    page = PAGE.format(
        title=html.escape(f"Discoveries in {path.name}"),
        body="\n".join(block for cell in tagged(executed, "report") for block in blocks(cell)),
        settings=html.escape(", ".join(changed) or "the defaults"),
    )
    (folder / "report.html").write_text(page, encoding="utf-8")
    summary = "\n".join(map(printed, tagged(executed, "summary")))
    return f"{summary}Report: {folder / 'report.html'}"


def main(arguments: list[str] | None = None) -> None:
    settings = tagged(nbformat.read(NOTEBOOK, as_version=4), "parameters")[0].source.splitlines()
    shown = [line for line in settings if not line.startswith(("path", "column", "output_dir"))]
    parser = argparse.ArgumentParser(
        "python -m book.tools.report",
        usage="%(prog)s [CSV COLUMN] [name=value ...] [--output FOLDER]",
        description="\n".join([__doc__, *shown]).replace(" = ", "="),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "--output", type=Path, default=OUTPUT, metavar="FOLDER", help="in place of _output/"
    )
    args, words = parser.parse_known_args(arguments)  # a column may be called -log10(p)
    try:
        print(report(parameters(words), args.output))
    except (UsageError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
