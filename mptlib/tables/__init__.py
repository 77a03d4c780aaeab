"""Read one numeric column of a CSV file, and write the table back with columns added.

The table is kept as the lines of the file, and new cells are put at their ends. So nothing in it
is ever reformatted: leading zeros, long identifiers, quotes and line ends stay as they were.
"""

from .column import Column
from .reading import read_column

__all__ = ["Column", "read_column"]
