"""`exec`: one command in a terminal of its own."""

import time

from termkeep.api.operations import Exec
from termkeep.api.replies import Reply
from termkeep.daemon.call import Call
from termkeep.daemon.launching import launch, plan
from termkeep.daemon.replying import reply_to_wait
from termkeep.daemon.waiting import Conditions, Watch, wait
from termkeep.store.records import Program


async def handle(call: Call, exec: Exec) -> Reply:
    registry, caller = call.registry, call.caller
    planned = await plan(call, Program(exec.command, cwd=exec.cwd), exec.env or {})
    planned.stdin = exec.stdin
    planned.kill_after = exec.kill_after
    terminal = registry.create(caller, registry.free_name(caller.workspace, "exec"))
    async with terminal.lifecycle:
        await launch(call, terminal, planned)
    kill_at = terminal.record.kill_at
    watch = Watch(terminal, Conditions(), lambda: [(0, terminal.log.end)])
    why = await wait(watch, call.deadline(exec.timeout))
    if why == "exit" and kill_at and time.time() >= kill_at:
        call.notes.append("ended by kill_after")
        async with terminal.lifecycle:  # held until the whole tree is gone
            pass
    return await reply_to_wait(call, watch, why, exec.max_bytes)
