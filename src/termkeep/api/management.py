"""Calls for the person who owns the daemon. No model is offered them."""

from typing import Any

from termkeep.api.declare import Operation, param
from termkeep.api.operations import COUNT, TERMINAL

Answer = dict[str, Any]


class DaemonStatus(Operation[Answer]):
    """Say whether the daemon runs, with its pid and version."""

    read_only = True


class DaemonStop(Operation[Answer]):
    """End every terminal, the daemon and the keeper. Output and history stay."""


class DaemonRestart(Operation[Answer]):
    """Start a fresh daemon. No terminal ends."""


class SecretSet(Operation[Answer]):
    """Hold a secret for `send --secret NAME` and `--env KEY=secret:NAME`, and mask it in output.

    The value is read from a hidden prompt, or from stdin. It is kept in memory only, unless saved.
    """

    secret: str = param("The secret's name.", kw_only=False)
    value: str = param("The secret.")
    save: bool = param("Also keep it in the system keyring.", default=False)
    examples = ("secret set db", "op read op://dev/db/password | termkeep secret set db")


class SecretList(Operation[Answer]):
    """List the secrets' names."""

    read_only = True


class SecretRemove(Operation[Answer]):
    """Forget a secret, in the system keyring too."""

    secret: str = param("The secret's name.", kw_only=False)


class Export(Operation[Answer]):
    """Write a terminal's output, or one command's, as text or as an asciicast."""

    terminal: str = param(TERMINAL, kw_only=False)
    command: int | None = param(
        "Only this command; -1 is the latest.", default=None, bounds=(-COUNT[1], COUNT[1])
    )
    format: str = param("What to write.", default="text", choices=("text", "asciicast"))
    output: str | None = param("A file to write instead of stdout.", default=None)
    examples = ("export build > build.log", "export main --format asciicast --output demo.cast")


class Doctor(Operation[Answer]):
    """Check the daemon, settings, shells, input detection and storage, and say how to mend each."""

    read_only = True


_ALL: tuple[type[Operation[Any]], ...] = (
    *(DaemonStatus, DaemonStop, DaemonRestart),
    *(SecretSet, SecretList, SecretRemove),
    *(Export, Doctor),
)
MANAGEMENT = {operation.name: operation for operation in _ALL}
