"""The terminal operations, which every interface offers.

A docstring's first paragraph goes to models, who pay for it in every conversation. The
rest is for `--help` and the reference.
"""

from typing import TYPE_CHECKING, Any

from termkeep.api.declare import Operation, param
from termkeep.api.limits import MAX_COLS, MAX_OUTPUT, MAX_ROWS, MAX_SECONDS

if TYPE_CHECKING:
    from termkeep.api.replies import Commands, Reply, ScreenReply, Stopped, Terminals  # noqa: F401

TERMINAL = "A terminal's name in this workspace, or its id. REMOTE/NAME is one on a named remote."
TIMEOUT = "Seconds to wait, 30 by default. A timeout is an ordinary reply and kills nothing."
UNTIL_DONE = (
    "Return only at the command's end, the terminal's exit or the timeout, whatever it asks."
)
ENV = "Variables to set. A value of `secret:NAME` passes a secret."
SECONDS = (0, MAX_SECONDS)
COLS = (1, MAX_COLS)
ROWS = (1, MAX_ROWS)
COUNT = (0, 2**53)
COMMAND_NUMBERS = (-(2**53), 2**53)
PORTS = (0, 65535)


class WithOutput(Operation["Reply"]):
    max_bytes: int | None = param(
        "Output past this many bytes is cut to what explains the outcome.",
        default=None,
        bounds=(1, MAX_OUTPUT),
    )


class WithConditions(WithOutput):
    timeout: float | None = param(TIMEOUT, default=None, bounds=SECONDS)
    until: str | None = param(
        "Return when new output matches this regular expression.", default=None
    )
    port: int | None = param(
        "Return when the terminal's processes listen on this port; 0 for any.",
        default=None,
        bounds=PORTS,
    )
    quiet: float | None = param(
        "Return after this many seconds without output.", default=None, bounds=SECONDS
    )
    settle: float | None = param(
        "Return once there has been new output, and then this many seconds without more.",
        default=None,
        bounds=SECONDS,
    )


class Run(WithConditions):
    """Run a command in a persistent shell. Returns output and exit code once it ends or asks for
    input. After ssh, sudo -i or docker exec, later commands run inside. cwd and env last one
    command.

    The shell is made on first use, and `cd` and variables persist in it. Calls on one terminal
    queue in order of arrival. When this call makes the terminal, `cwd` and `env` become the shell's
    own. On the command line, a command of `-` is read from stdin.
    """

    terminal: str = param(TERMINAL, kw_only=False)
    command: str = param("What to run: any number of lines, in the shell's syntax.", kw_only=False)
    cwd: str | None = param("The directory to run it in.", default=None)
    env: dict[str, str] | None = param(ENV, default=None)
    assume_shell: bool = param(
        "The prompt in front is a POSIX shell's, though termkeep cannot tell.", default=False
    )
    until_done: bool = param(UNTIL_DONE, default=False)
    examples = ("run main 'make test'", "run main 'npm run dev' --port 0", "run main - < build.sh")


class Exec(WithOutput):
    """Run a parallel or isolated job in a fresh terminal. kill_after: seconds. tty=false: raw
    stdout and stderr apart. machine: a remote's name.

    `stdin` is passed exactly, then the end of input. The reply names the terminal, and its output
    stays readable.
    """

    command: str = param("A line for the user's shell.", kw_only=False)
    cwd: str | None = param("The directory to run it in.", default=None)
    env: dict[str, str] | None = param(ENV, default=None)
    stdin: str | None = param(
        "Its standard input. On the command line, `-` passes termkeep's own.",
        default=None,
        binary=True,
    )
    kill_after: float | None = param(
        "End the command and all that it started after this many seconds.",
        default=None,
        bounds=SECONDS,
    )
    timeout: float | None = param(TIMEOUT, default=None, bounds=SECONDS)
    until_done: bool = param(UNTIL_DONE, default=False)
    tty: bool = param(
        "Without one it gets pipes: `output` is its stdout and `stderr` its stderr, unrendered. "
        "The command line then passes both on byte for byte, and has no default timeout.",
        default=True,
    )
    machine: str | None = param("The named remote to run it on.", default=None)
    examples = ("exec 'pytest -q' --kill-after 600 --timeout 600", "exec sort --stdin - < names")


class Start(WithConditions):
    """Start a server, watcher, REPL or, with no command, a shell. Returns at its first prompt,
    port, exit or pause. With args, command is a program. replace restarts, by default the same
    command.

    On the command line, the program and its arguments follow `--`.
    """

    terminal: str | None = param(
        "A name for the terminal; made up if left out.", default=None, kw_only=False
    )
    command: str | None = param(
        "A shell line, or with `args` a program.", default=None, kw_only=False
    )
    args: list[str] | None = param("The program's arguments; no shell is used.", default=None)
    shell: str | None = param("The shell to use instead of the user's.", default=None)
    cwd: str | None = param("The directory to start in.", default=None)
    env: dict[str, str] | None = param(ENV, default=None)
    cols: int | None = param("Width, 120 by default.", default=None, bounds=COLS)
    rows: int | None = param("Height, 40 by default.", default=None, bounds=ROWS)
    description: str | None = param("What the terminal is for, shown in `list`.", default=None)
    replace: bool = param("Stop what runs under this name first.", default=False)
    examples = ("start dev 'npm run dev' --port 0", "start py -- python3 -q", "start dev --replace")


class Send(WithConditions):
    """Type into a running program and get its reaction. text or a stored secret goes first, then
    keys (Enter, Esc, Up, C-c, M-x, text:abc). Enter follows unless keys or mouse are given. mouse:
    click ROW,COL; click text:OK; drag 3,1 3,9; scroll-down.

    It returns once the program wants more input. If the program that this reader last saw has ended
    since, nothing is typed and the call fails once with `exited`.
    """

    terminal: str = param(TERMINAL, kw_only=False)
    text: str | None = param("Text to type.", default=None, binary=True, kw_only=False)
    keys: list[str] | None = param("Keys to press after the text.", default=None)
    enter: bool | None = param(
        "Press Enter last. On by default, unless there are keys or mouse.", default=None
    )
    paste: bool | None = param(
        "Send the text as a paste. By default, text of several lines is.", default=None
    )
    repeat: int = param(
        "Do the keys and mouse action (or else the text) this many times.",
        default=1,
        bounds=(1, 1000),
    )
    mouse: str | None = param(
        "click, double-click, right-click, middle-click, drag, scroll-up or scroll-down, at "
        "`ROW,COL` (from 0) or `text:LABEL`.",
        default=None,
    )
    secret: str | None = param(
        "Type the secret of this name; only at a password prompt.", default=None
    )
    until_done: bool = param(UNTIL_DONE, default=False)
    examples = ("send main y", "send py 'print(6 * 7)'", "send vi --keys Esc --keys text:ZZ")


class Wait(WithConditions):
    """Wait, instead of polling, until the command ends, asks or meets a condition. Returns unread
    output. Of several terminals (default: all), the first with news answers.

    On one terminal it returns at once if that is already ready or exited, or asks something that
    this reader has not been told of. On several, it names the others that have news, and each event
    is reported once to each reader.
    """

    terminals: list[str] | None = param(
        "Names or ids; all of the workspace's if left out.", default=None, kw_only=False
    )
    until_done: bool = param(UNTIL_DONE, default=False)
    read_only = True
    examples = ("wait build --timeout 600", "wait tests --until 'passed|failed'", "wait")


class Read(WithOutput):
    """Get unread output. timeout waits for some. Or look back: since (offset), tail (lines), grep
    (regex, with context lines), command (number; -1 is the latest).

    Pages from `since` omit nothing. Only a plain read moves the unread position. `command` narrows
    `since`, `tail` and `grep`.
    """

    terminal: str = param(TERMINAL, kw_only=False)
    since: int | None = param("Page forward from this offset.", default=None, bounds=COUNT)
    tail: int | None = param("The last N lines.", default=None, bounds=COUNT)
    grep: str | None = param("The lines that match this regular expression.", default=None)
    context: int = param("Lines to show around each match.", default=0, bounds=(0, 1000))
    command: int | None = param(
        "One command's output; -1 is the latest.", default=None, bounds=COMMAND_NUMBERS
    )
    raw: bool = param("Keep escape sequences, prompts and echo.", default=False)
    peek: bool = param("Leave the output unread.", default=False)
    timeout: float | None = param(
        "Seconds to wait for output if there is none.", default=None, bounds=SECONDS
    )
    read_only = True
    examples = ("read dev", "read dev --follow", "read build --grep 'error' --context 3")


class Screen(Operation["ScreenReply"]):
    """See the whole screen, cursor and highlights. width and height bound a png."""

    terminal: str = param(TERMINAL, kw_only=False)
    format: str = param("How to draw it.", default="text", choices=("text", "ansi", "html", "png"))
    scrollback: int = param("Lines above the screen to include.", default=0, bounds=COUNT)
    output: str | None = param("A file to write it to. Not over MCP.", default=None)
    width: int | None = param("A PNG's greatest width.", default=None, bounds=(16, 16384))
    height: int | None = param("A PNG's greatest height.", default=None, bounds=(16, 16384))
    read_only = True
    examples = ("screen vi", "screen top --format png --output top.png")


class Interrupt(Operation["Reply"]):
    """Ctrl-C the running command, then TERM and KILL if need be; the shell or REPL lives. Or send
    just a signal.

    Through ssh and other relays only Ctrl-C is sent.
    """

    terminal: str = param(TERMINAL, kw_only=False)
    signal: str | None = param("Send this signal to the foreground job instead.", default=None)
    examples = ("interrupt main", "interrupt dev --signal HUP")


class Resize(Operation["Reply"]):
    """Change a terminal's size."""

    terminal: str = param(TERMINAL, kw_only=False)
    cols: int = param("Width.", kw_only=False, bounds=COLS)
    rows: int = param("Height.", kw_only=False, bounds=ROWS)
    examples = ("resize main 200 50",)


class List(Operation["Terminals"]):
    """List terminals with state, ports, question and last error. They outlive you: look before
    starting a server. all: every workspace's.
    """

    all: bool = param("Every workspace's terminals.", default=False)
    read_only = True
    examples = ("list", "list --all --json")


class History(Operation["Commands"]):
    """List a terminal's commands and exit codes.

    Each comes with who ran it.
    """

    terminal: str = param(TERMINAL, kw_only=False)
    grep: str | None = param("Only commands that match this regular expression.", default=None)
    read_only = True
    examples = ("history main --grep make",)


class Stop(Operation["Stopped"]):
    """End terminals and all their processes. Name them, or pick all or exited. remove deletes their
    output.

    Processes get HUP and TERM, two seconds, then KILL. `all` spares, and names, terminals that
    another connected client made. A detached server in use by others, such as tmux, is spared too.
    """

    terminals: list[str] | None = param("Names or ids.", default=None, kw_only=False)
    all: bool = param("All of the workspace's terminals.", default=False)
    exited: bool = param(
        "The workspace's exited terminals; no others, even with `all`.", default=False
    )
    force: bool = param("KILL at once, such servers too.", default=False)
    remove: bool = param("Also delete their output and history.", default=False)
    examples = ("stop dev", "stop --exited --remove")


class Handoff(Operation["Reply"]):
    """Have the person type a password, login or decision. Returns when they are done. Never ask for
    a password in chat.

    After a timeout the request stands, and `wait` ends on the hand-back.
    """

    terminal: str = param(TERMINAL, kw_only=False)
    reason: str | None = param("What the person is asked to do.", default=None)
    timeout: float | None = param(TIMEOUT, default=None, bounds=SECONDS)
    examples = ("handoff deploy --reason 'Enter the sudo password' --timeout 300",)


_ALL: tuple[type[Operation[Any]], ...] = (
    *(Run, Exec, Start, Send, Wait, Read, Screen),
    *(Interrupt, Resize, List, History, Stop, Handoff),
)
OPERATIONS = {operation.name: operation for operation in _ALL}
