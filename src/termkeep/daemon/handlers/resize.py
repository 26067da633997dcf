"""`resize`."""

from termkeep.api.operations import Resize
from termkeep.api.replies import Reply
from termkeep.daemon.call import Call
from termkeep.daemon.display import settle
from termkeep.daemon.replying import status
from termkeep.daemon.still_there import check_live


async def handle(call: Call, resize: Resize) -> Reply:
    terminal = call.terminal(resize.terminal)
    terminal.check_free(call.caller)
    check_live(terminal)
    terminal.resize(resize.cols, resize.rows)
    await settle(terminal)
    return await status(call, terminal, None, glance=True)
