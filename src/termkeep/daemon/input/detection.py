"""Whether a terminal's job waits for input: when to ask the probe, and when to believe it."""

from termkeep.api.replies import Input
from termkeep.core.shell.reading import READING
from termkeep.daemon import timing
from termkeep.daemon.terminal.terminal import Terminal
from termkeep.host.interface import Asking, Page, Scene
from termkeep.host.probe.cues import Cue, cue_of

# How long a shell must be silent before a blocked read counts as a question and not as its own.
_GRACE = {"entered": timing.ENTERED_GRACE} | dict.fromkeys(
    ("prompting", "submitted"), timing.HOOK_GRACE
)
_RECENT_BYTES = 4096  # enough for a question and its choices


def probe(terminal: Terminal, at_prompt: bool = False) -> Asking | None:
    """Bring the terminal's `question` up to date, and return the verdict behind it.

    A shell's own prompt is never a question, and gives a verdict only if `at_prompt`.
    """
    for _ in range(2):
        verdict, end = _look(terminal, at_prompt), terminal.log.end
        if verdict:
            terminal.drain()  # the question itself may still be on its way through the PTY
        if terminal.log.end == end:
            break
    else:
        verdict = None
    question = question_of(terminal, verdict) if terminal.shell.phase != "ready" else None
    terminal.note_question(question, verdict.reader if verdict else None)
    return verdict


def question_of(terminal: Terminal, asking: Asking | None) -> Input | None:
    if not asking:
        return None
    return Input(asking.kind, terminal.output.screen.before_cursor(), asking.certain)


def _look(terminal: Terminal, at_prompt: bool) -> Asking | None:
    if not (terminal.live and terminal.pty) or terminal.pty.unwritten:
        return None
    phase, quiet = terminal.shell.phase, terminal.quiet
    answered = terminal.log.end > terminal.input_offset
    least = max(_GRACE.get(phase, 0), terminal.pace.patience, 0 if answered else timing.REACTION)
    # After a crash, a shell that seems to be running a command may be back at its prompt.
    if terminal.machine.mode == "recovering" and (phase in _GRACE or phase == "running"):
        return None
    if quiet < least or (phase == "ready" and not at_prompt):
        return None
    screen, command = terminal.output.screen, terminal.shell.command
    prompt = screen.before_cursor()
    if phase in READING and not terminal.full_screen and cue_of(prompt) in (Cue.TEXT, Cue.NOTHING):
        prompt = "$ "  # the hooks have said that this is a shell's prompt, whatever its theme
    scene = Scene(
        prompt=prompt,
        alternate_screen=terminal.full_screen,
        cursor_visible=screen.cursor_visible,
        bracketed_paste=screen.bracketed_paste,
        quiet=quiet,
        answered=answered,
        remote=terminal.shell.relayed,
        page=lambda: Page(screen.text().split("\n"), screen.cursor[0], _new_lines(terminal)),
        command=command.text if command else "",
        listening=bool(terminal.ports),
    )
    verdict = terminal.pty.probe.check(scene)
    if not verdict or verdict.certain:
        return verdict
    # Behind a relay, a shell that is slow to take in a command looks like a prompt.
    starting = terminal.full_screen and quiet < timing.FIRST_DRAW and not screen.text()
    return None if phase == "submitted" or starting else verdict


def _new_lines(terminal: Terminal) -> int:
    """How many lines the command has printed since its last input, whose own line is not one."""
    command, end = terminal.shell.command, terminal.log.end
    began = command.span(end)[0] if command else terminal.record.launch_offset
    start = max(began, terminal.input_offset, end - _RECENT_BYTES)
    answered = start == terminal.input_offset > began
    return max(terminal.log.read(start, end).count(b"\n") - answered, 0)
