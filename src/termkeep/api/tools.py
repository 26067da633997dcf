"""The operations as tools for a model: over MCP, and from `client.tools()`."""

from typing import Any

from termkeep.api.declare import Operation
from termkeep.api.operations import OPERATIONS
from termkeep.api.present import Json
from termkeep.api.schema import input_schema
from termkeep.api.wording import PREFIX
from termkeep.version import __version__

SERVER = {"name": "termkeep", "version": __version__}

# Each is said once, in terminal_run.
_EXPLAINED = {
    "terminal": "Default: your own shell",
    "timeout": "Seconds; default 30, minutes are fine. Kills nothing",
    "until": "Return when new output matches this regex",
    "port": "Return when this port listens; 0 = any",
    "quiet": "Return after N silent seconds",
    "settle": "Like quiet, but after new output (a re-run, a chat's answer)",
    "until_done": "Do not return at prompts",
    "max_bytes": "Default 8000",
}
# Unless its entry says otherwise, Claude Code hides the other tools behind a search.
_ALWAYS_LOADED = ("run", "start", "send", "wait", "read")


def tool(operation: type[Operation[Any]]) -> Json:
    schema = input_schema(operation, brief=True)
    if required := [name for name in schema.pop("required", ()) if name != "terminal"]:
        schema["required"] = required
    if operation.read_only:
        schema["properties"].pop("output", None)  # a file to write
    described = {"name": PREFIX + operation.name, "description": operation.summary()}
    if "until" in operation.params and operation.name != "run":
        described["description"] += " See terminal_run."
    hints = {"annotations": {"readOnlyHint": True}} if operation.read_only else {}
    for name in _EXPLAINED.keys() & schema["properties"] if operation.name == "run" else ():
        schema["properties"][name]["description"] = _EXPLAINED[name]
    loading = {"_meta": {"anthropic/alwaysLoad": True}} if operation.name in _ALWAYS_LOADED else {}
    return described | {"inputSchema": schema} | hints | loading


TOOLS = [tool(operation) for operation in OPERATIONS.values()]
