"""The daemon's own life, and secrets."""

import os

from termkeep.api import management
from termkeep.api.present import Json
from termkeep.daemon.call import Call
from termkeep.daemon.told import note_stopped
from termkeep.version import __version__


async def daemon_status(call: Call, _: management.DaemonStatus) -> Json:
    registry = call.registry
    return {
        "running": True,
        "pid": os.getpid(),
        "keeper_pid": registry.keeper.pid,
        "version": __version__,
        "home": str(registry.storage.home),
        "terminals": len(registry.live),
    }


async def daemon_stop(call: Call, _: management.DaemonStop) -> Json:
    stopped = len(call.registry.live)
    for terminal in call.registry.live:
        note_stopped(call, terminal)
    await call.daemon.finish(call.daemon.shut_down())
    return {"stopped": stopped}


async def daemon_restart(call: Call, _: management.DaemonRestart) -> Json:
    call.daemon.restart()
    return {}


async def secret_set(call: Call, secret: management.SecretSet) -> Json:
    await call.registry.vault.put(secret.secret, secret.value, secret.save)
    return {"secret": secret.secret}


async def secret_list(call: Call, _: management.SecretList) -> Json:
    vault = call.registry.vault
    return {"secrets": [{"name": name, "saved": name in vault.saved} for name in vault.names]}


async def secret_remove(call: Call, secret: management.SecretRemove) -> Json:
    await call.registry.vault.remove(secret.secret)
    return {"secret": secret.secret}
