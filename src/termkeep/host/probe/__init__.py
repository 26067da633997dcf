"""Is the foreground job waiting to be answered? See docs/input-detection.md."""

import os
import sys

from termkeep.host import features
from termkeep.host.interface import InputProbe


def make_probe(master_fd: int, slave_path: str, pid: int) -> InputProbe:
    """The probe for a PTY whose first program is `pid`. It holds no descriptor of its own."""
    if sys.platform == "win32":
        raise NotImplementedError("Windows has no PTY descriptors: use guess()")
    if _proc_tells():
        from termkeep.host.probe.linux import LinuxProbe

        return LinuxProbe(master_fd, slave_path, pid)
    from termkeep.host.probe.portable import PortableProbe

    return PortableProbe(master_fd)


def use_witness(descriptor: int) -> None:
    """Takes the socket on which the keeper reads what Yama hides from the daemon."""
    if sys.platform != "win32" and _proc_tells():
        from termkeep.host.posix.witness import Witness
        from termkeep.host.probe import abilities, threads

        if abilities.yama_scope() == 1:
            threads.read_thread = Witness(descriptor).read_thread
            return
    os.close(descriptor)


def describe() -> tuple[bool, str]:
    """Whether verdicts can be certain here, and why, or how to mend it."""
    if sys.platform != "win32" and _proc_tells():
        from termkeep.host.probe import abilities

        return abilities.describe()
    lack = "this kernel's /proc lacks `syscall` or `children`" if features.HAS_PROC else "no /proc"
    return False, f"prompts are guessed from terminal modes, the cursor and quiet: {lack}"


def _proc_tells() -> bool:
    # Sandboxes such as gVisor have a /proc without these.
    return features.HAS_PROC and all(
        os.path.exists(f"/proc/thread-self/{name}") for name in ("syscall", "children")
    )
