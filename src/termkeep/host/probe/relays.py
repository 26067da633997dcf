"""Programs that pass the terminal on to another one, and so read it all the time."""

import os

_WRAPPERS = frozenset({"sudo", "su", "script"})
_RELAYS = (
    _WRAPPERS
    | {"ssh", "mosh-client", "telnet", "socat", "sshpass", "run0", "tmux", "screen", "zellij"}
    | {"docker", "docker-compose", "podman", "nerdctl", "kubectl", "oc", "lxc", "incus", "adb"}
)


def program_of(argv: list[str]) -> str:
    return os.path.basename(argv[0]) if argv else ""


def is_relay(argv: list[str]) -> bool:
    return program_of(argv) in _RELAYS


def is_wrapper(argv: list[str]) -> bool:
    """A relay for a child of its own."""
    return program_of(argv) in _WRAPPERS
