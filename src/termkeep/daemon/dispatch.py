"""From an operation's name and a caller's JSON to its handler, for every interface."""

import errno
import logging
from typing import Any

from termkeep.api.declare import Operation
from termkeep.api.errors import Busy, Internal, InvalidArgs, TermkeepError
from termkeep.api.internal import INTERNAL, StreamEnd
from termkeep.api.operations import OPERATIONS, Exec, Handoff, Interrupt, Run, Send, Start
from termkeep.api.replies import WithOthers
from termkeep.api.validation import validate
from termkeep.daemon import timing
from termkeep.daemon.call import Call, outcome_unknown
from termkeep.daemon.handlers.table import HANDLERS
from termkeep.daemon.reply.others import add_others
from termkeep.daemon.routing.router import route

_DECLARED = {operation.name: operation for operation in HANDLERS}

logger = logging.getLogger(__name__)


async def dispatch(call: Call, name: str, arguments: dict[str, Any], manage: bool = False) -> Any:
    """The reply, or a TermkeepError. Only with `manage` are the management calls offered."""
    offered = _DECLARED if manage else OPERATIONS
    if name not in offered:
        raise InvalidArgs(
            f"There is no operation {name[:100]!r}.", f"The operations: {', '.join(OPERATIONS)}."
        )
    operation = validate(offered[name], arguments)
    if call.through:
        return await call.through(call, operation, _carry_out)
    return await _carry_out(call, operation)


async def _carry_out(call: Call, operation: Operation[Any]) -> Any:
    name = operation.name
    if call.orphaned and not (operation.read_only or type(operation) in (Run, Exec, Handoff)):
        raise outcome_unknown()
    if name in OPERATIONS or name in INTERNAL:
        call.caller.settings = call.services.config.settings(call.caller.env)
    call.visit.began = call.clock.wall() - call.seconds  # a resent call began earlier
    call.services.visits.add(call.visit)
    try:
        reply = await route(call, operation, _handle_here)
        # A person has the dashboard, and a relayed call's daemon its own news.
        if isinstance(reply, WithOthers) and not (call.caller.person or call.caller.relayed):
            call.visit.once_heard(lambda: add_others(call, operation, reply))
        return reply
    except TermkeepError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
            raise Busy(
                f"{name} could not finish: the daemon has reached its limit on open files.",
                "Call again once other clients have left, or raise the limit (`ulimit -Hn`).",
            ) from None
        logger.exception("%s failed", name)
        log = call.services.storage.home / "daemon.log"
        raise Internal(
            f"{name} failed with {type(error).__name__}.",
            f"Please report it, with the end of {log}.",
        ) from error
    finally:
        call.services.visits.discard(call.visit)


async def _handle_here(call: Call, operation: Operation[Any]) -> Any:
    if isinstance(operation, Run | Start):
        call.visit.launches = call.caller.workspace, operation.terminal
    else:
        await _let_launches_finish(call, operation)
    if isinstance(operation, Run | Exec | Start | Send):
        await call.vault.load_saved()
    call.visit.acts = isinstance(operation, Run | Exec | Start | Send | Interrupt | StreamEnd)
    return await HANDLERS[type(operation)](call, operation)


async def _let_launches_finish(call: Call, operation: Operation[Any]) -> None:
    """Clients send a model's calls together, so a `send` may be right behind its `start`."""
    for name in operation.given.get("terminals") or [operation.given.get("terminal", "")]:
        place = call.caller.workspace, name
        while any(visit.launches == place for visit in call.services.visits):
            if (terminal := call.registry.find(*place)) and terminal.record.launch:
                break
            await call.clock.sleep(timing.TICK)
