"""The fixed limits. Those that users can change are in `daemon/settings.py`."""

MIB = 1024 * 1024

MAX_INPUT = 16 * MIB  # a command, text sent, or standard input
MAX_OUTPUT = 16 * MIB  # the output in one reply
MAX_FRAME = 6 * MAX_INPUT + MIB  # JSON spends up to six bytes on one
MAX_COLS = 1000
MAX_ROWS = 500
MAX_NAME = 100
MAX_SECONDS = 365 * 24 * 3600

MCP_MAX_BYTES = 8000
MCP_MAX_TIMEOUT = 50.0  # clients give up on a call after a minute
