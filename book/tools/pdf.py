"""Typeset the whole book as _build/latex/mptlib.pdf, and fail if anything is lost on the way."""

import re
import shutil
import subprocess
import sys

from . import ROOT

LATEX = ROOT / "_build" / "latex"
MISSING = """\
error: the PDF needs XeLaTeX and latexmk, and {program} is not on the PATH. Install TeX Live
or MacTeX. On Debian or Ubuntu:

    sudo apt-get install texlive-xetex texlive-latex-extra texlive-fonts-recommended \\
        latexmk fonts-freefont-otf xindy tex-gyre"""
MARGIN = 15  # points by which a line may stick out


def faults(log: str) -> list[str]:
    """TeX only warns of a glyph that the font lacks, a dead link, or a line that sticks out."""
    found = re.findall(r"^(?:Missing character|LaTeX Warning: Hyper reference).*", log, re.M)
    overfull = re.finditer(r"^Overfull \\[hv]box \(([\d.]+)pt.*", log, re.M)
    return found + [line[0] for line in overfull if float(line[1]) > MARGIN]


def main() -> None:
    for program in "xelatex", "latexmk":
        if not shutil.which(program):
            sys.exit(MISSING.format(program=program))
    build = ["-c", "from jupyter_book.cli.main import main; main()", "build", str(ROOT), "-qW"]
    for command in (
        [sys.executable, *build, "--builder=latex", "--keep-going"],
        ["latexmk", "-cd", "-xelatex", "-halt-on-error", "-silent", f"{LATEX}/mptlib.tex"],
    ):
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            sys.exit(f"{done.stdout}{done.stderr}\nerror: the PDF was not built. See {LATEX}")
    print(f"Wrote {LATEX / 'mptlib.pdf'}")
    if found := faults((LATEX / "mptlib.log").read_text("utf-8", "replace")):
        sys.exit(
            "\n".join([f"error: mend these (line numbers are of {LATEX}/mptlib.tex):", *found])
        )


if __name__ == "__main__":
    main()
