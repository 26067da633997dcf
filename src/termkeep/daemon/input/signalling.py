"""Signals for the command in front, which spare its shell and the shell's background jobs."""

from termkeep.daemon import timing
from termkeep.daemon.terminal.terminal import Terminal
from termkeep.host import system
from termkeep.host.interface import Process
from termkeep.shells import dialect_for


def press_ctrl_c(terminal: Terminal, who: str) -> None:
    modes = terminal.modes()
    if modes and modes.signals and (spared := _background(terminal)):
        system.signal_each([one.pid for one in terminal.job() if one.pid not in spared], "INT")
    else:
        terminal.type(b"\x03", who)


def command_processes(terminal: Terminal) -> tuple[list[Process], list[str]]:
    """Those in front, less a shell and its background jobs. Also that shell's arguments."""
    shell, spared = _own_shell(terminal), _background(terminal)
    job = [one for one in terminal.job() if one.pid != shell and one.pid not in spared]
    return job, system.describe(shell).argv if job and shell else []


def send_signal(terminal: Terminal, name: str) -> bool:
    """Returns whether there was anything but the shell to send it to.

    The shell itself gets INT only, which it takes for Ctrl-C.
    """
    shell, job = terminal.shell, [process.pid for process in terminal.job()]
    if not terminal.pty or (shell.relayed and not shell.command):
        return False  # it would reach the relay, and end the far shell
    own = _own_shell(terminal) if name != "INT" else None
    background = _background(terminal)
    targets = [pid for pid in job if pid != own and pid not in background]
    if background:
        system.signal_each(targets, name)
    else:
        terminal.pty.signal_foreground(name, own)
    return bool(targets) or not job


def drop_line(terminal: Terminal) -> None:
    """Make the shell give up the rest of its line, so that no later command of it runs."""
    shell = _own_shell(terminal)
    job = [process.pid for process in terminal.job()]
    if not shell or job in ([], [shell]):
        return
    if shell not in job:
        system.drop_line(shell)
    elif terminal.shell.dialect == "bash":  # any other has dropped it at Ctrl-C
        system.signal_each([shell], "URG")


def _own_shell(terminal: Terminal) -> int | None:
    """The process of the shell in front, if it is here and has not become another program."""
    shell = terminal.shell
    if not (shell.dialect and shell.pid) or shell.relayed:
        return None
    if shell.command and shell.command.execs:
        argv = system.describe(shell.pid).argv
        return shell.pid if argv and dialect_for(argv[0]) and "-c" not in argv else None
    return shell.pid


def _background(terminal: Terminal) -> set[int]:
    shell, last = _own_shell(terminal), terminal.history.latest
    job = [process.pid for process in terminal.job()]
    if shell is None or shell not in job or terminal.shell.phase == "starting":
        return set()
    if last is None:
        return system.left_running(shell, job, terminal.clock.wall())
    if last.duration is None:
        return system.left_running(shell, job, last.started)
    # What began after the command is the shell's own work, such as a prompt or a completion.
    if terminal.shell.phase == "prompting":
        # The prompt's programs may have begun before the command's end was heard of.
        return system.left_running(shell, job, last.started, last.started + last.duration)
    return system.left_running(shell, job, last.started + last.duration + timing.JOB_START)
