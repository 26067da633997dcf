"""A link over a network, which can die without a word."""

import contextlib
import threading
import time

from termkeep.api.limits import MIB
from termkeep.client.route import Link

_MAX_BUFFER = MIB
_START_TIME = 30.0  # a daemon may have to start before its first heartbeat
_LINGER_TIME = 1.0


class WatchedLink:
    """Reads in a thread of its own, so it knows of an end even while its client is idle."""

    def __init__(self, stream: Link, silence: float) -> None:
        self._stream = stream
        self._silence = silence
        self._buffer = bytearray()
        self._ended = False
        self._change = threading.Condition()
        self.allow()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def dead(self) -> bool:
        listening = len(self._buffer) < _MAX_BUFFER
        return self._ended or (listening and time.monotonic() >= self._deadline)

    def allow(self, seconds: float = _START_TIME) -> None:
        """This much silence, until the next byte."""
        self._deadline = time.monotonic() + seconds

    def send(self, data: bytes) -> None:
        if self.dead:
            raise BrokenPipeError
        self._stream.send(data)

    def receive(self) -> bytes:
        with self._change:
            while not (self._buffer or self.dead):
                self._change.wait(self._deadline - time.monotonic())
            data = bytes(self._buffer)
            self._buffer.clear()
            if len(data) >= _MAX_BUFFER:  # the silence was of our own making
                self.allow(self._silence)
                self._change.notify_all()
            return data

    def close(self) -> None:
        """A live link gets a moment to carry the goodbye, to which the daemon hangs up."""
        try:
            with self._change:
                self._change.wait_for(lambda: self.dead, _LINGER_TIME)
        finally:
            self._end()
            self._stream.close()

    def _listen(self) -> None:
        with contextlib.suppress(OSError, ValueError):  # the latter from a closed file
            while not self._ended and (data := self._stream.receive()):
                with self._change:
                    self._buffer += data
                    self.allow(self._silence)
                    self._change.notify_all()
                    self._change.wait_for(lambda: len(self._buffer) < _MAX_BUFFER or self._ended)
        self._end()

    def _end(self) -> None:
        with self._change:
            self._ended = True
            self._change.notify_all()
