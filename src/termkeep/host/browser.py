"""The person's web browser."""

import os
import subprocess
import sys


def open_in_browser(url: str) -> bool:
    """False where there is no desktop: a text browser would use the link up and show nothing."""
    named = any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
    own_desktop = sys.platform in ("darwin", "win32") and "SSH_CONNECTION" not in os.environ
    if not (named or own_desktop):
        return False
    # In a process of its own, as some browsers hold their caller until they are closed.
    subprocess.Popen(
        [sys.executable, "-P", "-m", "webbrowser", "-t", url],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    return True
