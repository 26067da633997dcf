"""This machine's secrets, masked in what comes from a remote, which is never told them."""

from binascii import a2b_base64, b2a_base64
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from termkeep.api import wire
from termkeep.api.declare import Operation
from termkeep.api.internal import NOT_EXACT, StreamBegin, StreamRead, streams_lost
from termkeep.core.masking import Masker
from termkeep.daemon.call import Call
from termkeep.daemon.vault import Vault
from termkeep.host.pipes import OUTPUTS

# The fields of replies that hold names, fixed words or a picture, and nothing that was printed.
_NOT_TEXT = {
    *("terminal", "id", "name", "workspace", "news", "stopped", "removed", "spared"),
    *("state", "why", "kind", "who", "format", "png"),
}


def masked_reply(call: Call, operation: Operation[Any], reply: wire.Frame) -> wire.Frame:
    """For a reply that is in this machine's names."""
    if isinstance(operation, StreamBegin):
        call.caller.far_streams[reply["id"]] = {name: Masker(redraws=False) for name in OUTPUTS}
    if isinstance(operation, StreamRead):
        return _masked_piece(call, operation.terminal, reply)
    if not call.vault.secrets:
        return reply
    masked: wire.Frame = _masked(call.vault, reply)
    is_piped = reply.get("stderr") is not None
    if is_piped and any(masked[key] != reply[key] for key in ("output", "stderr")):
        masked["notes"].append(NOT_EXACT)
    return masked


@asynccontextmanager
async def masked_text(call: Call) -> AsyncIterator[Callable[[str], Awaitable[None]]]:
    """Stands in for `call.emit`, whose pieces may split a secret."""
    emit, masker = call.emit, Masker(redraws=False)

    async def pass_on(data: bytes) -> None:
        if emit and data:
            await emit(wire.to_text(data))

    yield lambda text: pass_on(masker.feed(wire.to_bytes(text), call.vault.secrets))
    await pass_on(masker.flush())


def _masked(vault: Vault, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: one if key in _NOT_TEXT else _masked(vault, one) for key, one in value.items()}
    if isinstance(value, list):
        return [_masked(vault, one) for one in value]
    return vault.mask(value) if isinstance(value, str) else value


def _masked_piece(call: Call, id: str, piece: wire.Frame) -> wire.Frame:
    streams, secrets = call.caller.far_streams, call.vault.secrets
    maskers = streams.get(id, {}) if piece["more"] else streams.pop(id, {})
    if secrets and not maskers:  # an earlier daemon may have held back some of the output
        raise streams_lost(id)
    for name, masker in maskers.items():
        if secrets or masker.holding:
            data = masker.feed(a2b_base64(piece[name]), secrets)
            data += b"" if piece["more"] else masker.flush()
            piece[name] = b2a_base64(data, newline=False).decode()
            piece["masked"] = piece.get("masked") or masker.has_masked
    return piece
