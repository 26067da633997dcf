"""Input detection on a POSIX system without /proc."""

import contextlib
import os
import sys
import termios
from dataclasses import replace

import psutil

from termkeep.host.interface import Asking, Modes, Process, Scene
from termkeep.host.posix.table import UNREADABLE
from termkeep.host.probe.guess import FAIR, guess
from termkeep.host.probe.relays import is_relay, program_of

if sys.platform == "win32":
    raise ImportError("POSIX only")

# Given no file, these read the terminal and show no prompt.
_FILTERS = frozenset({"cat", "head", "tail", "sort", "uniq", "wc", "base64", "md5", "shasum"})


class PortableProbe:
    def __init__(self, master_fd: int) -> None:
        self._master_fd = master_fd

    def typing(self) -> None:
        """Nothing to note: a guess needs quiet since the last input, which the scene has."""

    def check(self, scene: Scene) -> Asking | None:
        try:
            flags = termios.tcgetattr(self._master_fd)[3]
            group = os.tcgetpgrp(self._master_fd)
        except (OSError, termios.error):
            return None
        modes = Modes(bool(flags & termios.ICANON), bool(flags & termios.ECHO))
        if group <= 0:
            return None
        try:
            leader, computing = _look_at(group)
        except (ProcessLookupError, psutil.ZombieProcess):
            return None  # the job has ended, and its shell is about to say so
        argv = leader.argv if leader else []
        if scene.remote or (is_relay(argv) and not modes.canonical):
            asking = guess(scene, None)
        elif program_of(argv) == "sleep" or computing:
            return None
        elif _is_bare_filter(argv) and modes.canonical and scene.quiet >= FAIR:
            asking = Asking("line", certain=False)
        else:
            asking = guess(scene, modes)
        return asking and replace(asking, reader=leader)


def _look_at(group: int) -> tuple[Process | None, bool]:
    """The group's leader, and whether it is on a CPU. Raises if the group is gone."""
    try:
        leader = psutil.Process(group)
        # macOS calls nearly every process running, so only another system's word counts.
        computing = not psutil.MACOS and leader.status() == psutil.STATUS_RUNNING
        return Process(group, leader.cmdline()), computing
    except psutil.ZombieProcess:
        raise
    except UNREADABLE:
        with contextlib.suppress(PermissionError):
            os.killpg(group, 0)
        return None, False


def _is_bare_filter(argv: list[str]) -> bool:
    return program_of(argv) in _FILTERS and all(word.startswith("-") for word in argv[1:])
