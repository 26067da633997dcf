"""Every terminal's state and last lines, sent to a page whenever they change."""

import asyncio
import time

import msgspec
from starlette.websockets import WebSocket

from termkeep.api import wire
from termkeep.api.replies import TerminalInfo
from termkeep.core.screen.grid import Row, Theme, hex_color
from termkeep.daemon.call import Call
from termkeep.daemon.dispatch import dispatch
from termkeep.daemon.terminal import Terminal
from termkeep.daemon.waker import Waker
from termkeep.web.view import SocketChannel

_PROBE_PAUSE = 0.5  # a question, a port and a line of output raise no event here
_LEAST_PAUSE = 0.1
_REST = 20  # times as long as a round kept the processor busy
_MAX_EXITED = 200
_MAX_PREVIEWS = 60
_PREVIEW_ROWS, _PREVIEW_COLS = 9, 110


class Overview:
    def __init__(self, call: Call, socket: WebSocket) -> None:
        self._call = call
        self._channel = SocketChannel(socket)
        self._previewed: dict[str, tuple[int, int, int]] = {}

    async def run(self) -> None:
        await self._channel.accept()
        leaving = asyncio.create_task(self._channel.receive())
        try:
            await self._report(leaving)
        finally:
            leaving.cancel()

    async def _report(self, leaving: asyncio.Task[wire.Frame | None]) -> None:
        registry, told = self._call.registry, None
        with Waker(registry.listeners) as waker:
            leaving.add_done_callback(lambda _: waker.wake())
            while not leaving.done():
                began = time.thread_time()
                listed = (await dispatch(self._call, "list", {"all": True})).terminals
                rows = [self._row(info) for info in _shown(listed) if info.id in registry.terminals]
                previews = self._previews(rows)
                cost = time.thread_time() - began
                if previews or (rows, len(listed)) != told:
                    told = rows, len(listed)
                    frame = {"terminals": rows, "previews": previews, "total": len(listed)}
                    home = self._call.caller.env.get("HOME")
                    await self._channel.send_frame(frame | {"home": home, "now": time.time()})
                await asyncio.sleep(min(max(cost * _REST, _LEAST_PAUSE), 2))
                await waker.sleep(time.monotonic() + (_PROBE_PAUSE if registry.live else 3600))

    def _row(self, info: TerminalInfo) -> wire.Frame:
        """With points in time for ages, so that a row changes only when its terminal does."""
        terminal = self._call.registry.terminals[info.id]
        row: wire.Frame = msgspec.to_builtins(info)
        del row["age"], row["idle"]
        latest, record = terminal.ledger.latest, terminal.record
        return row | {
            "started": record.started,
            "exited": record.exited,
            "latest": latest and {"text": latest.text[:200], "started": latest.started},
        }

    def _previews(self, rows: list[wire.Frame]) -> wire.Frame:
        """Those that have changed. An exited terminal's screen would have to be replayed."""
        live = [row for row in rows if row["state"] != "exited"]
        live.sort(key=lambda row: not row["handoff"])
        before = self._previewed
        self._previewed = {
            row["id"]: (row["bytes"], row["cols"], row["rows"]) for row in live[:_MAX_PREVIEWS]
        }
        return {
            id: _preview(self._call.registry.terminals[id])
            for id, version in self._previewed.items()
            if before.get(id) != version
        }


def _shown(terminals: list[TerminalInfo]) -> list[TerminalInfo]:
    exited = sorted((one for one in terminals if one.state == "exited"), key=lambda one: one.idle)
    return [one for one in terminals if one.state != "exited"] + exited[:_MAX_EXITED]


def _preview(terminal: Terminal) -> list[list[list[str]]]:
    """A full-screen program's first rows, or the last rows of anything else."""
    cells = terminal.output.screen.cells()
    used = [number for number, row in enumerate(cells.rows) if row.text().strip()]
    rows = cells.rows[used[0] : used[-1] + 1] if used else ()
    chosen = rows[:_PREVIEW_ROWS] if terminal.full_screen else rows[-_PREVIEW_ROWS:]
    # A dialog in the middle of the screen would be out of sight.
    texts = [row.text() for row in chosen if row.text().strip()]
    left = min((len(text) - len(text.lstrip(" ")) for text in texts), default=0)
    part = slice(left, left + _PREVIEW_COLS)
    return [_runs(Row(row.graphemes[part], row.styles[part]), cells.theme) for row in chosen]


def _runs(row: Row, theme: Theme) -> list[list[str]]:
    """Text, its colour and its background."""
    return [
        [row.text(start, stop), *map(hex_color, theme.colors(style))]
        for start, stop, style in row.runs()
    ]
