"""The keeper's command line, and the environment that it shares with its daemons."""

import os
import sys

from termkeep.host import paths

# Set in a terminal on systems that have no better way to tell whose process is whose.
MARK_VARIABLE = "_TERMKEEP_LAUNCH"
# Set for a daemon that its keeper did not start knowingly: the command for the next one, as JSON.
COMMAND_VARIABLE = "_TERMKEEP_DAEMON"
# What termkeep's processes are called, where the system lets them choose. At most 15 characters.
DAEMON_TITLE, KEEPER_TITLE, HOLDER_TITLE = "termkeep-daemon", "termkeep-keeper", "termkeep-holder"

# What Python, the keyring and opening a browser need. Programs get none of it.
_KEPT = {
    "BROWSER",
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "HOME",
    "LANG",
    "LD_LIBRARY_PATH",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TZ",
    "USER",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    MARK_VARIABLE,
    *("APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "SYSTEMDRIVE"),
    *("SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE", "WINDIR"),
}
_KEPT_PREFIXES = ("LC_", "PYTHON", "TERMKEEP_", "XDG_")
# These belong to one client. PYTHONINSPECT would keep a daemon from exiting.
_DROPPED = {"TERMKEEP_TOKEN", "TERMKEEP_WORKSPACE", "PYTHONINSPECT"}


def keeper_command(*arguments: str) -> list[str]:
    script = os.path.join(os.path.dirname(os.path.abspath(__file__)), "__main__.py")
    return [*bare_python(), script, *arguments]


def bare_python() -> list[str]:
    """The interpreter, with nothing but its standard library."""
    python = sys.executable
    if sys.platform == "win32":
        # A virtual environment's python.exe would start this one, inside a job of its own.
        python = sys._base_executable  # type: ignore[attr-defined]
    return [python, "-S", "-I", "-X", "utf8"]


def keeper_environment(home: str) -> dict[str, str]:
    env = {
        name: value
        for name, value in os.environ.items()
        if (name in _KEPT or name.startswith(_KEPT_PREFIXES)) and name not in _DROPPED
    }
    if env.get("TERMKEEP_HOME") or home != paths.home():
        env["TERMKEEP_HOME"] = home
    # Some MCP clients strip this variable, and saved secrets cannot be had without it.
    if sys.platform == "linux" and os.path.exists(bus := f"/run/user/{os.getuid()}/bus"):
        env.setdefault("DBUS_SESSION_BUS_ADDRESS", f"unix:path={bus}")
    return env
