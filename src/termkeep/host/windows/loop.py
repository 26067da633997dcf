"""The daemon's event loop."""

import asyncio
import contextlib
import functools
import signal
import sys
from collections.abc import Callable, Coroutine
from typing import Any

if sys.platform != "win32":
    raise ImportError("Windows only")


@functools.cache
def proactor() -> Any:
    return asyncio.IocpProactor()


def run(main: Coroutine[object, object, object]) -> None:
    with asyncio.Runner(loop_factory=lambda: asyncio.ProactorEventLoop(proactor())) as runner:
        runner.run(main)


def on_terminate(callback: Callable[[], object]) -> None:
    """Call back on the loop when the daemon is asked to exit."""
    loop = asyncio.get_running_loop()
    for number in signal.SIGINT, signal.SIGBREAK:
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(callback))


async def completed(operation: Any) -> None:
    """By its event: a pipe joins one completion port for good, and each daemon has its own."""
    try:
        await proactor().wait_for_handle(operation.event)
    except asyncio.CancelledError:
        abandon(operation)
        raise
    operation.GetOverlappedResult(True)


def abandon(operation: Any) -> None:
    """Call it before closing the pipe, which ends no operation while the keeper has the pipe too.

    Windows would later write the result to memory that has been freed.
    """
    with contextlib.suppress(OSError):  # it had failed
        operation.cancel()
        operation.GetOverlappedResult(True)
