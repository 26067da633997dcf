"""Whether a terminal's job waits for input: when to ask the probe, and when to believe it."""

from termkeep.daemon.terminal import Terminal
from termkeep.host.interface import Asking, Scene

_REACTION_TIME = 0.0008  # most programs print something by then, and a probe can wait for that
_FIRST_DRAW_TIME = 1.0  # for which a blank full screen means that the program is starting
# How long a shell must be silent before a blocked read counts as a question and not as its own.
_GRACE = {"entered": 0.25, "prompting": 1.0, "submitted": 1.0}


def asking_in(terminal: Terminal, at_prompt: bool = False) -> Asking | None:
    """What the foreground job waits for. A shell's own prompt counts only if `at_prompt`."""
    for _ in range(2):
        if not (terminal.live and terminal.pty) or terminal.pty.unwritten:
            return None
        phase, quiet = terminal.shell.phase, terminal.quiet
        least = max(_GRACE.get(phase, 0), terminal.pace.patience)
        if terminal.log.end == terminal.input_offset:
            least = max(least, _REACTION_TIME)
        if terminal.recovering and phase in _GRACE:
            return None
        if quiet < least or (phase == "ready" and not at_prompt):
            return None
        end = terminal.log.end
        verdict = terminal.pty.probe.check(_scene(terminal, quiet))
        # Behind a relay, a shell that is slow to take in a command looks like a prompt.
        if not verdict or (phase == "submitted" and not verdict.certain):
            return None
        may_be_starting = terminal.full_screen and quiet < _FIRST_DRAW_TIME
        if not verdict.certain and may_be_starting and not terminal.output.screen.text():
            return None
        # The question itself may still be on its way through the PTY.
        terminal.drain()
        if terminal.log.end == end:
            return verdict
    return None


def _scene(terminal: Terminal, quiet: float) -> Scene:
    screen = terminal.output.screen
    return Scene(
        prompt=screen.before_cursor(),
        alternate_screen=terminal.full_screen,
        cursor_visible=screen.cursor_visible,
        bracketed_paste=screen.bracketed_paste,
        quiet=quiet,
        answered=terminal.log.end > terminal.input_offset,
        remote=terminal.shell.relayed,
    )
