"""The daemon's one port: opened when someone asks, and again by each daemon that follows."""

import asyncio
import logging
import socket
from functools import cache
from typing import TYPE_CHECKING, Protocol

import msgspec
from msgspec.structs import replace

from termkeep.api.errors import InvalidArgs, TermkeepError
from termkeep.daemon.access import Access
from termkeep.daemon.loading import load
from termkeep.daemon.site import Site

if TYPE_CHECKING:
    from termkeep.daemon.service import Daemon

_SLOT = "site"

logger = logging.getLogger(__name__)


class Server(Protocol):
    async def start(self, listening: socket.socket) -> None: ...
    async def stop(self) -> None: ...


class Listener:
    def __init__(self, daemon: "Daemon") -> None:
        self._daemon = daemon
        self._vault = daemon.registry.vault
        self.access = Access(self._vault)
        self.site = msgspec.convert(self._vault.slots.get(_SLOT), Site | None)
        self.closed = asyncio.Event()
        self.changing = asyncio.Lock()  # held around `open` and `close`
        self._keeper = daemon.registry.keeper
        self._socket = self._keeper.port.dup() if self._keeper.port else None
        self._server: Server | None = None
        daemon.closers.append(self._stop_server)

    async def dashboard(self, port: int | None = None) -> Site:
        """The site that has the dashboard, opened on loopback if there is none."""
        async with self.changing:
            site = self.site
            if site and not site.web:
                raise InvalidArgs(
                    "termkeep is serving with --no-web.",
                    "Use `termkeep attach`, or run `termkeep serve` again without it.",
                )
            if site and (not port or port == site.port):
                return site
            if site and site.api:
                raise InvalidArgs(
                    f"termkeep is already serving on port {site.port}.", "Leave --port out."
                )
            return await self.open(Site(port=port or 0))

    async def open(self, site: Site) -> Site:
        """Serve this site instead of the present one, which stays if the new one cannot be had."""
        old = self.site
        stays = old is not None and old.host == site.host and site.port in (0, old.port)
        if stays and self._socket:
            listening = self._socket.dup()
        else:
            listening = await asyncio.to_thread(site.bind)
        site = replace(site, port=listening.getsockname()[1])
        if stays and old:
            site.cookie = old.cookie
        try:
            web = await load("termkeep.web.server")
            server: Server = await asyncio.to_thread(web.Server, self._daemon, site)
        except BaseException:
            listening.close()
            raise
        if not (stays and site.web):
            # Whoever takes the old port next would be handed the keys of the pages left open.
            self.access.revoke(lambda grant: grant.kind != "token")
        await self._stop_server()
        self._socket, self._server = listening, server
        await server.start(listening.dup())
        await self._keep(site)
        self.closed.clear()
        logger.info("listening on port %d", site.port)
        return site

    async def close(self) -> None:
        self.access.revoke(lambda _: True)
        await self._stop_server()
        await self._keep(None)
        self.closed.set()

    async def resume(self) -> None:
        async with self.changing:
            try:
                if self.site:
                    await self.open(self.site)
                elif self._socket:  # the last daemon died while closing it
                    await self.close()
            except TermkeepError as error:
                logger.error("no longer serving: %s", error.message)
                await self.close()

    async def _stop_server(self) -> None:
        server, listening = self._server, self._socket
        self._server = self._socket = None
        if listening:
            listening.close()
        if server:
            await server.stop()

    async def _keep(self, site: Site | None) -> None:
        self.site = site
        self._vault.keep_slot(_SLOT, msgspec.to_builtins(site))
        await self._keeper.hold_port(self._socket)


@cache
def listener_of(daemon: "Daemon") -> Listener:
    return Listener(daemon)
