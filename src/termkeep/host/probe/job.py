"""The processes and threads of a foreground job, found in /proc without scanning it."""

import os
import sys
from collections import deque
from dataclasses import dataclass, field

from termkeep.host.interface import Process
from termkeep.host.posix.procfs import children_of, threads_of

if sys.platform == "win32":
    raise ImportError("POSIX only")

# A check runs on the event loop, so it looks at no more processes or threads than this.
LIMIT = 64


@dataclass(slots=True)
class Job:
    threads: list[tuple[int, int]] = field(default_factory=list)  # (pid, tid), main threads first
    children: dict[int, list[int]] = field(default_factory=dict)  # of each member
    partial: bool = False  # there is more than LIMIT allows


def read_proc(path: str) -> bytes:
    """The first page or so of a file in /proc: several times cheaper than `open`."""
    fd = os.open(path, os.O_RDONLY)
    try:
        return os.read(fd, 16384)
    finally:
        os.close(fd)


def status_fields(pid: int) -> list[bytes]:
    """state, ppid, pgrp, session, tty_nr, tpgid: what follows the name in `stat`."""
    try:
        return read_proc(f"/proc/{pid}/stat").rpartition(b")")[2].split(None, 6)[:6]
    except OSError:
        return [b"X", b"0", b"0", b"0", b"0", b"-1"]  # as the kernel shows a dead process


def terminal_of(pid: int) -> int:
    """The device number of the process's controlling terminal, or 0."""
    return int(status_fields(pid)[4])


def foreground_of(pid: int) -> int:
    """The foreground group of the process's controlling terminal, or -1."""
    return int(status_fields(pid)[5])


def process_of(pid: int) -> Process | None:
    try:
        words = read_proc(f"/proc/{pid}/cmdline").rstrip(b"\0").split(b"\0")
    except OSError:
        return None
    return Process(pid, [word.decode(errors="replace") for word in words])


def find_job(group: int, root: int) -> Job:
    """The members of a process group on the terminal whose first program is `root`."""
    job = Job()
    others: list[tuple[int, int]] = []
    queue = deque(_eldest_members(group, root))
    while queue and len(job.threads) < LIMIT:
        pid = queue.popleft()
        tids = threads_of(pid)
        job.threads.append((pid, pid))
        others += [(pid, tid) for tid in tids if tid != pid]
        job.children[pid] = children_of(pid, tids[: max(1, LIMIT - len(job.threads))])
        queue += _in_group(job.children[pid], group, or_detached=True)
    job.partial = bool(queue) or len(job.threads) + len(others) > LIMIT
    job.threads += others[: LIMIT - len(job.threads)]
    return job


def _eldest_members(group: int, root: int) -> list[int]:
    """A pipeline's processes: siblings, of which the first leads the group and may be gone."""
    if group == root:
        return [root]
    parents = deque([int(status_fields(group)[1]), root])
    for _ in range(LIMIT):
        if not parents:
            break
        parent = parents.popleft()
        children = children_of(parent, threads_of(parent)[:LIMIT])
        if members := _in_group(children, group):
            return members
        parents += children
    return []


def _in_group(pids: list[int], group: int, or_detached: bool = False) -> list[int]:
    """A child that has no controlling terminal, as under `su -c`, can still read ours."""
    members = []
    for pid in pids:
        try:
            if os.getpgid(pid) == group or (or_detached and not terminal_of(pid)):
                members.append(pid)
        except OSError:
            continue
        if len(members) > LIMIT:
            break
    return members
