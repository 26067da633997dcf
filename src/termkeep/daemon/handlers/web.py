"""`web`: a one-time link to the dashboard."""

from termkeep.api.management import Web
from termkeep.api.present import Json
from termkeep.daemon.access import CODE_TIME
from termkeep.daemon.call import Call
from termkeep.daemon.listener import listener_of


async def handle(call: Call, web: Web) -> Json:
    listener = listener_of(call.daemon)
    if web.stop:
        return await stop_listening(call)
    page = "" if web.terminal is None else f"#{call.terminal(web.terminal).record.id}"
    site = await call.daemon.finish(listener.dashboard(web.port))
    code, _ = listener.access.issue("code", CODE_TIME)
    return {"url": f"{site.link_base}/open/{code}{page}", "port": site.port}


async def stop_listening(call: Call) -> Json:
    listener = listener_of(call.daemon)
    async with listener.changing:
        was_open = listener.site is not None
        await call.daemon.finish(listener.close())
    return {"stopped": was_open}
