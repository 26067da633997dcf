"""What the daemon asks of this operating system."""

from termkeep.host.posix.environment import (
    account_environment,
    default_shell,
    has_bare_path,
    login_environment,
    utf8_locale,
)
from termkeep.host.posix.link import attach
from termkeep.host.posix.loop import on_terminate, run
from termkeep.host.posix.signals import signal_name

__all__ = [
    "account_environment",
    "attach",
    "default_shell",
    "has_bare_path",
    "login_environment",
    "on_terminate",
    "run",
    "signal_name",
    "utf8_locale",
]
