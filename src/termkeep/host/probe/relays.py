"""Programs that pass the terminal on to another one, and so read it all the time."""

import os

_RELAYS = frozenset(
    {"ssh", "mosh-client", "telnet", "socat", "sshpass", "sudo", "su", "run0", "script"}
    | {"docker", "docker-compose", "podman", "nerdctl", "kubectl", "oc", "lxc", "incus", "adb"}
    | {"tmux", "screen", "zellij"}
)


def is_relay(argv: list[str]) -> bool:
    return bool(argv) and os.path.basename(argv[0]) in _RELAYS
