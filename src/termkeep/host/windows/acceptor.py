"""Accepting this user's clients on a named pipe."""

import asyncio
import contextlib
import sys
from asyncio import windows_utils
from collections.abc import Callable
from typing import Any

from termkeep.host.windows import address, pipes, security
from termkeep.host.windows.loop import proactor

if sys.platform != "win32":
    raise ImportError("Windows only")

_PAUSE = 0.1  # seconds, when out of resources


def accept_clients(home: str, protocol: Callable[[], asyncio.Protocol]) -> asyncio.Task[None]:
    """Until the task is cancelled. asyncio's own pipe server lets every user connect."""
    name, private = pipes.new_name(), security.private()
    loop: Any = asyncio.get_running_loop()

    async def next_instance() -> Any:
        while True:
            with contextlib.suppress(OSError):
                return windows_utils.PipeHandle(pipes.listen(name, private, first=False))
            await asyncio.sleep(_PAUSE)

    async def accept(pipe: Any) -> None:
        try:
            while True:
                # A client that has hung up already shows as the end of its stream.
                with contextlib.suppress(OSError):
                    await proactor().accept_pipe(pipe)
                # The next instance comes first, so that the name is never free for the taking.
                client, pipe = pipe, await next_instance()
                loop._make_duplex_pipe_transport(client, protocol())
        finally:
            pipe.close()

    first = windows_utils.PipeHandle(pipes.listen(name, private, first=True))
    address.publish(home, name)
    return asyncio.create_task(accept(first))
