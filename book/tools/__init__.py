"""The commands behind the Makefile. Run them from the project's root."""

from pathlib import Path

from traitlets.config import Config

ROOT = Path(__file__).resolve().parents[2]
NOTEBOOKS = ROOT / "notebooks"
OUTPUT = ROOT / "_output"
KERNEL = Config({"KernelManager": {"transport_encryption": "auto"}})
