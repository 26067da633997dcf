"""The requests that clients open with, answered as the SDK would answer them.

It imports the standard library only, as the relay answers these too while the daemon starts.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from termkeep.agents.codex import DIRECTORY_KEY
from termkeep.api.present import Json
from termkeep.api.tools import SERVER, TOOLS
from termkeep.api.wording import INSTRUCTIONS

STATELESS = "2026-07-28"
PROTOCOL_KEYS = "io.modelcontextprotocol/"
EXPERIMENTAL: dict[str, Json] = {DIRECTORY_KEY: {}}
# What every result has around it in the stateless revision.
ENVELOPE = {"resultType": "complete", "_meta": {f"{PROTOCOL_KEYS}serverInfo": SERVER}}

_HANDSHAKES = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_CLAIMS = [PROTOCOL_KEYS + key for key in ("protocolVersion", "clientCapabilities", "clientInfo")]
_ABOUT = {
    "capabilities": {"experimental": EXPERIMENTAL, "tools": {"listChanged": False}},
    "instructions": INSTRUCTIONS,
}
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}


class Offer(NamedTuple):
    """What a client says of itself: in its handshake, or with each stateless request."""

    version: str
    name: str
    capabilities: Json


def claims_protocol(keys: Iterable[str]) -> bool:
    return any(key.startswith(PROTOCOL_KEYS) for key in keys)


def stateless_offer(meta: Json) -> Offer | None:
    """None unless these are the usual claims, which leaves the SDK to judge any others."""
    offer = _offer(*map(meta.get, _CLAIMS))
    is_usual = offer and offer.version == STATELESS and not claims_protocol(meta.keys() - _CLAIMS)
    return offer if is_usual else None


def answer(message: Json) -> tuple[Json, Offer | None] | None:
    """The result of a usual request, and the offer that came with it, if any."""
    method, params = message.get("method"), message.get("params", {})
    if message.get("jsonrpc") != "2.0" or not isinstance(params, dict):
        return None
    if not isinstance(meta := params.get("_meta", {}), dict):
        return None
    if method == "initialize":
        offer = _offer(*map(params.get, ("protocolVersion", "capabilities", "clientInfo")))
        if offer and offer.version in _HANDSHAKES:
            return _ABOUT | {"protocolVersion": offer.version, "serverInfo": SERVER}, offer
    elif params.keys() - {"_meta"}:
        return None
    elif not claims_protocol(meta):
        if method in ("tools/list", "ping"):
            return {"tools": TOOLS} if method == "tools/list" else {}, None
    elif offer := stateless_offer(meta):
        if method == "server/discover":
            return _ABOUT | {"supportedVersions": [STATELESS]} | _UNCACHED | ENVELOPE, offer
        if method == "tools/list":
            return {"tools": TOOLS} | _UNCACHED | ENVELOPE, offer
    return None


def _offer(version: Any, capabilities: Any, client: Any) -> Offer | None:
    match version, capabilities, client:
        case str(), dict(), {"name": str(name), "version": str()}:
            is_sound = all(isinstance(one, dict) for one in capabilities.values())
            return Offer(version, name, capabilities) if is_sound else None
    return None
