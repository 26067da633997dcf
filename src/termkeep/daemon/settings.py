"""`config.toml`, and the `TERMKEEP_<NAME>` variables that override it."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from termkeep.api.errors import InvalidArgs
from termkeep.api.limits import MAX_COLS, MAX_OUTPUT, MAX_ROWS, MAX_SECONDS, MCP_MAX_BYTES, MIB

_SIZE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*([KMGT])(i?)B?\s*", re.IGNORECASE)
_SIZES = {"max_bytes", "mcp_max_bytes", "max_output", "max_total_output"}


class Settings(Struct, frozen=True):
    shell: Annotated[str, Meta(description="The shell's name or path; empty means `$SHELL`.")] = ""
    cols: Annotated[int, Meta(ge=1, le=MAX_COLS, description="A new terminal's width.")] = 120
    rows: Annotated[int, Meta(ge=1, le=MAX_ROWS, description="A new terminal's height.")] = 40
    timeout: Annotated[
        float, Meta(ge=0, le=MAX_SECONDS, description="Seconds that a call waits.")
    ] = 30
    max_bytes: Annotated[
        int, Meta(ge=1, le=MAX_OUTPUT, description="Bytes of output in a reply.")
    ] = MAX_OUTPUT
    mcp_max_bytes: Annotated[
        int, Meta(ge=1, le=MAX_OUTPUT, description="The same over MCP; `max_bytes` if unset.")
    ] = MCP_MAX_BYTES
    mcp_max_timeout: Annotated[
        float,
        Meta(ge=0, le=MAX_SECONDS, description="The longest wait over MCP; 0 follows the client."),
    ] = 0
    wake: Annotated[bool, Meta(description="Wake an idle agent whose terminal has news.")] = True
    max_terminals: Annotated[int, Meta(ge=1, description="Terminals alive at once.")] = 512
    max_output: Annotated[
        int,
        Meta(
            ge=64 * 1024, description="Bytes of output kept for one terminal, from its next start."
        ),
    ] = 128 * MIB
    max_total_output: Annotated[
        int, Meta(ge=64 * 1024, description="Bytes of output kept for all terminals.")
    ] = 2048 * MIB
    keep_days: Annotated[
        float, Meta(ge=0, le=36500, description="Days that an exited terminal is kept.")
    ] = 7
    idle_exit: Annotated[
        float,
        Meta(
            gt=0,
            le=MAX_SECONDS,
            description="Seconds until a daemon with no client and nothing left to keep exits.",
        ),
    ] = 600
    notify_command: Annotated[
        str, Meta(description="A shell line to run when a person is needed. From the file only.")
    ] = ""


FIELDS = {field.name: field for field in msgspec.structs.fields(Settings)}
VARIABLES = {f"TERMKEEP_{key.upper()}": key for key in FIELDS}


def describe(key: str) -> str:
    description: str = FIELDS[key].type.__metadata__[0].description
    return description


class Config:
    """Follows the file, so that a change needs no restart."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def settings(self, env: Mapping[str, str]) -> Settings:
        try:
            status = os.stat(self.path)
            version = (status.st_mtime_ns, status.st_size, status.st_ino)
        except OSError:
            version = None
        return _load(self.path, version, tuple(map(env.get, VARIABLES)))


@lru_cache(64)
def _load(path: Path, _version: object, overrides: tuple[str | None, ...]) -> Settings:
    values = {key: _checked(key, value, f"`{key}` in {path}") for key, value in _read(path).items()}
    for (variable, key), value in zip(VARIABLES.items(), overrides, strict=True):
        if value:
            values[key] = _checked(key, value, variable)
    if "max_bytes" in values:
        values.setdefault("mcp_max_bytes", values["max_bytes"])
    return Settings(**values)


def _read(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise InvalidArgs(
            f"{path} cannot be read: {error}.",
            'Save it as UTF-8, with lines such as `timeout = 60` and `shell = "zsh"`.',
        ) from None
    for key in table.keys() - FIELDS.keys():
        close = difflib.get_close_matches(key.lower(), FIELDS, 1)
        raise InvalidArgs(
            f"{path} has the unknown key `{key}`.",
            f"Did you mean `{close[0]}`?" if close else f"The keys are: {', '.join(FIELDS)}.",
        )
    return table


def _checked(key: str, value: Any, source: str) -> Any:
    if key in _SIZES and isinstance(value, str) and (size := _SIZE.fullmatch(value)):
        base = 1024 if size[3] else 1000
        value = int(float(size[1]) * base ** ("KMGT".index(size[2].upper()) + 1))
    try:
        return msgspec.convert(value, FIELDS[key].type, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidArgs(
            f"{source} is {value!r}: {error}.",
            f"{describe(key)} Correct it, or remove it for the default, {FIELDS[key].default!r}.",
        ) from None
