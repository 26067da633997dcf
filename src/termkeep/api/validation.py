"""Turning a caller's JSON into an operation, by its declaration."""

import json
from functools import cache
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from termkeep.api.declare import Operation, Param
from termkeep.api.errors import InvalidArgs, TooLarge
from termkeep.api.limits import MAX_INPUT, MIB
from termkeep.api.wire import to_bytes

Op = TypeVar("Op", bound=Operation[Any])


def validate(operation: type[Op], arguments: dict[str, Any]) -> Op:
    params = operation.params
    given = {}
    for name, value in arguments.items():
        if name not in params:
            raise InvalidArgs(
                f"{operation.name} has no parameter {name[:100]!r}.",
                f"Its parameters: {', '.join(params) or 'none'}.",
            )
        if value is not None:
            given[name] = _convert(params[name], value)
    for name, param in params.items():
        if param.required and name not in given:
            raise InvalidArgs(f"{operation.name} needs `{name}`.", param.help)
    return operation(**given)


def _convert(param: Param, value: Any) -> Any:
    try:
        value = msgspec.convert(_unstring(param, value), _checked_type(param), strict=False)
    except (ValueError, RecursionError) as error:
        choices = f" One of: {', '.join(param.choices)}." if param.choices else ""
        raise InvalidArgs(f"Bad `{param.name}`: {error}.", param.help + choices) from None
    data = to_bytes("".join(_texts(value)))
    if b"\0" in data and not param.binary:
        raise InvalidArgs(
            f"`{param.name}` holds a NUL character.", "Pass such bytes as `stdin` of `exec`."
        )
    if len(data) > MAX_INPUT:
        raise TooLarge(
            f"`{param.name}` is larger than {MAX_INPUT // MIB} MiB.",
            "Put it in a file and name that instead.",
        )
    return value


@cache
def _checked_type(param: Param) -> Any:
    if param.choices:
        return Literal[param.choices]
    if param.bounds:
        return Annotated[param.type, msgspec.Meta(ge=param.bounds[0], le=param.bounds[1])]
    return param.type


def _unstring(param: Param, value: Any) -> Any:
    """Models pass lists and objects as strings, and strings as numbers."""
    if isinstance(value, str) and param.kind is list:
        value = json.loads(value) if value.startswith(('["', '[ "', "[]")) else [value]
    elif isinstance(value, str) and param.kind is dict:
        value = json.loads(value)
    elif isinstance(value, str) and param.kind is float:
        value = float(value)
    if param.kind is dict and isinstance(value, dict):
        return {key: _text(item) for key, item in value.items()}
    if param.kind is list and isinstance(value, list):
        return [_text(item) for item in value]
    return _text(value) if param.kind is str else value


def _text(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, int | float) else value


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [*value, *value.values()]
    return value if isinstance(value, list) else [value] if isinstance(value, str) else []
