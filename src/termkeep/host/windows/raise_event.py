"""A script: raises Ctrl-C (0) or Ctrl-Break (1) in the console of one of the given processes.

Only a process that is attached to a console can, and it dies if that console closes meanwhile. So
neither the keeper nor the daemon does it.
"""

import ctypes
import sys

if sys.platform != "win32":
    raise ImportError("Windows only")

if __name__ == "__main__":
    event, *pids = map(int, sys.argv[1:])
    kernel32 = ctypes.WinDLL("kernel32")
    if any(kernel32.AttachConsole(pid) for pid in pids):
        kernel32.GenerateConsoleCtrlEvent(event, 0)
