"""Modules that are slow to import, loaded when first needed while the terminals carry on."""

import asyncio
import gc
import threading
from importlib import import_module
from types import ModuleType

from termkeep.api.errors import Internal

_one_at_a_time = threading.Lock()  # two threads that import one package can deadlock
_imports: dict[str, asyncio.Future[ModuleType]] = {}


def load(name: str) -> asyncio.Future[ModuleType]:
    """Done already if the module is there. Cancelling it disturbs no other caller."""
    last = _imports.get(name)
    if not last or (last.done() and last.exception()):  # as in the middle of an upgrade
        _imports[name] = asyncio.get_running_loop().run_in_executor(None, _import, name)
    return asyncio.shield(_imports[name])


def _import(name: str) -> ModuleType:
    # Collecting among so many lasting objects slows the import, and later every terminal.
    with _one_at_a_time:
        gc.disable()
        try:
            module = import_module(name)
            gc.freeze()
        except ImportError as error:
            raise Internal(
                f"{name} could not be loaded: {error}.",
                "Call again. If it stays so, install termkeep again and restart its daemon.",
            ) from error
        finally:
            gc.enable()
    return module
