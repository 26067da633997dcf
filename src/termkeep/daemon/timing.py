"""The daemon's clock, and every delay with its reason. All are in seconds."""

import asyncio
import time
from collections.abc import Callable


class Clock:
    """The one source of time. A test passes in another, which it moves by hand."""

    now = staticmethod(time.monotonic)
    wall = staticmethod(time.time)  # since the epoch, for what is stored or shown
    cpu = staticmethod(time.thread_time)

    def later(self, delay: float, action: Callable[[], object]) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(delay, action)

    async def sleep(self, delay: float) -> None:
        await asyncio.sleep(delay)


class Timer:
    """Acts once, a fixed delay after it was last restarted."""

    def __init__(self, clock: Clock, delay: float, action: Callable[[], object]) -> None:
        self._clock, self._delay, self._action = clock, delay, action
        self._handle: asyncio.TimerHandle | None = None

    def restart(self) -> None:
        self.cancel()
        self._handle = self._clock.later(self._delay, self._action)

    def cancel(self) -> None:
        if self._handle:
            self._handle.cancel()


TICK = 0.001  # The loop's timers count whole milliseconds, and a shorter one would spin.

# Output.
MASK_HOLD = 0.02  # Output that may be the start of a secret waits this long for the rest.
MASK_GIVE_UP = 1.0  # If it is more than its first few characters, this long, and is then starred.
ECHO = 0.15  # What a prompt prints this soon after a key is that key's echo.
DRAIN = 0.01  # A flood never runs dry, so a call stops reading it after this.
FLOOD_PAUSE = 0.012  # A flood is over after this much silence.
FLOOD_NOTICE = 0.005  # Waiters hear of a flood this often, and not at every read.
BATCH_TURN = 0.004  # One read may keep the other terminals waiting this long.
SLOW_CHECKPOINT = 0.015  # A checkpoint that takes longer with its colours
PLAIN_CHECKPOINTS = 30.0  # is followed by ones without for this long.

# Questions.
REACTION = 0.0008  # Most programs answer input by then, which spares a probe.
FIRST_DRAW = 1.0  # A full screen that is blank for less than this is still starting.
ENTERED_GRACE = 0.25  # A shell's own read after Enter is no question until it has lasted this long,
HOOK_GRACE = 1.0  # nor is one while it makes its prompt or takes a wrapper.
MIMICRY = 1.5  # A shell's prompt from a command that opens no shell is output, for this long.
# With no call waiting, a terminal is probed at these points of a silence and then left alone. They
# lie just after the silences that the probe needs for its verdicts.
PROBES = (0.035, 0.3, 1.1, 3.5, 8.0, 20.0)
IDLE_SHELL = 0.25  # A shell at its prompt asks nothing, so it is left alone sooner.
PORT_SCAN = 1.0  # With no call waiting, ports are looked for no more often, as that is costly.
RECOVERY_PROBE = 0.005  # A new daemon spaces its first probes, since each rebuilds a screen.

# News.
ERROR_SCAN = 0.02  # Output is searched for errors this long after it comes, so in whole messages,
FLOOD_ERROR_SCAN = 0.25  # and this long in a flood, of which only a part is searched.
ERROR_WINDOW = 60.0  # A terminal's new kinds of error are limited within this time.
WAKE_GATHER = 0.5  # An agent is woken this long after an event, so that its neighbours join it.
WAKE_WINDOW = 60.0  # The messages to one agent are limited within this time.
WAKE_POLL = 15.0  # A waiting hook looks this often whether its client is still there.

# Waiting.
FAST_POLL = 0.02  # A waiting call probes at least this often,
SLOW_POLL = 0.1  # or this often
LONG_SILENCE = 5.0  # once the terminal has been silent for so long.
PORT_POLL = 0.04  # A call that waits for a port looks this often.
POLL_PER_TERMINAL = 0.002  # Keeps a wait on hundreds of terminals from filling the loop.
RUN_PROBE = 0.003  # Most commands are over by then, and a probe would only delay their reply.
SHELL_PROBE = 0.015  # Probing a shell that is only starting would slow it.
DEFAULT_QUIET = 1.0  # Ends a `start` or `send` that has nothing better to wait for.
FIRST_OUTPUT = 10.0  # A `start` gives a program this long to load, before it counts as silent.
REDRAW_PAUSE = 0.015  # A full screen is taken to be drawn after this much silence,
REDRAW = 0.15  # or after this long, for a reply and for a viewer alike.
SYNCHRONIZED_REDRAW = 1.0  # A program that announces its redraws is given longer.

# Shells.
PROMPT = 30.0  # What a `run` with a timeout of 0 allows a shell for reaching its prompt.
CATCH_UP = 5.0  # What a `send` allows it for finishing a prompt or a wrapper.
LINE = 2.0  # A shell acts on an entered line, or on Ctrl-C, within this time.
PROMPT_AFTER_CTRL_C = 0.3  # A prompt that is not drawn by then has been given up.
PROMPT_BEFORE_CTRL_C = 0.5  # Ctrl-C waits this long for a prompt that is being set up.
COMMAND_END = 0.05  # A command that has printed its last line ends within this time.
HOOK = 15.0  # An inner shell may be far away, and has this long for each answer.
HOOK_SILENCE = 2.0  # A program that took our line and is this silent will not answer it.
DOCTOR_SHELL = 15.0  # Start-up files that take longer are reported.

# Typing.
TAKE_TEXT = 0.25  # A program that was asking takes a piece of input within this time,
TAKE_KEY = 0.03  # and any program a key.
DRAW_INPUT = 2.0  # One that goes on drawing is taken to be still at it, for this long.
KEY_GAP = 0.05  # Programs tell a typed Enter from a pasted one, and Esc from Alt, by such a pause.
LONE_ESCAPE = 0.3  # Editors wait this long at most for the rest of a key, and then act on Esc.
ALL_LINES = 2.0  # The lines of one `send` get at least this long, whatever its timeout,
ONE_LINE = 10.0  # and each waits no longer than this for its question,
UNSEEN_LINE = 0.3  # or than this if the last one went in with no question seen.

# Interrupting and stopping.
SIGNAL_STEP = 2.0  # A job has this long to end before it gets a harder signal,
CLEAN_UP = 3.0  # and this much more if it shows a reaction.
JOB_START = 0.25  # A job this young may have missed Ctrl-C, and gets another.
SIGNAL_QUIET = 0.25  # A chosen signal may have no visible effect, so silence ends its wait.
DROP_LINE = 0.1  # An idle shell that has not drawn a new prompt after Ctrl-C by then never will.
STOP_GRACE = 2.0  # Between HUP and TERM, and KILL.
EXIT_REPORT = 5.0  # The keeper reports the exit of what it has ended within this time.

# People.
RELOAD_GRACE = 2.0  # A holder whose page reloads is back by then.
RECONNECT_GRACE = 10.0  # A holder has longer during a handoff, or after a restart of the daemon.
SUBJECT_POLL = 0.5  # A question that a person is to answer is looked at this often.
PASSWORD_NOTICE = 2.0  # An agent that has the password as a secret has answered by then.
NOTIFY = 15.0  # The person's notify_command may take this long.
LAST_OUTPUT = 0.5  # A shared link's open pages get this long to draw what its terminal ended with.
VIEW_BEAT = 1.0  # A viewer's heartbeat,
VIEW_SILENCE = 4.0  # and the silence after which it counts as lost.
SEARCH_STEP = 0.3  # A search of a log answers after this long, and says where to go on.
RESTART_LOOK = 1.0  # A restart from the page watches the program this long, to tell of a crash.
CODE_LIFE = 300.0  # Time enough to open a one-time link.
HANDOFF_LIFE = 3600.0  # A browser that opened a handoff's link has its terminal for this long.
BROWSER_LIFE = 30 * 24 * 3600  # A browser stays signed in for this long.
VIEW_SKIP = 0.1  # A page that cannot keep up gets whole screens this far apart,
VIEW_CALM = 0.3  # and its scrollback again once it has kept up for this long.
OVERVIEW_PAUSE = 0.1  # The dashboard's frames are at least this far apart,
OVERVIEW_LONGEST_PAUSE = 2.0  # and at most this far when they are costly to make.

# Clients.
LEASE = 120.0  # A remote client's requests outlive its link by this much.
FIRST_PROGRESS = 1.0  # Shorter MCP calls need no progress report.
PROGRESS = 2.0  # Longer ones get them this often, well within any client's timeout.
ROOTS = 2.0  # A call waits this long for a client to name its roots.
ESCAPE = 0.2  # No person gives up on a call sooner.
HTTP_STAY = 30 * 60  # An HTTP client has no connection, so it counts as there for this long.
HTTP_SESSION = 12 * 3600  # Many clients do not recover from the expiry of an MCP session.

# Named remotes.
REMOTE_ANSWER = 2.0  # Past a call's timeout, a far daemon has this long to show that it is there,
REMOTE_LOGIN = 6.0  # and a call with a shorter timeout still allows this long for a login.
REMOTE_OUTAGE = 10.0  # A call that has no timeout waits this long for a link to come back.
REMOTE_LIST = 1.0  # A call for all machines waits this long for any one,
REMOTE_FIRST_LIST = 2.0  # and `list` this long for one that it has to dial.
REMOTE_EVENTS = 3600.0  # A request for its events is renewed this often.
REMOTE_REDIAL = 0.1  # For events alone, a lost link is dialled again after this pause,
REMOTE_LONGEST_REDIAL = 30.0  # which doubles up to this.

# The daemon.
FLUSH = 0.002  # Long enough for a reply to leave first, and too short for a client to act on it.
MARKS_FLUSH = 0.02  # What marks say can wait longer, as a new daemon finds them in the log.
FLUSH_RETRY = 1.0  # A full disk is tried again this often.
RECOVERY = 1.1  # A shell acts on what the last daemon typed before its silence means anything.
INSTALLATION_CHECK = 1.0  # With a client from another installation, ours is looked for this often.
KEYRING = 20.0  # Time for a person to unlock it, before a call that needs it is refused.
HOUSEKEEPING = 60.0  # Retention and the idle exit need no finer grain.
LAST_WORK = 3.0  # An ending daemon gives work that must not stop halfway this long,
LAST_REPLIES = 0.005  # then its replies this long to leave,
LAST_HTTP_REPLIES = 0.02  # and those on the port, which pass through more layers, this long.
REFUSING = 1.0  # A daemon that cannot start stays this long, to tell its clients why.
