"""Terminal logic with no I/O: bytes in, text and events out."""
