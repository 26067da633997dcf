"""An operation's parameters as a flat JSON Schema, which is all that many MCP clients accept."""

from typing import Any

from termkeep.api.declare import Operation, Param

JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}


def input_schema(operation: type[Operation[Any]], *, brief: bool = False) -> dict[str, Any]:
    """`brief` leaves out help and bounds, to spare a model's context."""
    params = operation.params.values()
    schema: dict[str, Any] = {
        "type": "object",
        "properties": {param.name: _property(param, brief) for param in params},
    }
    if required := [param.name for param in params if param.required]:
        schema["required"] = required
    return schema


def _property(param: Param, brief: bool) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": JSON_TYPES[param.kind]}
    if param.kind is list:
        schema["items"] = {"type": "string"}
    if param.choices:
        schema["enum"] = list(param.choices)
    if brief:
        return schema
    if param.kind is dict:
        schema["additionalProperties"] = {"type": "string"}
    if param.bounds:
        schema["minimum"], schema["maximum"] = param.bounds
    return schema | {"description": param.help}
