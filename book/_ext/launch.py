"""Ways to run a chapter: a download and, once the repository has an address, Binder and Colab."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

from ..tools import copies

ARCHIVE = "mptlib-notebooks"
# Colab opens one file from GitHub, without its neighbours. So the workflow pushes _build/colab
# to a branch of that name, where each chapter starts with this cell.
COLAB_SETUP = """\
# Fetch the library and the data. If an import then fails, restart the runtime and run again.
import os
import subprocess
import sys

if not os.path.isdir("mptlib"):
    if not os.path.isdir("course"):
        url = {url!r}
        subprocess.run(["git", "clone", "--depth=1", "--branch=colab", url, "course"], check=True)
    install = [sys.executable, "-m", "pip", "install", "-q", "-r", "course/requirements.txt"]
    subprocess.run(install, check=True)
    os.chdir("course/notebooks")"""


def enable_buttons(app: Sphinx, config: Config) -> None:
    options = config.html_theme_options
    if url := os.environ.get("REPOSITORY_URL") or options["repository_url"]:
        options["repository_url"] = url.rstrip("/").removesuffix(".git")
        options["use_repository_button"] = True
        options["launch_buttons"] = {
            "notebook_interface": "jupyterlab",
            "binderhub_url": "https://mybinder.org",
            "colab_url": "https://colab.research.google.com",
        }


def adjust_buttons(app: Sphinx, page: str, template: str, context: Any, doctree: Any) -> None:
    if context.get("page_source_suffix") != ".ipynb":
        return
    menus = {menu.get("label"): menu.get("buttons") for menu in context["header_buttons"]}
    archive = {
        "type": "link",
        "url": context["pathto"](f"{ARCHIVE}.zip", 1),
        "text": ".zip, ready to run",
        "tooltip": "Download the chapters with their data and the library",
        "icon": "fas fa-file-zipper",
        "label": "download-archive-button",
    }
    menus["download-buttons"].insert(0, archive)
    branch = app.config.html_theme_options["repository_branch"]
    for button in menus.get("launch-buttons", []):
        button["url"] = button["url"].replace(f"/blob/{branch}/", "/blob/colab/")


def drop_thebe(app: Sphinx, page: str, template: str, context: Any, doctree: Any) -> None:
    """Jupyter Book adds Thebe's unused script twice, which is an error in the browser."""
    scripts = context["script_files"]
    scripts[:] = [js for js in scripts if "thebe" not in f"{js.filename}{js.attributes}"]


def write_copies(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    with tempfile.TemporaryDirectory() as folder:
        copies.write(Path(folder, ARCHIVE))
        shutil.make_archive(str(app.outdir / ARCHIVE), "zip", folder)
    colab = app.outdir.parent / "colab"
    shutil.rmtree(colab, ignore_errors=True)
    if url := app.config.html_theme_options["repository_url"]:
        copies.write(colab, setup=COLAB_SETUP.format(url=url))


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("config-inited", enable_buttons)
    app.connect("html-page-context", adjust_buttons, priority=600)  # after the theme makes them
    app.connect("html-page-context", drop_thebe)
    app.connect("build-finished", write_copies)
    return {"parallel_read_safe": True}
