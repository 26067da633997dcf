"""Who may use the port. Only digests of the keys are kept, and only in memory."""

import asyncio
import hashlib
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Literal

import msgspec
from msgspec import Struct, field

from termkeep.api.errors import Busy, TooLarge, Unauthorized
from termkeep.daemon import timing
from termkeep.daemon.vault import Vault

# `token` opens everything and `browser` the dashboard; `share` and `handoff` open one terminal.
# `code` is a one-time link, which opens nothing until it is exchanged for one of those.
Kind = Literal["token", "browser", "share", "handoff", "code"]

_MAX_OF_A_KIND = 256
_MAX_USES_OF_A_SHARE = 64
_EXPIRED = "It has expired."
_SLOT = "grants"


class Grant(Struct, eq=False):
    """What one key allows."""

    kind: Kind
    expires: float | None  # in seconds since the epoch
    terminal: str | None = None  # the id of the only terminal that it opens
    writable: bool = True
    id: str = field(default_factory=lambda: f"s{secrets.token_hex(4)}")
    own: bool = False  # other users may see the key, so it opens only for this user's programs


class Grants:
    """The keys that open the port, each with what it allows."""

    def __init__(self, vault: Vault, clock: timing.Clock) -> None:
        self._vault, self._clock = vault, clock
        self._grants = msgspec.convert(vault.slots.get(_SLOT, {}), dict[str, Grant])
        self._uses: dict[asyncio.Timeout, Grant] = {}
        self._reasons: dict[asyncio.Timeout, str] = {}  # why a use is being cut short

    def issue(
        self,
        kind: Kind,
        seconds: float | None,
        terminal: str | None = None,
        writable: bool = True,
        key: str | None = None,
        own: bool = False,
    ) -> tuple[str, Grant]:
        self.revoke(self._expired, _EXPIRED)
        if len(alike := self.of(kind)) >= _MAX_OF_A_KIND:
            if kind == "share":
                raise TooLarge(f"There are {len(alike)} shared links.", "Revoke some.")
            self.revoke(lambda grant: grant is alike[0])
        key = key or secrets.token_hex(24)
        expires = None if seconds is None else self._clock.wall() + seconds
        grant = self._grants[_digest(key)] = Grant(kind, expires, terminal, writable, own=own)
        self._keep()
        return key, grant

    def find(self, key: str) -> Grant | None:
        grant = self._grants.get(_digest(key))
        return grant if grant and not self._expired(grant) else None

    def of(self, kind: Kind) -> list[Grant]:
        return [one for one in self._grants.values() if one.kind == kind and not self._expired(one)]

    def exchange(self, code: Grant) -> tuple[str, Grant]:
        """Use up a one-time link."""
        self.revoke(lambda grant: grant is code)
        if code.terminal:
            return self.issue("handoff", timing.HANDOFF_LIFE, code.terminal)
        return self.issue("browser", timing.BROWSER_LIFE)

    def end_handoff(self, terminal: str, reason: str = "The request is over.") -> None:
        self.revoke(lambda grant: grant.terminal == terminal and grant.kind != "share", reason)

    def revoke(
        self, chosen: Callable[[Grant], bool], reason: str = "It was revoked.", linger: float = 0
    ) -> list[Grant]:
        """Whatever these grants have open ends too, after `linger` seconds, and is told why."""
        gone = {digest: grant for digest, grant in self._grants.items() if chosen(grant)}
        for digest in gone:
            del self._grants[digest]
        for use, grant in self._uses.items():
            if chosen(grant) and not use.expired():
                self._reasons.setdefault(use, reason)
                use.reschedule(asyncio.get_running_loop().time() + linger)
        if gone:
            self._keep()
        return list(gone.values())

    @asynccontextmanager
    async def use(self, grant: Grant) -> AsyncIterator[None]:
        """Cuts the block short, with Unauthorized, when the grant expires or is revoked."""
        if grant.terminal and list(self._uses.values()).count(grant) >= _MAX_USES_OF_A_SHARE:
            raise Busy("Too many people are using this link.", "Ask for one of your own.")
        use = asyncio.timeout(grant.expires and grant.expires - self._clock.wall())
        try:
            async with use:
                self._uses[use] = grant
                yield
        except TimeoutError:
            if use.expired():
                raise refused(self._reasons.get(use, _EXPIRED)) from None
            raise
        finally:
            del self._uses[use]
            self._reasons.pop(use, None)

    def _expired(self, grant: Grant) -> bool:
        return grant.expires is not None and grant.expires <= self._clock.wall()

    def _keep(self) -> None:
        self._vault.keep_slot(_SLOT, msgspec.to_builtins(self._grants))


def refused(why: str = "The token or link is missing, wrong, used or expired.") -> Unauthorized:
    return Unauthorized(
        why,
        "Send the token of `termkeep serve` as a bearer token, or run `termkeep web` for a link.",
    )


def _digest(key: str) -> str:
    """Keys are looked up by digest, so that the time that takes gives nothing away."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
