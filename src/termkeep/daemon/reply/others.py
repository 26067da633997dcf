"""Adds to a reply what has happened in its reader's other terminals."""

from termkeep.api.replies import Reply, WithOthers
from termkeep.daemon.call import Call


def add_others(call: Call, reply: WithOthers) -> None:
    services, visit = call.services, call.visit
    about = reply if isinstance(reply, Reply) else None
    if about:
        services.inboxes.follow(visit.reader, about.id)
    services.reporter.catch_up(services.inboxes.followed(visit.reader), about.id if about else None)
    # A model sees only the line, where other callers also have the list.
    reply.others, own = services.inboxes.take(visit, about, fit=call.caller.interface == "mcp")
    if about:
        about.notes += [
            f"earlier, command {entry.command} ended with exit {entry.exit_code}"
            for entry in own
            if entry.exit_code and entry.command not in (None, about.command)
            if entry.time < visit.began
        ]
