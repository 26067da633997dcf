"""What a person would see of a terminal, kept by Ghostty's engine."""

from termkeep.core.screen.grid import Cells
from termkeep.core.screen.highlights import Highlight
from termkeep.core.screen.screen import Screen

__all__ = ["Cells", "Highlight", "Screen"]
