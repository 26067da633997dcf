"""Starting a terminal's shell or program."""

import logging
import os
import re
import time
from dataclasses import dataclass

from termkeep.api.errors import InvalidArgs, SpawnFailed, TooManyTerminals
from termkeep.api.wire import to_bytes
from termkeep.core.commands import MAX_KEPT_TEXT, Shell
from termkeep.daemon.call import Call
from termkeep.daemon.environment import check_program, environment, find_shell
from termkeep.daemon.terminal import Terminal
from termkeep.host import quoting
from termkeep.host.interface import Launch
from termkeep.shells import dialect_for, needs_file, one_shot
from termkeep.store.records import Program

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class Plan:
    """A launch that has been checked, so that a bad one ends and changes nothing."""

    program: Program
    cwd: str
    env: dict[str, str]
    shell: str | None
    extra_env: dict[str, str]
    stdin: str | None = None
    kill_after: float | None = None


async def plan(call: Call, program: Program, extra_env: dict[str, str]) -> Plan:
    cwd = call.caller.directory(program.cwd or ".")
    env = await environment(call.caller, await call.registry.vault.resolve(extra_env), cwd)
    shell = find_shell(call.caller, program.shell, env) if program.args is None else None
    if shell is None:
        check_program(program.command or "", cwd, env)
    elif program.command and needs_file(shell, program.command):
        _check_no_secret(call, program.command)
    program.cwd, program.env_names = cwd, list(extra_env)
    return Plan(program, cwd, env, shell, extra_env)


def _check_no_secret(call: Call, command: str) -> None:
    if call.registry.vault.secrets.occur_in(command):
        raise InvalidArgs(
            "The command holds a secret, and a shell takes one so long only from a file.",
            "Pass the secret in `env` as secret:NAME, or use `run`.",
        )


async def launch(call: Call, terminal: Terminal, planned: Plan) -> None:
    """The caller holds the terminal's lifecycle lock. A new terminal that fails is removed."""
    # Once the keeper is asked, a cancelled call must not leave its program without an owner.
    await call.daemon.finish(_launch(call, terminal, planned))
    call.new = True


async def _launch(call: Call, terminal: Terminal, planned: Plan) -> None:
    registry, record, caller = call.registry, terminal.record, call.caller
    key = terminal.key(record.launch + 1)
    try:
        if len(registry.live) >= caller.settings.max_terminals:
            raise TooManyTerminals(
                f"{len(registry.live)} terminals are live, which is the limit.",
                "`stop` some (see `list` with all), or raise max_terminals in config.toml.",
            )
        registry.live.add(terminal)
        argv, env, dialect = _command_line(terminal, planned)
        stdin = None if planned.stdin is None else to_bytes(planned.stdin)
        pty = await registry.keeper.spawn(
            key,
            Launch(
                argv, planned.cwd, env, record.cols, record.rows, caller.umask, caller.limits, stdin
            ),
        )
    except BaseException:
        registry.live.discard(terminal)
        if not record.launch:
            registry.remove(terminal)
        raise

    terminal.release()
    record.launch += 1
    record.owning.append(record.launch)
    record.pid, record.started, record.creator = pty.pid, time.time(), caller.reader
    record.exited = record.exit_code = None
    record.kill_at = None if planned.kill_after is None else record.started + planned.kill_after
    call.daemon.housekeeper.arm_kill(terminal)
    record.program, record.launch_offset = _masked(call, planned.program), terminal.log.end
    record.output_limit = terminal.log.limit = caller.settings.max_output
    terminal.output.begin_launch()
    cwd = registry.vault.secrets.mask_text(planned.cwd)
    terminal.stack.launch(Shell(0, dialect, cwd, pty.pid), terminal.log.end)
    if not dialect:
        text = describe(planned.program) or argv[0]
        terminal.stack.open_command(text, caller.who, terminal.log.end).request = call.request
    registry.vault.remember_env(record.id, planned.extra_env)
    terminal.adopt(pty)
    terminal.changed()
    registry.storage.flush()
    for listener in tuple(registry.on_launch):
        listener(terminal)
    logger.info("%s started as process %d", record.id, pty.pid)
    if key in registry.early_exits:
        registry.on_exit(key, registry.early_exits.pop(key))


def _command_line(
    terminal: Terminal, planned: Plan
) -> tuple[list[str], dict[str, str], str | None]:
    """The argv, the environment and, for a shell that takes `run`, its dialect."""
    command, shell, env = planned.program.command, planned.shell, planned.env
    if shell is None:
        return [command or "", *(planned.program.args or ())], env, None
    folder = terminal.shell_folder
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        if command is not None:
            return one_shot(shell, command, folder), env, None
        if dialect := dialect_for(shell):
            return *dialect.launch(shell, folder, terminal.record.nonce, env), dialect.name
    except OSError as error:
        raise SpawnFailed(
            f"Cannot write to {folder}: {error.strerror}.", "Free some disk space."
        ) from None
    return [shell], env, None


def _masked(call: Call, program: Program) -> Program:
    mask = call.registry.vault.secrets.mask_text
    masked = Program(
        program.command and mask(program.command),
        program.args and [mask(arg) for arg in program.args],
        program.shell,
        program.cwd,
        program.env_names,
    )
    masked.repeatable = masked == program and len(describe(program) or "") <= MAX_KEPT_TEXT
    if not masked.repeatable:
        masked.command, masked.args = (describe(masked) or "")[:MAX_KEPT_TEXT], None
    return masked


def describe(program: Program) -> str | None:
    if program.command is None or program.args is None:
        return program.command
    return quoting.join([program.command, *program.args])


def name_stem(command: str | None) -> str:
    """A name for a terminal that runs this."""
    words = (command or "").split(None, 1)
    word = os.path.basename(words[0]) if words else ""
    return word if re.fullmatch(r"[\w.+-]{1,30}", word) else "shell"
