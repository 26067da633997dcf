"""Replies as text, for MCP and the CLI alike. They come as the JSON that is on the wire."""

from collections.abc import Callable, Sequence
from typing import Any

Json = dict[str, Any]

# Control characters, and those that reorder text, are shown and never acted on.
_UNSAFE = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_VISIBLE = {code: ascii(chr(code))[1:-1] for code in (*_UNSAFE, 0x2028, 0x2029)}
_WAITS = {"match": "matched", "port": "port open", "quiet": "quiet", "timeout": "timed out"}
_MAX_CELL = 100
_WENT_ON = 2  # seconds; output that follows an error sooner is part of it
_SURVIVORS = {
    "serves": "spared {}, in use by others (force ends it)",
    "refuses": "could not signal {}",
    "unclaimed": "left {}, which may be another terminal's",
}
_NAMED_SURVIVORS = 5
_NAMED_REMOTES = 3
_OTHERS_BYTES = 400
_LEAST_TEXT = 60  # bytes of each item's text, where several share the line
# Our own punctuation in that line, so that no program's text can end an item or begin one.
_APART = str.maketrans("[];", "(),")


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
    told = {other["terminal"] for other in reply["others"]}
    if news := [name for name in reply["news"] if name not in told]:
        parts.append(f"also news in {', '.join(news)}")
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


def event_text(event: Json, most: int = 1000) -> str:
    """Such as `db exit 3: FATAL: lock file exists`, with at most `most` bytes of its text."""
    kind, code = event["kind"], event["exit_code"]
    what = {"input": "asks", "exit": "exited"}.get(kind, kind)
    if code is not None:
        what = f"exit {code}" if kind == "exit" else f"done, exit {code}"
    name, text = (printable(event[key]).translate(_APART) for key in ("terminal", "text"))
    if len(data := text.encode(errors="replace")) > most:
        text = data[: most - len("…".encode())].decode(errors="ignore") + "…"
    return f"{name} {what}: {text}" if text else f"{name} {what}"


def others_line(reply: Json) -> str:
    """Such as `[also: db exit 3: FATAL: lock file exists; web asks: (Pdb)]`, or nothing."""
    others = reply["others"]
    if not others:
        return ""
    count = fitting_others(others)
    lines = (_others_line(others, count, most) for most in range(340, _LEAST_TEXT, -10))
    fitting = (line for line in lines if _fits(line))
    return next(fitting, _others_line(others, count, _LEAST_TEXT))


def fitting_others(others: Sequence[Json]) -> int:
    """How many of these, from the first, one line has room for."""
    counts = range(min(len(others), _OTHERS_BYTES // 8), 1, -1)
    return next((n for n in counts if _fits(_others_line(others, n, _LEAST_TEXT))), 1)


def _others_line(others: Sequence[Json], count: int, most: int) -> str:
    items = [event_text(other, most) for other in others[:count]]
    more = [f"{len(others) - count} more, see list"] if len(others) > count else []
    return f"[also: {'; '.join(items + more)}]"


def _fits(line: str) -> bool:
    return len(line.encode(errors="replace")) <= _OTHERS_BYTES


def body(reply: Json) -> str:
    """The output, and the screen while a full-screen program has it."""
    output: str = reply["output"]
    if errors := reply.get("stderr"):
        apart = "\n" if output[-1:] not in ("", "\n") else ""
        return f"{output}{apart}[stderr]\n{errors}"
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
        parts.append(survivors_text(stopped["survivors"]))
    if remotes := stopped.get("unreachable"):
        parts.append(f"could not reach {', '.join(remotes)}")
    return printable(f"[{'; '.join(parts) or 'nothing to stop'}]")


def remotes_line(listed: Json) -> str:
    """The remotes whose terminals a `list` lacks, or has only from before."""
    absent = [one for one in listed.get("remotes", ()) if one["state"] != "up"]
    parts = [
        f"remote {one['name']} is {one['state']}"
        + (f": {one['problem'][:200]}" if one["problem"] else "")
        for one in absent[:_NAMED_REMOTES]
    ]
    if rest := [one["name"] for one in absent[_NAMED_REMOTES:]]:
        parts.append(f"no answer from {_cell(', '.join(rest))} either")
    return printable(f"[{'; '.join(parts)}]") if parts else ""


def survivors_text(survivors: list[Json]) -> str:
    """What was left running, and why. Of each kind the oldest are named, which head the rest."""
    parts = []
    for why, wording in _SURVIVORS.items():
        # A daemon of 0.1.0 gives no reason, and has only one.
        if found := [one for one in survivors if one.get("why", "refuses") == why]:
            more = len(found) - _NAMED_SURVIVORS
            names = _processes(found[:_NAMED_SURVIVORS]) + (f" and {more} more" if more > 0 else "")
            parts.append(wording.format(names))
    return "; ".join(parts)


def lost_line(history: Json) -> str:
    lost = history["lost"]
    return f"[{lost} commands were lost with a damaged or deleted database]" if lost else ""


def terminal_rows(
    terminals: list[Json], workspaces: bool, known_cwd: str | None = None
) -> list[list[str]]:
    columns: dict[str, Callable[[Json], Any]] = {
        "WORKSPACE": lambda one: one["workspace"] if workspaces else None,
        "NAME": lambda one: one["name"],
        "ID": lambda one: one["id"],
        "STATE": _listed_state,
        "PORTS": lambda one: ",".join(map(str, one["ports"])),
        "IDLE": lambda one: duration(one["idle"]),
        "COMMAND": lambda one: one["command"],
        "DIRECTORY": lambda one: _directory(one, known_cwd),
        "ASKS": lambda one: (
            one["input"] and (one["input"]["prompt"].strip() or one["input"]["kind"])
        ),
        "LAST ERROR": _last_error,
        "UNREAD": lambda one: _size(one["unread"]) if one["unread"] else None,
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


def remote_rows(remotes: list[Json]) -> list[list[str]]:
    columns: dict[str, Callable[[Json], Any]] = {
        "NAME": lambda one: one["name"],
        "LINK": lambda one: one["state"],
        "ROUTE": lambda one: one["via"] or one["url"],
        "PROBLEM": lambda one: one["problem"] and one["problem"].rpartition("`")[2].strip(),
    }
    return _rows(columns, remotes)


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f}{unit}"
    return f"{seconds:.0f}s" if seconds >= 10 else f"{seconds:.1f}s"


def _size(count: int) -> str:
    for unit, size in (("MB", 10**6), ("KB", 10**3)):
        if count >= 2 * size:
            return f"{count // size} {unit}"
    return f"{count} B"


def _listed_state(terminal: Json) -> str:
    state: str = terminal["state"]
    if terminal.get("unreachable"):
        return f"unreachable, was {state}"
    if state == "exited" and terminal["exit_code"] is not None:
        return f"exited {terminal['exit_code']}"
    if state == "ready" and terminal["exit_code"]:
        state = f"ready, exit {terminal['exit_code']}"
    if terminal["held"]:
        return f"{state}, held"
    return f"{state}, handoff" if terminal["handoff"] else state


def _directory(terminal: Json, known_cwd: str | None) -> str | None:
    cwd: str | None = terminal["cwd"]
    if terminal["where"]:
        return f"{terminal['where']}:{cwd}"
    is_local = "/" not in terminal["name"]
    return "." if cwd and cwd == known_cwd and is_local else cwd


def _last_error(terminal: Json) -> str | None:
    """With its age if the program has gone on since, as a server that has reloaded does."""
    error: str | None = terminal["error"]
    age = terminal.get("error_age")
    if age is None or age < terminal["idle"] + _WENT_ON:
        return error
    return f"{duration(age)} ago: {error}"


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
