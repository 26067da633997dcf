"""The calls behind `termkeep exec --no-tty`, which passes a command's streams on at any size."""

from binascii import a2b_base64, b2a_base64

from termkeep.api import internal
from termkeep.api.errors import InvalidArgs
from termkeep.api.present import Json
from termkeep.api.replies import Reply
from termkeep.daemon import timing
from termkeep.daemon.call import Call
from termkeep.daemon.handlers import exec
from termkeep.daemon.reply.conditions import Conditions
from termkeep.daemon.reply.waiting import Watch, wait
from termkeep.daemon.terminal.pipes import Pipes
from termkeep.daemon.terminal.terminal import Terminal


async def stream_begin(call: Call, begin: internal.StreamBegin) -> Json:
    terminal = await exec.launch(call, begin)
    return {"id": terminal.id}


async def stream_write(call: Call, write: internal.StreamWrite) -> Json:
    if not (stdin := _pipes(call.terminal(write.terminal)).stdin):
        return {"open": False}
    try:
        await stdin.write(a2b_base64(write.data))
    except ValueError:
        raise InvalidArgs("`data` is not base64.", "Use termkeep's own client.") from None
    if write.end:
        stdin.end()
    return {"open": stdin.open}


async def stream_read(call: Call, read: internal.StreamRead) -> Json:
    pipes = _pipes(call.terminal(read.terminal))
    taken, more = await pipes.take()
    encoded = {name: b2a_base64(data, newline=False).decode() for name, data in taken.items()}
    return encoded | {"more": more, "masked": pipes.has_masked}


async def stream_end(call: Call, end: internal.StreamEnd) -> Reply:
    terminal = call.terminal(end.terminal)
    pipes, watch = _pipes(terminal), Watch(terminal, Conditions(), list)
    deadline = float("inf") if end.timeout is None else call.started + end.timeout
    try:
        # Data that merely looks like a prompt must not end a transfer.
        while (why := await wait(watch, deadline)) == "input" and not _surely_asks(watch):
            await terminal.until(lambda: not terminal.live, timing.SLOW_POLL)
    except BaseException:
        pipes.abandon()
        call.services.tasks.begin(_end(call, terminal))
        raise
    finally:
        pipes.let_go()
    if terminal.live and pipes.stdin and pipes.stdin.open:
        # End of file would have it take half of its input for the whole.
        call.notes.append("ended, as its input was cut short")
        await call.services.tasks.finish(_end(call, terminal))
    call.cursor(terminal).mark_read([(0, terminal.log.end)])
    reply = await exec.reply(call, watch, why, None)
    reply.stderr = ""
    return reply


def _surely_asks(watch: Watch) -> bool:
    return bool(watch.asking and (watch.asking.certain or watch.asking.kind == "password"))


async def _end(call: Call, terminal: Terminal) -> None:
    async with terminal.life.changing:
        await call.end([terminal])


def _pipes(terminal: Terminal) -> Pipes:
    if not (terminal.pipes and terminal.pipes.piping.streams):
        raise internal.streams_lost(terminal.name)
    return terminal.pipes
