"""`web`: a one-time link to the dashboard."""

from termkeep.api.management import Web
from termkeep.api.present import Json
from termkeep.daemon import timing
from termkeep.daemon.call import Call


async def handle(call: Call, web: Web) -> Json:
    port = call.services.port
    if web.stop:
        return await stop_listening(call)
    page = "" if web.terminal is None else f"#{call.id_of(web.terminal)}"
    site = await call.services.tasks.finish(port.dashboard(web.port))
    code, _ = port.grants.issue("code", timing.CODE_LIFE)
    own, _ = port.grants.issue("code", timing.CODE_LIFE, own=True)
    # Not by way of a proxy, which would hide who calls. A certificate needs its name, though.
    nearby = site.link_base if site.tls_cert else site.url
    return {
        "url": f"{site.link_base}/open/{code}{page}",
        "own_url": f"{nearby}/open/{own}{page}",
        "port": site.port,
    }


async def stop_listening(call: Call) -> Json:
    port = call.services.port
    async with port.changing:
        was_open = port.site is not None
        await call.services.tasks.finish(port.close())
    return {"stopped": was_open}
