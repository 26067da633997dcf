"""`remote add`, `remote list` and `remote remove`."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from termkeep.api import management
from termkeep.api.errors import InvalidArgs
from termkeep.api.present import Json
from termkeep.client.via import Via
from termkeep.daemon.call import Call
from termkeep.daemon.remotes.address import Address, check_name, finding_variables


async def remote_add(call: Call, add: management.RemoteAdd) -> Json:
    check_name(add.remote)
    call.services.remotes.check_readable()
    if (add.via is None) == (add.url is None):
        raise InvalidArgs("A remote needs one of --via and --url.", 'As in --via "ssh build1".')
    if (add.install and add.via is None) or (add.bundle and not add.install):
        raise InvalidArgs("--install needs --via, and --bundle needs --install.", "See --help.")
    installed = None
    if add.via is None:
        from termkeep.client.websocket import checked  # slow to import

        address = Address(url=add.url, token=checked(add.url or "", add.token or "")[2])
    else:
        env, cwd = finding_variables(call.caller.env), call.caller.cwd
        address = Address(via=add.via, cwd=cwd, env=env, installed=add.install)
        via = Via(add.via, env, cwd)
        via.words()
        installed = await _install(call, via, add.bundle) if add.install else None
    machine = call.services.remotes.add(add.remote, address)
    return dict(msgspec.to_builtins(machine.describe()), installed=installed)


async def remote_list(call: Call, _: management.RemoteList) -> Json:
    remotes = call.services.remotes
    remotes.check_readable()
    return {"remotes": msgspec.to_builtins([one.describe() for one in remotes.machines.values()])}


async def remote_remove(call: Call, remove: management.RemoteRemove) -> Json:
    call.services.remotes.remove(remove.remote)
    call.services.storage.flush()  # so that its events' text is in no file when the reply comes
    return {"name": remove.remote}


async def _install(call: Call, via: Via, bundle: str | None) -> str:
    from termkeep.bundle.sending import install  # slow to import

    path = Path(call.caller.path(bundle)) if bundle else None
    # Not on the loop's own threads, which a hundred installs would keep from every reply.
    thread = ThreadPoolExecutor(1)
    try:
        return await asyncio.wrap_future(thread.submit(install, via, path))
    finally:
        thread.shutdown(wait=False)
