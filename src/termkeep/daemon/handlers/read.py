"""`read`: unread output, or a look back at the log."""

import asyncio
from collections.abc import Callable
from functools import partial

from termkeep.api.errors import InvalidArgs
from termkeep.api.operations import Read
from termkeep.api.replies import Reply
from termkeep.core.patterns import Pattern
from termkeep.core.readers import Range
from termkeep.daemon.call import Call
from termkeep.daemon.replying import deliver, finish, has_text, render, settle, status
from termkeep.daemon.terminal import Terminal
from termkeep.daemon.waker import until


async def handle(call: Call, read: Read) -> Reply:
    terminal = call.terminal(read.terminal)
    pattern = None if read.grep is None else Pattern(read.grep)
    if read.tail is not None and (pattern or read.since is not None):
        raise InvalidArgs("`tail` cannot go with `grep` or `since`.", "Use one of them.")
    if read.since is not None and read.since > terminal.log.end:
        raise InvalidArgs(
            f"The offset {read.since} is past the end of {terminal.name}'s output.",
            f"Give one up to {terminal.log.end}.",
        )
    log, reader = terminal.log, call.reader(terminal)
    looks_back = pattern or read.tail is not None or read.command is not None
    if read.timeout and (read.since is not None or not looks_back):
        since = read.since
        await _output_arrives(
            terminal,
            lambda: reader.unread(log.end) if since is None else [(since, log.end)],
            read.raw,
            call.deadline(read.timeout),
        )
    terminal.drain()
    await settle(terminal)
    command = None if read.command is None else terminal.ledger.command(read.command)
    reply = await status(call, terminal, None, command or terminal.ledger.latest)
    if not looks_back and read.since is None:
        ranges = reader.unread(log.end)
        return await deliver(call, terminal, reply, ranges, read.max_bytes, read.raw, read.peek)

    start, stop = command.span(log.end) if command else (0, log.end)
    start = min(max(start, read.since or 0), stop)
    final = not terminal.live or bool(command and command.end is not None)
    transcript, budget = terminal.output.transcript, call.max_bytes(read.max_bytes)
    if pattern:
        excerpt = await asyncio.to_thread(
            transcript.grep, pattern, read.context, start, stop, budget
        )
    elif read.tail is not None:
        view = partial(transcript.tail, read.tail, start, stop, budget, raw=read.raw)
        excerpt = await render(min(stop - start, read.tail * 256), view)
    elif read.since is not None:
        view = partial(transcript.page, start, stop, budget, raw=read.raw, final=final)
        excerpt = await render(min(stop - start, budget), view)
    else:
        view = partial(
            transcript.excerpt, [(start, stop)], budget, raw=read.raw, final=final, floor=start
        )
        excerpt = await render(stop - start, view)
    reply.offset = excerpt.end
    if command:
        reply.exit_code = command.exit_code
    return finish(call, terminal, reply, excerpt, [(start, excerpt.end)], told=False)


async def _output_arrives(
    terminal: Terminal, ranges: Callable[[], list[Range]], raw: bool, deadline: float
) -> None:
    def arrived() -> bool:
        found = ranges()
        if raw or terminal.full_screen:
            return any(start < stop for start, stop in found)
        return has_text(terminal, found)

    await until(terminal.listeners, lambda: not terminal.live or arrived(), deadline)
