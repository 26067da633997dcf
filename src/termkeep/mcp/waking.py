"""Notes what an agent leaves running, and tells it whether that will wake it."""

from termkeep.agents.base import Wakes, reader_of
from termkeep.api.replies import Reply
from termkeep.daemon.call import Call
from termkeep.mcp.calls import ToolCall

_BEGIN = ("run", "exec", "start", "send", "handoff")
_NOTES: dict[Wakes, str] = {
    "yes": "you will be woken when it ends or asks",
    "if_open": "you will be woken when it ends or asks, if this session stays open",
    "no": "you will not be woken",
}


def promise(call: Call, tool_call: ToolCall, reply: Reply, has_relay: bool) -> bool:
    """Whether the agent will be woken by this terminal."""
    agent, caller, inboxes = tool_call.agent, call.caller, call.services.inboxes
    if agent and reply.state in ("ready", "exited"):
        inboxes.end_running(caller.reader, reply.id)
    if tool_call.name not in (*_BEGIN, "wait") or reply.state in ("ready", "exited"):
        return False
    # To wait on another agent's command does not make it this one's.
    is_own = tool_call.name in _BEGIN or inboxes.is_left_running(caller.reader, reply.id)
    wakes: Wakes = "no"
    if agent and has_relay and is_own and caller.settings.wake:
        is_findable = caller.reader == reader_of(agent.id)  # by a hook, which knows only the id
        wakes = agent.wakes if is_findable and tool_call.client.can_wake(caller.env) else "no"
    if wakes != "no":
        inboxes.leave_running(caller.reader, reply.id)
    if reply.state == "running" and reply.screen is None:
        reply.notes.append(_NOTES[wakes])
    return wakes != "no"
