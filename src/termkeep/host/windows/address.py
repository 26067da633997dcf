"""Two files in the home: the keeper's lock, and the name of the present daemon's pipe."""

import _winapi
import os
import sys

from termkeep.host.paths import lock_path, run_folder
from termkeep.host.windows import pipes

if sys.platform != "win32":
    raise ImportError("Windows only")

_OPEN_ALWAYS = 4
_SHARING_VIOLATION = 32


def take_lock(home: str) -> int | None:
    """A handle that holds the lock, by sharing its file with nobody. None if another has it."""
    try:
        return _winapi.CreateFile(lock_path(home), _winapi.GENERIC_WRITE, 0, 0, _OPEN_ALWAYS, 0, 0)
    except OSError as error:
        if error.winerror == _SHARING_VIOLATION:
            return None
        raise


def is_locked(home: str) -> bool:
    try:
        lock = take_lock(home)
    except FileNotFoundError:
        return False
    if lock is not None:
        _winapi.CloseHandle(lock)
    return lock is None


def publish(home: str, pipe: str) -> None:
    with open(_name_file(home), "wb") as file:
        file.write(pipe.removeprefix(pipes.PREFIX).encode())


def published(home: str) -> str:
    with open(_name_file(home), "rb") as file:
        return pipes.PREFIX + file.read().decode()


def _name_file(home: str) -> str:
    return os.path.join(run_folder(home), "pipe")
