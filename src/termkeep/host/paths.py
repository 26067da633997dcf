"""Where termkeep keeps its files.

The XDG variables are not consulted: MCP clients strip them, and a client must find the same
daemon however it was started.
"""

import os
import sys

if sys.platform == "win32":
    import ctypes

    # What an administrator's daemon makes is closed to the user's ordinary programs.
    _RIGHTS = "-administrator" if ctypes.windll.shell32.IsUserAnAdmin() else ""
    _STATE, _CONFIG = rf"~\AppData\Local\termkeep{_RIGHTS}", r"~\AppData\Roaming\termkeep"
elif sys.platform == "darwin":
    _STATE = _CONFIG = "~/Library/Application Support/termkeep"
else:
    _STATE, _CONFIG = "~/.local/state/termkeep", "~/.config/termkeep"


def home() -> str:
    return _folder(_STATE)


def config_file() -> str:
    return os.path.join(_folder(_CONFIG), "config.toml")


def daemon_errors(home: str) -> str:
    """The file that takes the standard error of the latest daemon."""
    return os.path.join(home, "daemon.err")


def run_folder(home: str) -> str:
    return os.path.join(home, "run")


def lock_path(home: str) -> str:
    return os.path.join(run_folder(home), "lock")


def directory() -> str:
    """This process's working directory."""
    try:
        return os.getcwd()
    except OSError:  # deleted under us; the daemon names it if a call needs it
        return os.environ.get("PWD", "")


def _folder(default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("TERMKEEP_HOME") or default))
