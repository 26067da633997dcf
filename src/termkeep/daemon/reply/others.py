"""Adds to a reply what has happened in its reader's other terminals."""

from typing import Any

import msgspec

from termkeep.api.declare import Operation
from termkeep.api.internal import StreamEnd
from termkeep.api.present import fitting_others
from termkeep.api.replies import Other, Reply, WithOthers
from termkeep.daemon.call import Call


def add_others(call: Call, operation: Operation[Any], reply: WithOthers) -> None:
    services, visit = call.services, call.visit
    about = reply if isinstance(reply, Reply) else None
    if about:
        services.inboxes.follow(visit.reader, about.id)
    services.reporter.catch_up(services.inboxes.followed(visit.reader), about.id if about else None)

    def room(others: list[Other]) -> int:
        if isinstance(operation, StreamEnd):  # both streams are the command's
            return 0
        # A model sees only the line, where other callers also have the list.
        is_model = call.caller.interface == "mcp"
        return fitting_others(msgspec.to_builtins(others)) if is_model else len(others)

    reply.others, own = services.inboxes.take(visit, about, room)
    if about:
        about.notes += [
            f"earlier, command {entry.command} ended with exit {entry.exit_code}"
            for entry in own
            if entry.exit_code and entry.command not in (None, about.command)
            if entry.time < visit.began
        ]
