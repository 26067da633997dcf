"""Is the foreground job waiting to be answered? See docs/input-detection.md."""

import sys

from termkeep.host.interface import InputProbe


def make_probe(master_fd: int, slave_path: str, pid: int) -> InputProbe:
    """The probe for a PTY whose first program is `pid`. It holds no descriptor of its own."""
    if sys.platform == "win32":
        raise NotImplementedError("Windows has no PTY descriptors: use guess()")
    else:
        from termkeep.host.probe.portable import PortableProbe

        return PortableProbe(master_fd)


def describe() -> tuple[bool, str]:
    """Whether verdicts can be certain here, and why, or how to mend it."""
    return False, "prompts are guessed from terminal modes, the cursor and quiet"
