"""The person's web browser.

It is given a link as an argument, which other users can read in `ps`. So on Linux such a link opens
only for this user's programs, and on macOS it goes by a pipe. Windows shows them no arguments.
"""

import json
import os
import subprocess
import sys

Address = tuple[str, int]


def has_desktop() -> bool:
    """Without one, a text browser would use a link up and show nothing."""
    if sys.platform in ("darwin", "win32"):
        return "SSH_CONNECTION" not in os.environ
    return any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))


def open_in_browser(url: str) -> None:
    argv, script = [sys.executable, "-P", "-m", "webbrowser", "-t", url], ""
    if sys.platform == "darwin":
        argv, script = ["/usr/bin/osascript"], f"open location {json.dumps(url)}"
    # In a process of its own, as some browsers hold their caller until they are closed.
    opener = subprocess.Popen(
        argv,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        text=True,
    )
    assert opener.stdin
    with opener.stdin as pipe:
        pipe.write(script)


def may_be_this_users(client: Address, server: Address) -> bool:
    """Whether this TCP connection may have been made by a program of this user, on this machine."""
    # Under WSL the browser is Windows's, and whoever is logged in there is every user here.
    if sys.platform == "linux" and "microsoft" not in os.uname().release.lower():
        from termkeep.host.ports_linux import owner_of

        return owner_of(client, server) == os.geteuid()
    return True
