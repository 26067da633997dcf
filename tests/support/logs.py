"""Logs for tests of the store."""

from termkeep.store.log import Log


def open_log(folder, limit=128 << 20):
    """A log whose checkpoints name the offset at which they were taken."""
    log = Log(folder, limit, lambda: (80, 24, b"<screen at %d>" % log.end))
    return log


def fill(log, data, step=65536):
    for start in range(0, len(data), step):
        log.append(data[start : start + step])
    return log


def numbered(count):
    return b"".join(b"line %d\r\n" % number for number in range(count))
