"""Appending to many files through few descriptors, on a disk that may be full."""

import os
import threading
from collections import OrderedDict
from contextlib import suppress
from io import FileIO

MAX_OPEN_FILES = 64

_open_files: OrderedDict[str, FileIO] = OrderedDict()
_lock = threading.Lock()


def append(path: str, data: bytes) -> int:
    """Appends to a private file, made if missing. Returns how many bytes there was room for."""
    written = 0
    with _lock:
        try:
            file = _open(path)
            while written < len(data):
                written += file.write(data[written:])
        except OSError:
            pass
    return written


def read(path: str, start: int = 0, size: int = -1) -> bytes:
    """Part of a file, from any thread; nothing if retention has just deleted it."""
    try:
        with open(path, "rb") as file:
            file.seek(start)
            return file.read(size)
    except FileNotFoundError:
        return b""


def close(path: str) -> None:
    with _lock, suppress(OSError):
        if file := _open_files.pop(path, None):
            file.close()


def remove(path: str) -> None:
    close(path)
    with suppress(OSError):
        os.unlink(path)


def _open(path: str) -> FileIO:
    if file := _open_files.get(path):
        _open_files.move_to_end(path)
        return file
    if len(_open_files) >= MAX_OPEN_FILES:
        _open_files.popitem(last=False)[1].close()
    file = _open_files[path] = FileIO(path, "a", opener=_open_private)
    return file


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
