"""Input detection on the kernel's word."""

import os
import sys
import termios
from dataclasses import replace

from termkeep.host.interface import Asking, Scene
from termkeep.host.probe.cues import Cue, cue_of
from termkeep.host.probe.portable import PortableProbe
from termkeep.host.probe.relays import is_relay, is_wrapper
from termkeep.host.probe.sight import look

if sys.platform == "win32":
    raise ImportError("POSIX only")


class LinuxProbe:
    def __init__(self, master_fd: int, slave_path: str, pid: int) -> None:
        self._master_fd = master_fd
        self._slave_path = slave_path
        self._pid = pid
        self._asked_at = ""  # the prompt of the latest verdict, if a command prompt
        self._typed_at = ""  # the same, while the cursor is on the line that was typed there

    def typing(self) -> None:
        self._typed_at = self._asked_at

    def check(self, scene: Scene) -> Asking | None:
        if not scene.prompt.startswith(self._typed_at):
            self._asked_at = self._typed_at = ""
        elif self._typed_at:
            # What follows the prompt is a half-typed line, which is evidence of nothing.
            scene = replace(scene, prompt=self._typed_at)
        asking = self._look(scene)
        if asking is None:
            return None
        at_command_prompt = cue_of(scene.prompt) is Cue.COMMAND
        # From another machine, a whole line's echo can arrive well before its newline.
        argv = asking.reader.argv if asking.reader else []
        local = not scene.remote and (is_wrapper(argv) or not is_relay(argv))
        self._asked_at = scene.prompt if at_command_prompt and local else ""
        if at_command_prompt:
            return asking
        # Threads are seen one at a time, so work that passed between two could have been missed.
        return self._look(scene)

    def _look(self, scene: Scene) -> Asking | None:
        try:
            return look(self._slave_path, self._pid, lambda: os.tcgetpgrp(self._master_fd), scene)
        except (OSError, termios.error):
            # The slave is another user's now, or in exclusive use.
            return PortableProbe(self._master_fd).check(scene)
