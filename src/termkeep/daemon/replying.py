"""Making the reply, and noting what its reader has now had."""

import asyncio
import re
import time
from collections.abc import Callable

from termkeep.api.replies import Highlight, Input, Reply, Why
from termkeep.core.commands import Command
from termkeep.core.readers import Front, Range, Reader, row_hash, within, without
from termkeep.daemon.call import Call
from termkeep.daemon.terminal import Terminal
from termkeep.daemon.waiting import Watch
from termkeep.daemon.waker import until
from termkeep.host.interface import Asking
from termkeep.store.log import Log
from termkeep.store.transcript import Excerpt

_PAINT_SEARCH = 64 * 1024
_REDRAW = re.compile(rb"[^\n]*?(?:\r[^\r\n]|\x1b\[1?G)")
_SCREEN_ROOM = 16_000  # whatever max_bytes says, as half a screen is of little use
_ONLY_SEQUENCES = re.compile(rb"(?:\x1b\][^\x07\x1b]*+\x07|\x1b\[\?\d++[hl]|\r)*+")
_INLINE = 32 * 1024  # more bytes than this are rendered off the loop
_CERTAINLY_TEXT = 16 * 1024
_REDRAW_PAUSE, _REDRAW_TIME, _SYNCHRONIZED_TIME = 0.015, 0.15, 1.0


async def render(call: Call, size: int, view: Callable[[], Excerpt]) -> Excerpt:
    """`size` is how many bytes the view may have to look at."""
    if size <= _INLINE:
        return view()
    async with call.caller.rendering:
        await call.caller.drain()
        return await asyncio.to_thread(view)


def has_text(terminal: Terminal, ranges: list[Range]) -> bool:
    """Whether these ranges hold more than prompts, echo and escape sequences."""
    transcript = terminal.output.transcript
    visible = transcript.visible(without(ranges, terminal.output.echoes.spans()))
    if sum(stop - start for start, stop in visible) > _CERTAINLY_TEXT:
        return True
    data = b"".join([terminal.log.read(start, stop) for start, stop in visible])
    if _ONLY_SEQUENCES.fullmatch(data):  # as between any two commands, and quick to tell
        return False
    return bool(transcript.excerpt(visible, _CERTAINLY_TEXT).text)


async def settle(terminal: Terminal) -> None:
    """Let a redraw finish, so that no reply shows half of one."""
    if not terminal.live:
        return
    now, output = time.monotonic(), terminal.output
    if terminal.full_screen:
        await until(
            terminal.listeners,
            lambda: time.monotonic() - output.last_time >= _REDRAW_PAUSE or terminal.asking(),
            now + _REDRAW_TIME,
            _REDRAW_PAUSE / 3,
        )
    if output.screen.synchronizing and terminal.quiet < _SYNCHRONIZED_TIME:
        await until(
            terminal.listeners, lambda: not output.screen.synchronizing, now + _SYNCHRONIZED_TIME
        )


def painting_since(terminal: Terminal, asked: Input | None) -> int | None:
    """Where a full-screen program took over the main screen, as `dialog` and `top` do.

    They are known by switching the cursor keys, which line editors alone have in common with them.
    """
    command = terminal.shell.command if terminal.live else None
    if not command or terminal.full_screen or (asked and asked.kind != "keys"):
        return None
    modes = terminal.pty.modes() if terminal.pty else None
    if not (terminal.output.screen.application_keys and modes and not modes.canonical):
        return None
    start, stop = command.span(terminal.log.end)
    for since in (max(start, stop - _PAINT_SEARCH), start):
        found = terminal.log.read(since, min(stop, since + _PAINT_SEARCH)).rfind(b"\x1b[?1h")
        if found >= 0:
            # PowerShell switches them after every program that it runs, and paints nothing.
            drawn = terminal.log.read(since + found, min(stop, since + found + _PAINT_SEARCH))
            return since + found if asked or re.search(rb"\x1b\[[\d;]*H", drawn) else None
    return None


def redraws(log: Log, start: int, stop: int) -> bool:
    """Whether this range begins by going back over an unfinished line."""
    return start > 0 and bool(_REDRAW.match(log.read(start - 1, min(stop, start + 256))))


def describe_input(terminal: Terminal, asking: Asking | None) -> Input | None:
    if not asking:
        return None
    return Input(asking.kind, terminal.output.screen.before_cursor(), asking.certain)


def highlights(terminal: Terminal) -> list[Highlight]:
    return [Highlight(*found) for found in terminal.output.screen.highlights()]


async def reply_to_wait(call: Call, watch: Watch, why: Why | None, max_bytes: int | None) -> Reply:
    """The reply that delivers a watch's output."""
    terminal = watch.terminal
    if why not in ("done", "exit"):
        await settle(terminal)
    elif why == "done" and watch.conditions.exact:
        call.notes.append("it ended before the pattern or the port came")
    reply = await status(call, terminal, why, watch.command, watch.asking)
    return await deliver(call, terminal, reply, watch.ranges(), max_bytes)


async def deliver(
    call: Call,
    terminal: Terminal,
    reply: Reply,
    ranges: list[Range],
    max_bytes: int | None,
    raw: bool = False,
    peek: bool = False,
) -> Reply:
    """Put the text of `ranges` into the reply, and mark it read."""
    echoes = [] if raw else terminal.output.echoes.spans()
    painted = None if raw or reply.screen is None else painting_since(terminal, reply.input)
    shown = without(within(ranges, 0, terminal.log.end if painted is None else painted), echoes)
    final = reply.state in ("exited", "ready")
    budget, first = call.max_bytes(max_bytes), shown[0][0] if shown else 0
    # A redraw delivers earlier lines again, but none from before the launch or an echo.
    bounds = (0, terminal.record.launch_offset, *(stop for _, stop in echoes))
    floor = max(bound for bound in bounds if bound <= first)
    excerpt = await render(
        call,
        sum(stop - start for start, stop in shown),
        lambda: terminal.output.transcript.excerpt(
            shown, budget, raw=raw, final=final, floor=floor
        ),
    )
    if reply.screen and len(reply.screen) > (room := max(budget, _SCREEN_ROOM)):
        reply.screen = reply.screen[:room]
        call.notes.append("the screen is cut short; `screen` has all of it")
    reader = call.reader(terminal)
    if not peek:
        for start, stop in ranges:
            reader.mark_read(start, stop)
        if reader.skipped and not has_text(terminal, reader.skipped[-1:]):
            reader.skipped.pop()
    reply.redrawn = not raw and redraws(terminal.log, first, shown[0][1] if shown else 0)
    reply.offset = ranges[-1][1] if ranges else reply.offset
    return finish(call, terminal, reply, excerpt, ranges, told=not peek)


def finish(
    call: Call, terminal: Terminal, reply: Reply, excerpt: Excerpt, ranges: list[Range], told: bool
) -> Reply:
    reply.output, reply.more = excerpt.text, excerpt.more
    reply.omitted, reply.dropped = excerpt.omitted, excerpt.dropped
    reply.gaps = [gap for start, stop in ranges for gap in terminal.log.gaps(start, stop)]
    reply.seconds = round(time.monotonic() - call.started, 4)
    reader = call.reader(terminal)
    reply.unread = bool(reader.skipped)
    if told:
        _note_told(terminal, reader, reply)
    terminal.ledger.save_reader(call.caller.reader)
    return reply


async def status(
    call: Call,
    terminal: Terminal,
    why: Why | None,
    command: Command | None = None,
    asking: Asking | None = None,
    glance: bool = False,
) -> Reply:
    """A reply with no output yet."""
    ports = await terminal.pty.ports() if terminal.pty else []
    if why != "done" and not (why == "input" and asking):
        asking = terminal.asking()
    record, shell = terminal.record, terminal.shell
    command = command or shell.command
    exit_code = command.exit_code if command else None
    if why == "shell":
        exit_code = None
    elif not terminal.live and (why == "exit" or not command or why is None):
        exit_code = record.exit_code
    if command and command.cut_short and terminal.live and why == "done":
        call.notes.append("the inner shell has ended")
    asked = describe_input(terminal, asking)
    full_screen = terminal.full_screen or painting_since(terminal, asked) is not None
    if why == "done" and command and terminal.live and terminal.output.screen.alternate:
        # It may have died on the alternate screen, and said why there.
        span = command.span(terminal.log.end)
        full_screen = bool(without([span], terminal.output.transcript.visible([span])))
    selects = terminal.live and (full_screen or (asked and asked.kind == "keys"))
    note_seen(call, terminal, asking, glance)
    if record.input_lost:
        record.input_lost = False
        call.notes.append("a restart of the daemon lost input that the program had not yet read")
        terminal.ledger.save()
    elif terminal.pty and terminal.pty.unwritten:
        call.notes.append(f"the program has yet to read {terminal.pty.unwritten} bytes of input")
    return Reply(
        terminal=record.name,
        id=record.id,
        pid=record.pid,
        state=terminal.state(asking),
        why=why,
        exit_code=exit_code,
        output="",
        input=asked,
        screen=terminal.output.screen.text() if full_screen else None,
        highlights=highlights(terminal) if selects else [],
        ports=ports,
        command=command.number if command else None,
        cwd=shell.cwd,
        where=shell.where,
        seconds=round(time.monotonic() - call.started, 4),
        offset=terminal.log.end,
        more=False,
        omitted=0,
        dropped=0,
        unread=False,
        redrawn=False,
        gaps=[],
        new=call.new,
        news=call.news,
        notes=call.notes,
    )


def note_seen(call: Call, terminal: Terminal, asking: Asking | None, glance: bool) -> None:
    """A `glance`, such as `read --follow` on the side, never takes away a reader's guard."""
    reader, front = call.reader(terminal), terminal.front
    password, saw = bool(asking and asking.kind == "password"), reader.saw
    if not glance:
        reader.saw, reader.saw_password = front, password
    elif front and saw in (None, front, Front(front.launch, front.shell, None)):
        reader.saw, reader.saw_password = front, password or reader.saw_password


def _note_told(terminal: Terminal, reader: Reader, reply: Reply) -> None:
    for command in reversed(terminal.ledger.finished):
        reported = command.number == reply.command and reply.exit_code == command.exit_code
        if reported or (command.end or 0) < reply.offset:
            reader.told_end = max(reader.told_end, command.end or 0)
            break
    if reply.state == "exited":
        reader.told_exit = terminal.record.launch
    if reply.input:
        reader.told_input, reader.told_prompt = terminal.record.inputs, reply.input.prompt
    reader.told_ports = reply.ports
    reader.told_rows = [row_hash(row) for row in reply.screen.split("\n")] if reply.screen else []
