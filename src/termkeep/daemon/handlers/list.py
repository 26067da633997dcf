"""`list`."""

import asyncio
import time

from termkeep.api.operations import List
from termkeep.api.replies import ProcessInfo, TerminalInfo, Terminals
from termkeep.daemon.asking import asking_in
from termkeep.daemon.call import Call
from termkeep.daemon.display import describe_input
from termkeep.daemon.launching import describe
from termkeep.daemon.terminal import Terminal
from termkeep.host import quoting
from termkeep.host.interface import Process
from termkeep.host.ports import listening_ports

_MAX_COMMAND = 1000
_BATCH = 50  # terminals probed before others get a turn on the loop


async def handle(call: Call, operation: List) -> Terminals:
    terminals = call.registry.of(None if operation.all else call.caller.workspace)
    survivors = await call.registry.survivors(terminals)
    rows = []
    for number, terminal in enumerate(terminals, 1):
        rows.append(await _row(terminal, process_infos(call, survivors.get(terminal, []))))
        if number % _BATCH == 0:
            await asyncio.sleep(0)
    return Terminals(rows)


def process_infos(call: Call, processes: list[Process]) -> list[ProcessInfo]:
    mask = call.registry.vault.secrets.mask_text
    return [
        ProcessInfo(process.pid, quoting.join(map(mask, process.argv))[:_MAX_COMMAND])
        for process in processes
    ]


async def _row(terminal: Terminal, survivors: list[ProcessInfo]) -> TerminalInfo:
    ports = await terminal.pty.ports() if terminal.pty else []
    if survivors:
        theirs = await asyncio.to_thread(listening_ports, [process.pid for process in survivors])
        ports = sorted({*ports, *theirs})
    asking = asking_in(terminal)
    record, shell = terminal.record, terminal.shell
    latest = terminal.ledger.latest if terminal.live else None
    command = shell.command.text if shell.command else describe(record.program)
    now = time.time()
    return TerminalInfo(
        id=record.id,
        name=record.name,
        workspace=record.workspace,
        description=record.description,
        state=terminal.state(asking),
        command=command and command[:_MAX_COMMAND],
        pid=record.pid,
        cwd=shell.cwd,
        where=shell.where,
        cols=record.cols,
        rows=record.rows,
        ports=ports,
        input=describe_input(terminal, asking),
        exit_code=latest.exit_code if latest else record.exit_code,
        age=round(now - record.started, 1),
        idle=round(now - record.exited if record.exited else terminal.quiet, 1),
        bytes=terminal.log.end,
        survivors=survivors,
        held=terminal.keyboard.holder is not None,
        handoff=terminal.keyboard.request,
    )
