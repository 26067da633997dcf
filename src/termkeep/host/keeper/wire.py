"""The frames between keeper and daemon. No I/O.

A frame is two big-endian 32-bit lengths, then a JSON object and a payload of those lengths.
A running keeper is never upgraded, so each side ignores the fields and messages that it does not
know, and a daemon reads `version` before it asks for anything newer than version 1.

The object's `op` names the message. One with an `id` is answered by a `reply` with that `id`.

To the keeper:
    spawn        id, key, argv, cwd, env, cols, rows, umask, limits, stdin; payload: the stdin
                 The reply has `launch`, or `failed` (pty, fork, cwd, limits, program) and `errno`.
    sync         id. Every exit so far is reported before the reply.
    shut_down    id
    serving      The daemon has come up.
    close        key
    acknowledge  key
    blob         payload
    command      argv
    port         Hold this descriptor, or none, and give it to each new daemon as `port`.

To the daemon, at its start:
    hello        version, pid; payload: the blob
    launch       launch: {key, pid, tty, open, ended}, for each that the keeper remembers
    ready        Nothing more is left over from earlier daemons.

To the daemon, at any time:
    exit         key, code, ended

On POSIX `descriptor: true` says that one travels with the frame: a launch's PTY, or at the start
the `lock`, the `listener` and the `witness`, each in a message of that name.

Version 2 adds, on POSIX:
    spawn        reaps: the program collects orphans, so it needs no holder
    hello        identity: of the home, for the marks
    launch       started, orphans, reaper and adopted (see `spawn.Child`); `exit` has adopted too
    home         The lock on the home folder.
    listener     Also later, once the socket has been made anew.
    home_lost    End the terminals, send `shut_down` and exit, without writing any file.

A keeper of version 2 also has a socket of its own, on which it takes one message:
    offer        argv: start the daemon so, if the present command fails
    status       The answer says whether the daemon is still `starting`.
    restrictions The answer has `own` and `turn`, null once it hands over no more.
    hand_over    turn. The sender is a new keeper.
It answers `hand_over` with these, and once the sender has said `taken` it is a keeper no more:
    estate       pid, identity, handovers; payload: the blob
    own          name, and one of the keeper's own descriptors
    child        facts; payload: the stdin that is still to be fed
    stream       name, and a descriptor of the last child
    ready

On Windows the daemon copies handles out of the keeper, by their numbers there: `lock` in `hello`,
and `job` and `pipes` in a launch, which has `background` too and no `tty`, `open` or `ended`. An
`exit` says whether the program was the job's `last`. These messages exist only there:
    conpty       library: the path of conpty.dll
    resize       key, cols, rows
    hang_up      key
    background   key, pids: the processes at the latest prompt, kept for the next daemon
    forget       key. To the daemon: the launch's job is empty for good.
"""

import json
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Message = dict[str, Any]

VERSION = 2

_LENGTHS = struct.Struct(">II")


def encode(message: "Message", payload: bytes = b"") -> bytes:
    header = json.dumps(message).encode()
    return b"".join((_LENGTHS.pack(len(header), len(payload)), header, payload))


class Decoder:
    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> "list[tuple[Message, bytes]]":
        """The frames that these bytes complete."""
        buffer = self._buffer
        buffer += data
        frames = []
        while len(buffer) >= _LENGTHS.size:
            header_size, payload_size = _LENGTHS.unpack_from(buffer)
            middle = _LENGTHS.size + header_size
            end = middle + payload_size
            if len(buffer) < end:
                break
            frames.append((json.loads(buffer[_LENGTHS.size : middle]), bytes(buffer[middle:end])))
            del buffer[:end]
        return frames
