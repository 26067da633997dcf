"""`/mcp`, loaded at its first request: the SDK is slow to import and large, and nothing else on
the port should wait for it."""

import asyncio
from types import ModuleType

from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from termkeep.api.errors import Internal
from termkeep.daemon.loading import load
from termkeep.daemon.service import Daemon


class LazyMcp:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._running: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()
        self._router: Router | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        http = await load("termkeep.mcp.http")
        self._running = self._running or asyncio.create_task(self._run(http))
        await self._settled.wait()
        if not self._router:
            raise Internal("The MCP SDK could not be started.", "Install termkeep again.")
        await self._router(scope, receive, send)

    def close(self) -> None:
        if self._running:
            self._running.cancel()

    async def _run(self, http: ModuleType) -> None:
        """The SDK's task group has to begin and end in one task."""
        try:
            async with http.lifespan(self._daemon):
                self._router = Router(http.routes(self._daemon))
                self._settled.set()
                await asyncio.Event().wait()
        finally:
            self._settled.set()
