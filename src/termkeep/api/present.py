"""Replies as text, for MCP and the CLI alike. They come as the JSON that is on the wire."""

from collections.abc import Callable, Sequence
from typing import Any

Json = dict[str, Any]

# Control characters, and those that reorder text, are shown and never acted on.
_UNSAFE = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_VISIBLE = {code: ascii(chr(code))[1:-1] for code in (*_UNSAFE, 0x2028, 0x2029)}
_WAITS = {"match": "matched", "port": "port open", "quiet": "quiet", "timeout": "timed out"}
_MAX_CELL = 100


def printable(text: str) -> str:
    return text.translate(_VISIBLE)


def status_line(reply: Json, known_cwd: str | None = None, offset: bool = False) -> str:
    """Such as `[main: exit 0]`, with whatever else the next call needs."""
    parts = [_state(reply)]
    if reply["why"] in _WAITS:
        parts.append(_WAITS[reply["why"]])
    if reply["where"]:
        parts.append(f"in {reply['where']}")
    if reply["cwd"] and known_cwd and reply["cwd"] != known_cwd:
        parts.append(f"cwd {reply['cwd']}")
    if reply["ports"]:
        parts.append(f"ports {', '.join(map(str, reply['ports']))}")
    if reply["more"]:
        parts.append(f"more: read since={reply['offset']}")
    elif offset:
        parts.append(f"offset {reply['offset']}")
    if reply["omitted"] and "bytes omitted" not in reply["output"]:
        parts.append(f"{reply['omitted']} bytes omitted")
    if reply["dropped"]:
        parts.append(f"{reply['dropped']} earlier bytes are no longer kept")
    if reply["gaps"]:
        parts.append(f"a crash may have lost output at {', '.join(map(str, reply['gaps']))}")
    if reply["unread"]:
        parts.append("earlier output is unread")
    if reply["news"]:
        parts.append(f"also news in {', '.join(reply['news'])}")
    return printable(f"[{reply['terminal']}: {'; '.join(parts + reply['notes'])}]")


def _state(reply: Json) -> str:
    code, asking = reply["exit_code"], reply["input"]
    if reply["state"] == "exited":
        return "terminal exited" + ("" if code is None else f", exit {code}")
    if reply["why"] == "shell":
        return "inner shell ready"
    if reply["state"] == "input":
        waiting = f"{'' if asking['certain'] else 'probably '}waiting for input ({asking['kind']})"
        return waiting if code is None else f"exit {code}; now {waiting}"
    if asking:
        return f"at the prompt: {asking['prompt']}"
    if reply["state"] == "running":
        return "running" if code is None else f"exit {code}; now running another command"
    return "ready" if code is None else f"exit {code}"


def body(reply: Json) -> str:
    """The output, and the screen while a full-screen program has it."""
    output: str = reply["output"]
    if reply["screen"] is None:
        return output
    return f"{output.rstrip()}\n{reply['screen']}\n".removeprefix("\n")


def selection(reply: Json) -> str:
    found = (f"{one['row']},{one['col']} {one['text']!r}" for one in reply["highlights"])
    return f"[highlighted: {printable('; '.join(found))}]" if reply["highlights"] else ""


def screen_line(screen: Json) -> str:
    cursor = screen["cursor"]
    parts = [f"screen {screen['cols']}x{screen['rows']}", f"cursor {cursor['row']},{cursor['col']}"]
    if screen["path"]:
        parts.append(f"saved to {screen['path']}")
    return printable(f"[{screen['terminal']}: {'; '.join(parts)}]")


def stopped_line(stopped: Json) -> str:
    parts = [
        f"{word} {', '.join(stopped[word])}"
        for word in ("removed" if stopped["removed"] else "stopped", "spared")
        if stopped[word]
    ]
    if stopped["spared"]:
        parts[-1] += ", in use by another client or a person"
    if stopped["survivors"]:
        parts.append(f"could not signal {_processes(stopped['survivors'])}")
    return printable(f"[{'; '.join(parts) or 'nothing to stop'}]")


def terminal_rows(terminals: list[Json], workspaces: bool) -> list[list[str]]:
    columns: dict[str, Callable[[Json], Any]] = {
        "WORKSPACE": lambda one: one["workspace"] if workspaces else None,
        "NAME": lambda one: one["name"],
        "ID": lambda one: one["id"],
        "STATE": _listed_state,
        "PORTS": lambda one: ",".join(map(str, one["ports"])),
        "IDLE": lambda one: duration(one["idle"]),
        "COMMAND": lambda one: one["command"],
        "DIRECTORY": lambda one: f"{one['where']}:{one['cwd']}" if one["where"] else one["cwd"],
        "DESCRIPTION": lambda one: one["description"],
        "STILL RUNNING": lambda one: _processes(one["survivors"]),
    }
    return _rows(columns, terminals)


def command_rows(commands: list[Json]) -> list[list[str]]:
    columns: dict[str, Callable[[Json], Any]] = {
        "#": lambda one: one["number"],
        "EXIT": lambda one: "-" if one["exit_code"] is None else one["exit_code"],
        "TOOK": lambda one: "running" if one["duration"] is None else duration(one["duration"]),
        "WHO": lambda one: one["who"],
        "WHERE": lambda one: one["where"],
        "COMMAND": lambda one: one["text"],
    }
    return _rows(columns, commands)


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f}{unit}"
    return f"{seconds:.0f}s" if seconds >= 10 else f"{seconds:.1f}s"


def _listed_state(terminal: Json) -> str:
    state: str = terminal["state"]
    if state == "exited" and terminal["exit_code"] is not None:
        return f"exited {terminal['exit_code']}"
    if terminal["held"]:
        return f"{state}, held"
    return f"{state}, handoff" if terminal["handoff"] else state


def _processes(processes: list[Json]) -> str:
    return ", ".join(f"{one['pid']} {one['command'][:40]}" for one in processes)


def _rows(columns: dict[str, Callable[[Json], Any]], items: Sequence[Json]) -> list[list[str]]:
    """A heading and one row an item, without the columns that are empty throughout."""
    filled = [
        [heading, *cells]
        for heading, value in columns.items()
        if any(cells := [_cell(value(item)) for item in items])
    ]
    return [list(row) for row in zip(*filled, strict=True)]


def _cell(value: Any) -> str:
    text = "" if value is None else str(value)
    return printable(text if len(text) <= _MAX_CELL else text[: _MAX_CELL - 1] + "…")
