"""Making the reply: a terminal's status, then the output that goes with it."""

import asyncio
from collections.abc import Callable

from termkeep.api.replies import Reply, Why
from termkeep.core.commands import Command
from termkeep.core.ranges import Range, length, onward, within, without
from termkeep.daemon.call import Call
from termkeep.daemon.input.detection import probe, question_of
from termkeep.daemon.reply.background import background_of
from termkeep.daemon.reply.backlog import short_backlog
from termkeep.daemon.reply.conditions import remarks_on
from termkeep.daemon.reply.display import highlights, let_redraw_finish, painting_since, screen_text
from termkeep.daemon.reply.waiting import Watch
from termkeep.daemon.terminal.terminal import Terminal
from termkeep.host.interface import Asking
from termkeep.store.transcript import Excerpt

_SCREEN_ROOM = 16_000  # whatever max_bytes says, as half a screen is of little use
_INLINE = 32 * 1024  # more bytes than this are rendered off the loop, and so is any selection


async def make_excerpt(
    call: Call, size: int, max_bytes: int, view: Callable[[], Excerpt]
) -> Excerpt:
    """`size` is how many bytes the view may have to look at."""
    if size <= min(_INLINE, max_bytes):
        return view()
    async with call.caller.rendering:
        await call.caller.drain()
        return await asyncio.to_thread(view)


async def reply_to_wait(
    call: Call, watch: Watch, why: Why | None, max_bytes: int | None, backlog: bool = False
) -> Reply:
    """The reply that delivers a watch's output. With `backlog`, a short one goes before that."""
    terminal = watch.terminal
    if why not in ("done", "exit"):
        await let_redraw_finish(terminal)
    call.notes += remarks_on(terminal, watch.conditions, why)
    reply = show(call, terminal, await status(call, terminal, why, watch.command, watch.asking))
    ranges = watch.ranges()
    if backlog:
        ranges = short_backlog(call, terminal, ranges[0][0], call.max_bytes(max_bytes)) + ranges
    return await deliver(call, terminal, reply, ranges, max_bytes)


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
    echoes = [] if raw or not ranges else onward(terminal.output.echoes.hidden(), ranges[0][0])
    painted = None if raw or reply.screen is None else painting_since(terminal, reply.input)
    shown = without(within(ranges, 0, terminal.log.end if painted is None else painted), echoes)
    final = reply.state in ("exited", "ready")
    budget, first = call.max_bytes(max_bytes), shown[0][0] if shown else 0
    # A redraw delivers earlier lines again, but none from before the launch or an echo.
    bounds = (0, terminal.record.launch_offset, *(stop for _, stop in echoes))
    floor = max(bound for bound in bounds if bound <= first)
    background = background_of(terminal, shown, budget)
    excerpt = await make_excerpt(
        call,
        length(shown),
        budget,
        lambda: terminal.output.transcript.excerpt(
            shown, budget, raw=raw, final=final, floor=floor, background=background
        ),
    )
    if reply.screen and len(reply.screen) > (room := max(budget, _SCREEN_ROOM)):
        reply.screen = reply.screen[:room]
        call.notes.append("the screen is cut short; `screen` has all of it")
    if not peek:
        call.cursor(terminal).mark_read(ranges)
    reply.redrawn = not raw and terminal.output.redraws(first, shown[0][1] if shown else 0)
    reply.offset = ranges[-1][1] if ranges else reply.offset
    return finish(call, terminal, reply, excerpt, ranges, told=not peek)


def finish(
    call: Call, terminal: Terminal, reply: Reply, excerpt: Excerpt, ranges: list[Range], told: bool
) -> Reply:
    reply.output, reply.more = excerpt.text, excerpt.more
    reply.omitted, reply.dropped = excerpt.omitted, excerpt.dropped
    reply.gaps = [gap for start, stop in ranges for gap in terminal.log.gaps(start, stop)]
    cursor = call.cursor(terminal)
    reply.seconds, reply.unread = call.seconds, bool(cursor.reader.skipped)
    if told:
        cursor.told(reply)
    return reply


def show(call: Call, terminal: Terminal, reply: Reply, glance: bool = False) -> Reply:
    """Note that the caller sees this status. Call it before anything else can happen."""
    call.visit.has_status = True
    cursor = call.cursor(terminal)
    cursor.saw(reply.input, reply.why == "shell" and not terminal.at_prompt, glance)
    if cursor.take_lost_input():
        call.notes.append("a restart of the daemon lost input that the program had not yet read")
    return reply


async def status(
    call: Call,
    terminal: Terminal,
    why: Why | None,
    command: Command | None = None,
    asking: Asking | None = None,
) -> Reply:
    """A reply with no output yet. It moves no reader."""
    ports = await terminal.scan_ports()
    if why != "done" and not (why in ("input", "shell") and asking):
        asking = probe(terminal)
    record, shell = terminal.record, terminal.shell
    # A quick program has ended before anyone could watch its command.
    command = command or (shell.command if shell.dialect else terminal.history.latest)
    exit_code = command.exit_code if command else None
    if why == "shell":
        exit_code = None
    elif not terminal.live and (why == "exit" or not command or why is None):
        exit_code = record.exit_code
    if command and command.cut_short and terminal.live and why == "done":
        call.notes.append("the inner shell has ended")
    asked = question_of(terminal, asking)
    screen = screen_text(terminal, asked, command if why == "done" else None)
    selects = terminal.live and (screen is not None or (asked and asked.kind == "keys"))
    if terminal.pty and terminal.pty.unwritten:
        call.notes.append(f"the program has yet to read {terminal.pty.unwritten} bytes of input")
    return Reply(
        terminal=record.name,
        id=record.id,
        pid=record.pid,
        state=terminal.state(bool(asking)),
        why=why,
        exit_code=exit_code,
        output="",
        input=asked,
        screen=screen,
        highlights=highlights(terminal) if selects else [],
        ports=ports,
        command=command.number if command else None,
        cwd=shell.cwd,
        where=shell.where,
        seconds=call.seconds,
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
