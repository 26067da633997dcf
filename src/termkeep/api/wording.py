"""What a model is told, over MCP and through the Python client alike."""

from termkeep.api import present
from termkeep.api.errors import TermkeepError
from termkeep.api.present import Json

PREFIX = "terminal_"  # of each tool's name
# Clients drop or cut this, so the tools explain themselves and the main thing comes first.
INSTRUCTIONS = """\
Real terminals that outlive this session. Use terminal_run for commands, terminal_start for \
servers and REPLs, and terminal_send to answer a prompt. Never sleep or poll: go on with \
terminal_wait, or end your turn if a reply says you will be woken. Agents that work in parallel \
name their terminals. For a password use terminal_handoff, or a secret that the user stored \
(secret, or env value secret:NAME). Stop what you no longer need."""

_MAX_TABLE = 8000


def error_text(error: TermkeepError) -> str:
    return f"[error: {error.code}] {present.printable(error.message)}\n{error.hint}"


def reply_text(name: str, arguments: Json, reply: Json, known_cwd: str | None) -> str:
    """The status, the news of other terminals, and the rest."""
    status, newline, rest = _own_text(name, arguments, reply, known_cwd).partition("\n")
    return "\n".join(filter(None, [status, present.others_line(reply)])) + newline + rest


def _own_text(name: str, arguments: Json, reply: Json, known_cwd: str | None) -> str:
    if name == "list":
        live_last = sorted(reply["terminals"], key=lambda one: one["state"] != "exited")
        rows = present.terminal_rows(live_last, bool(arguments.get("all")), known_cwd)
        return "\n".join(filter(None, [_table(rows, "terminals"), present.remotes_line(reply)]))
    if name == "history":
        table = _table(present.command_rows(reply["commands"]), "commands")
        return f"{table}\n{lost}" if (lost := present.lost_line(reply)) else table
    if name == "stop":
        return present.stopped_line(reply)
    if name == "screen":
        text = "" if reply["png"] or reply["path"] else reply["text"]
        lines = [present.screen_line(reply), present.selection(reply), text]
    else:
        status = present.status_line(reply, known_cwd, offset=name == "read")
        lines = [status, present.selection(reply), present.body(reply)]
    return "\n".join(filter(None, lines))


def _table(rows: list[list[str]], noun: str) -> str:
    """The last rows that fit a model's budget."""
    heading, *lines = [" | ".join(row).rstrip(" |") for row in rows] or [""]
    size, shown = 0, 0
    for line in reversed(lines):
        size += len(line) + 1
        if size > _MAX_TABLE:
            break
        shown += 1
    count = f"{len(lines)} {noun}" + (f"; the last {shown} shown" if shown < len(lines) else "")
    return "\n".join([f"[{count}]", heading, *lines[len(lines) - shown :]]).rstrip()
