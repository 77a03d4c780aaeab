"""The commands behind the Makefile. Run them from the project's root."""

from pathlib import Path

from traitlets.config import Config

ROOT = Path(__file__).resolve().parents[2]
NOTEBOOKS = ROOT / "notebooks"
OUTPUT = ROOT / "_output"
KERNEL = Config()
KERNEL.KernelManager.transport_encryption = "auto"
# Shutting down interrupts the kernel, which would log that as an error after a good run.
KERNEL.NotebookClient.extra_arguments = ["--IPKernelApp.log_level=CRITICAL"]
