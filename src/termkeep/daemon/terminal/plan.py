"""Checking a launch beforehand, so that a bad one ends nothing and changes nothing."""

import os
import re
from dataclasses import dataclass

from msgspec.structs import replace

from termkeep.api.errors import InvalidArgs, SpawnFailed
from termkeep.api.wire import to_bytes
from termkeep.core.commands import MAX_KEPT_TEXT
from termkeep.daemon.caller import Caller
from termkeep.daemon.storage import Storage
from termkeep.daemon.terminal.environment import Logins, check_program, environment, find_shell
from termkeep.daemon.terminal.pipes import Piping
from termkeep.daemon.vault import Vault
from termkeep.host import pipes, quoting
from termkeep.host.interface import Launch
from termkeep.shells import dialect_for, needs_file, one_shot
from termkeep.store.records import Program, TerminalRecord


@dataclass(slots=True)
class Plan:
    """A launch that has been checked. A handler fills in the optional fields that it has."""

    caller: Caller
    program: Program
    stored: Program  # what `start` with replace will bring back; it holds no secret
    cwd: str
    env: dict[str, str]
    extra_env: dict[str, str]  # as the caller gave it, with secrets by name
    shell: str | None
    request: str | None = None
    stdin: str | None = None
    piping: Piping | None = None  # it gets pipes in place of the terminal
    kill_after: float | None = None
    cols: int | None = None
    rows: int | None = None
    description: str | None = None
    start_up: bool = True  # whether a shell reads the user's start-up files

    @property
    def title(self) -> str:
        return describe(self.program) or self.shell or ""

    def prepare(self, record: TerminalRecord, storage: Storage) -> tuple[Launch, str | None]:
        """Write the files that it needs. For a shell that takes `run`, also gives its dialect."""
        command, shell, env, dialect = self.program.command, self.shell, self.env, None
        argv = [shell] if shell else [command or "", *(self.program.args or ())]
        folder = storage.shell_folder(record.id)
        try:
            # A short command needs no file, and so runs on a full disk too.
            if self.piping or (shell and (command is None or needs_file(shell, command))):
                storage.make_shell_folder(record.id)
            if shell and command is not None:
                argv = one_shot(shell, command, folder)
            elif shell and (dialect := dialect_for(shell)):
                argv, env = dialect.launch(shell, folder, record.nonce, env, self.start_up)
            if self.piping:
                argv = [*pipes.make(str(folder), self.piping.stdin), *argv]
        except OSError as error:
            raise SpawnFailed(
                f"Cannot write to {folder}: {error.strerror}.", "Free some disk space."
            ) from None
        size = self.cols or record.cols, self.rows or record.rows
        stdin = to_bytes(self.stdin or "") if self.piping or self.stdin is not None else None
        launch = Launch(argv, self.cwd, env, *size, self.caller.umask, self.caller.limits, stdin)
        return launch, dialect.name if dialect else None


class Planner:
    def __init__(self, vault: Vault, logins: Logins) -> None:
        self._vault = vault
        self._logins = logins

    async def plan(self, caller: Caller, program: Program, extra_env: dict[str, str]) -> Plan:
        cwd, command = caller.directory(program.cwd or "."), program.command
        env = await environment(caller, await self._vault.resolve(extra_env), cwd, self._logins)
        shell = find_shell(caller, program.shell, env) if program.args is None else None
        if shell is None:
            check_program(command or "", cwd, env)
        elif command and needs_file(shell, command) and self._vault.secrets.occur_in(command):
            raise InvalidArgs(
                "The command holds a secret, and a shell takes one so long only from a file.",
                "Pass the secret in `env` as secret:NAME, or use `run`.",
            )
        program = replace(program, cwd=cwd, env_names=list(extra_env))
        return Plan(caller, program, self._masked(program), cwd, env, extra_env, shell)

    def _masked(self, program: Program) -> Program:
        mask, command, args = self._vault.mask, program.command, program.args
        masked = replace(
            program, command=command and mask(command), args=args and [*map(mask, args)]
        )
        text = describe(masked) or ""
        if masked == program and len(text) <= MAX_KEPT_TEXT:
            return masked
        return replace(masked, command=text[:MAX_KEPT_TEXT], args=None, repeatable=False)


def describe(program: Program) -> str | None:
    if program.command is None or program.args is None:
        return program.command
    return quoting.join([program.command, *program.args])


def name_stem(command: str | None) -> str:
    """A name for a terminal that runs this."""
    words = (command or "").split(None, 1)
    word = os.path.basename(words[0]) if words else ""
    return word if re.fullmatch(r"[\w.+-]{1,30}", word) else "shell"
