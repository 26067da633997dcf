"""The start of a byte's way: from the PTY, through masking, to pieces that the terminal takes."""

from collections.abc import Callable

from termkeep.core.commands import Command
from termkeep.core.marks import Mark
from termkeep.core.masking import Masker
from termkeep.daemon import timing
from termkeep.daemon.terminal.leftovers import Leftovers
from termkeep.daemon.terminal.output import Output
from termkeep.daemon.vault import Vault
from termkeep.host.interface import Pty
from termkeep.store.pending_read import PendingRead

_MASKED_TAIL = 32 * 1024  # bytes of a log in which a secret may have begun


class Intake:
    """Holds all that has been read and is not yet in the log, and lets the next daemon know."""

    def __init__(
        self,
        id: str,
        output: Output,
        take: Callable[[bytes], None],
        pending_read: PendingRead,
        vault: Vault,
        clock: timing.Clock,
    ) -> None:
        self._log, self._take, self._vault = output.log, take, vault
        self._pending_read, self._label = pending_read, pending_read.label(id)
        self._masker = Masker()
        self._leftovers = Leftovers(output)
        self._untaken = b""  # the rest of a read, while the part before a mark is being taken
        self._timers = (
            timing.Timer(clock, timing.MASK_HOLD, self._pause),
            timing.Timer(clock, timing.MASK_GIVE_UP, self.give_up),
        )

    def read(self, pty: Pty, size: int) -> bytes | None:
        """Read once, and pass it on. Returns what the PTY gave, which is None at its end."""
        self._pending_read.begin(self._label)
        if data := pty.read(size):
            self._pass_on_masked(self._masker.feed(data, self._vault.secrets))
            if self._masker.holding:
                for timer in self._timers:
                    timer.restart()
        self._pending_read.end()
        return data

    def pass_on(self, data: bytes) -> None:
        """For output that is masked already."""
        self._untaken += data
        while self._untaken:
            stop = self._leftovers.next_cut(self._untaken)
            piece, self._untaken = self._untaken[:stop], self._untaken[stop:]
            self._take(piece)

    def undo_modes(self, mark: Mark, command: Command | None, dialect: str | None) -> None:
        """The piece that is being taken ends with this mark. Put what must follow it next."""
        self._untaken = self._leftovers.after(mark, command, dialect) + self._untaken

    def resume(self) -> None:
        """The last daemon may have stopped in the middle of a secret."""
        if secrets := self._vault.secrets:
            end = self._log.end
            gaps = self._log.gaps(end - _MASKED_TAIL, end)
            masked = self._log.read(max(gaps, default=end - _MASKED_TAIL), end)
            self._masker.resume(masked, secrets, after_gap=bool(gaps))

    def flush(self) -> None:
        """The output has ended."""
        self._pass_on_masked(self._masker.flush())

    def give_up(self) -> None:
        """The output may go on, but what could be a secret's beginning is held no longer."""
        self._pass_on_masked(self._masker.give_up())

    def close(self) -> None:
        """The terminal is removed, so nothing of it can be lost any more."""
        for timer in self._timers:
            timer.cancel()
        self._pending_read.hold(self._label, False)

    def _pause(self) -> None:
        self._pass_on_masked(self._masker.pause())

    def _pass_on_masked(self, data: bytes) -> None:
        self.pass_on(data)
        self._pending_read.hold(self._label, self._masker.holding or self._log.end_is_unwritten)
