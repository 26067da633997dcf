"""Says after a crash whose output had been read and was not yet in its log."""

import mmap
import os
from contextlib import suppress
from pathlib import Path

_SIZE = 16
_BYTES = 256 * _SIZE
_HELD = range(_SIZE, _BYTES, _SIZE)  # slots for held-back output; the first is for a read
_NONE = bytes(_SIZE)
_UNKNOWN = "?"  # the label that a new file starts with


class PendingRead:
    """A few mapped bytes: writing them costs no system call, and they outlive the process.

    `interrupted` has the terminals that lost output. It is None if that cannot be told, as the
    file has gone or the disk had no room for it.
    """

    def __init__(self, path: Path) -> None:
        self._map = mmap.mmap(-1, _BYTES)
        found = self.label(_UNKNOWN)
        with (
            suppress(OSError, ValueError),
            open(os.open(path, os.O_CREAT | os.O_RDWR, 0o600), "r+b", buffering=0) as file,
        ):
            stored = file.read(_BYTES)
            if len(stored) in (_SIZE, _BYTES):  # 0.1.0 had only the first slot
                found = stored
            if len(stored) < _BYTES:
                # Written and not only truncated: on a full disk, touching a hole is fatal.
                file.truncate(file.seek(0))
                file.write(found.ljust(_BYTES, b"\0"))
            self._map = mmap.mmap(file.fileno(), _BYTES)
        labels = set(found.decode(errors="replace").replace("\0", " ").split())
        self.interrupted = None if _UNKNOWN in labels else labels
        self._holding: dict[bytes, int] = {}
        self._free = [at for at in _HELD if not self._map[at]]
        if self._map[0] and self._free:  # or our first read would write over it
            at = self._free.pop()
            self._map[at : at + _SIZE] = self._map[:_SIZE]
            self.end()

    @staticmethod
    def label(terminal: str) -> bytes:
        return terminal.encode().ljust(_SIZE, b"\0")

    def forget_interrupted(self) -> None:
        """Only once the gaps are on record. Until then the next daemon is told what we were."""
        self._free = [at for at in _HELD if at not in self._holding.values()]
        for at in 0, *self._free:
            self._map[at : at + _SIZE] = _NONE

    def begin(self, label: bytes) -> None:
        self._map[:_SIZE] = label

    def end(self) -> None:
        self._map[:_SIZE] = _NONE

    def hold(self, label: bytes, holding: bool) -> None:
        if holding and label not in self._holding and self._free:
            at = self._holding[label] = self._free.pop()
            self._map[at : at + _SIZE] = label
        elif not holding and label in self._holding:
            self._free.append(at := self._holding.pop(label))
            self._map[at : at + _SIZE] = _NONE
