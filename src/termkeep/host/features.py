"""What this system offers."""

import os
import sys

# Linux's own paths: /proc and the subreaper. TERMKEEP_PORTABLE=1 selects those of macOS instead.
HAS_PROC: bool = sys.platform == "linux" and os.environ.get("TERMKEEP_PORTABLE") != "1"
