"""One adapter for each contender, which uses it as its own docs advise."""

from benchmarks.peers.cleat import Cleat
from benchmarks.peers.libtmux_mcp import LibtmuxMcp
from benchmarks.peers.terminal_mcp import TerminalMcp
from benchmarks.peers.terminalcp import Terminalcp
from benchmarks.peers.termkeep import Termkeep

MCP_SERVERS = [Termkeep, Cleat, TerminalMcp, LibtmuxMcp, Terminalcp]
