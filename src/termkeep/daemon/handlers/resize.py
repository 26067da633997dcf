"""`resize`."""

from termkeep.api.operations import Resize
from termkeep.api.replies import Reply
from termkeep.daemon.call import Call
from termkeep.daemon.display import settle
from termkeep.daemon.guard import check_live
from termkeep.daemon.replying import status


async def handle(call: Call, resize: Resize) -> Reply:
    terminal = call.terminal(resize.terminal)
    terminal.check_free(call.caller)
    check_live(terminal)
    terminal.resize(resize.cols, resize.rows)
    await settle(terminal)
    return await status(call, terminal, None, glance=True)
