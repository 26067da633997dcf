"""Carrying on with what people had under way when the last daemon ended."""

from termkeep.daemon.listener import listener_of
from termkeep.daemon.service import Daemon


def resume(daemon: Daemon) -> None:
    daemon.begin(listener_of(daemon).resume())
