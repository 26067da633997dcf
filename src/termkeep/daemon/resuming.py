"""Carrying on with what people had under way when the last daemon ended."""

from termkeep.daemon import takeover
from termkeep.daemon.listener import listener_of
from termkeep.daemon.service import Daemon


def resume(daemon: Daemon) -> None:
    takeover.restore(daemon.registry)
    daemon.begin(listener_of(daemon).resume())
