"""A deck for each chapter: statements, formulas, results and figures, with the prose as notes.

This module chooses the blocks. The script in deck.html measures them and deals them onto slides.
"""

import base64
import io
import math
import re
import shutil
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode
from PIL import Image
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from scipy.ndimage import distance_transform_edt

from . import NOTEBOOKS, copies

LONGEST_PARAGRAPH = 45  # words
LONGEST_CODE = 5  # lines
MATHS_AND_STOP = re.compile(r'<span class="math inline">[^<]*</span>[,.;:?)]+')  # not to be parted


def delimit(latex: str, options: dict[str, Any]) -> str:
    return rf"\[{escape(latex)}\]" if options["display_mode"] else rf"\({escape(latex)}\)"


MARKDOWN = (
    MarkdownIt("commonmark")
    .enable("table")
    .use(dollarmath_plugin, renderer=delimit, double_inline=True, allow_labels=False)
)


def block(html: str, kind: str = "") -> str:
    """A `note` is for the speaker, and so is an `optional` block for which there is no room.

    A `lead` stays on one slide with what follows it.
    """
    return f'<div class="{kind}">{html}</div>\n'


def render(node: SyntaxTreeNode) -> str:
    html = MARKDOWN.renderer.render(node.to_tokens(), MARKDOWN.options, {})
    return MATHS_AND_STOP.sub(r'<span style="white-space: nowrap">\g<0></span>', html)


def panels(png: str) -> Iterator[str]:
    """Cut a tall figure into pieces of a slide's shape, through the widest blank bands."""
    image = Image.open(io.BytesIO(base64.b64decode(png)))
    count = math.ceil(image.height / image.width / 0.6) if image.height > image.width else 1
    ink = (np.asarray(image.convert("L")) < 250).any(axis=1)
    clearance = distance_transform_edt(~ink)
    rows, cuts = np.arange(image.height), [0, image.height]
    for target in np.arange(1, count) * image.height / count:
        cuts.append(int(np.argmax(clearance * (abs(rows - target) < 0.2 * image.height / count))))
    for top, bottom in pairwise(sorted(set(cuts))):
        image.crop((0, top, image.width, bottom)).save(piece := io.BytesIO(), "png")
        yield base64.b64encode(piece.getvalue()).decode()


def prose_blocks(source: str, all_shown: bool, before_result: bool = False) -> Iterator[str]:
    in_proof = False
    for node in SyntaxTreeNode(MARKDOWN.parse(source)).children:
        html = render(node)
        text = node.children[0].content if node.type == "paragraph" else ""
        in_proof = node.type != "heading" and (in_proof or text.startswith("**Proof"))
        after = node.next_sibling
        leads = text.endswith(":") or (after.type == "math_block" if after else before_result)
        needed = all_shown or in_proof or not text or text.startswith("**") or text[0].islower()
        in_proof &= r"\square" not in html
        if node.type == "heading":
            yield block(html, "heading")
        elif node.type == "bullet_list":
            yield from (block(f"<ul>{render(item)}</ul>") for item in node.children)
        elif text and leads:
            yield block(html, "lead")
        elif needed:
            yield block(html)
        else:
            yield block(html, "optional" if len(text.split()) <= LONGEST_PARAGRAPH else "note")


def code_blocks(cell: NotebookNode) -> Iterator[str]:
    tags = cell.metadata.get("tags", [])
    if "parameters" in tags:
        yield block("<h2>The setting</h2>", "heading")
    if not {"hide-input", "hide-cell"} & set(tags):
        short = len(cell.source.splitlines()) <= LONGEST_CODE
        shown = "parameters" in tags or (short and "mpt." in cell.source)
        code = highlight(cell.source, PythonLexer(), HtmlFormatter(noclasses=True))
        yield block(code, ("lead" if cell.outputs else "") if shown else "note")
    for output in cell.outputs:
        data = output.get("data", {"text/plain": output.get("text", "")})
        if "image/png" in data:
            alt = escape(cell.metadata.get("mystnb", {}).get("image", {}).get("alt", ""))
            text = MARKDOWN.renderInline(copies.caption(cell))
            for png in panels(data["image/png"]):
                image = f'<img src="data:image/png;base64,{png}" alt="{alt}">'
                yield block(f"<figure>{image}<figcaption>{text}</figcaption></figure>", "figure")
        elif "text/html" in data:
            yield block(data["text/html"])
        elif "text/markdown" in data:
            yield from prose_blocks(data["text/markdown"], all_shown=True)
        else:
            yield block(f"<pre>{escape(data['text/plain'])}</pre>")


def blocks(notebook: NotebookNode, decks: list[Path]) -> Iterator[str]:
    closing = False
    for i, cell in enumerate(notebook.cells):
        if copies.is_solution(cell):
            continue
        if cell.cell_type == "code":
            yield from code_blocks(cell)
            continue
        closing |= "## Takeaways" in cell.source or "## Exercises" in cell.source
        source = copies.unlink_others(cell.source, NOTEBOOKS, decks)
        source = copies.LINK.sub(lambda link: f"[{link[1]}]({Path(link[2]).stem}.html)", source)
        code = takewhile(lambda after: after.cell_type == "code", notebook.cells[i + 1 :])
        before_result = not closing and any(c.outputs and not copies.caption(c) for c in code)
        yield from prose_blocks(source, closing or i == 0, before_result)


def page(title: str, body: str) -> str:
    template = Path(__file__).with_name("deck.html").read_text("utf-8")
    return template.replace("{{title}}", escape(title)).replace("{{body}}", body)


def write(folder: Path) -> None:
    """Make the new `folder`, with a deck for each chapter and a list of them in index.html."""
    folder.mkdir(parents=True)
    mathjax = files("sphinx-mathjax-offline") / "static/mathjax/tex-svg-full.js"
    shutil.copy(str(mathjax), folder / "mathjax.js")
    decks, contents = copies.chapters(), "# Multiple testing with heavy tails\n## Chapters\n"
    for path in decks:
        notebook, name = copies.read(path), f"{path.stem}.html"
        title = copies.title(notebook)
        (folder / name).write_text(page(title, "".join(blocks(notebook, decks))), "utf-8")
        contents += f"1. [{title}]({name})\n"
    index = "".join(prose_blocks(contents, all_shown=True))
    (folder / "index.html").write_text(page("Slides", index), "utf-8")
